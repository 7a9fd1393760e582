"""An SVM over a budget of centres, fitted in passes whose sums add up over batches of rows."""
