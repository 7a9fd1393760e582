"""The back end in plain NumPy. It is the one to read first, the oracle for the others, and serves small jobs."""
