"""The host's handle on a worker."""
