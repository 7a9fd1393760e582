"""The engine on an NVIDIA card, through CuPy. Importing it needs neither."""
