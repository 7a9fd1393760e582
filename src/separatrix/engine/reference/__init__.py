"""The back end in NumPy alone. It is the one to read first, the oracle for the others, and serves small jobs."""
