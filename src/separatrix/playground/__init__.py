"""The page behind ``separatrix play``. Nothing here is public."""
