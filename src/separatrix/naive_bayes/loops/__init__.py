"""The compiled loops, each over one chunk of float64 rows that is still in cache. NaN marks a missing cell."""
