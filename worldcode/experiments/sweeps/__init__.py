"""Sweeps: arms times seeds, each run a branch, on local processes or a Dask cluster."""
