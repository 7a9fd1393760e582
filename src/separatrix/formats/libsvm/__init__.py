"""LIBSVM's model and range files, and the conventions by which its three programs turn data into answers."""
