"""The engine on an NVIDIA GPU, through CuPy. Importing it needs neither."""
