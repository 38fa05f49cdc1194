"""Playing on several machines, through Dask distributed. It needs the extra `cluster`."""
