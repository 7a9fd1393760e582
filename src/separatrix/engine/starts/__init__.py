"""Methods that bring a problem near its optimum where SMO alone would be slow."""
