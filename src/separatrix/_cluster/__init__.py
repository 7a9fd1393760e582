"""Work on Dask: collections of partitions, and a client's workers. Nothing here imports Dask until it is in use."""
