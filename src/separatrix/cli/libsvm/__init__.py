"""``separatrix libsvm``: stand-ins for svm-train, svm-predict and svm-scale."""
