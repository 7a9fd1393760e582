"""The tuned back end for a processor: its descent, its row cache and its evaluators of kernel values."""
