"""Data on disk or in Dask. Each block that is read gets the dense or the sparse backend."""
