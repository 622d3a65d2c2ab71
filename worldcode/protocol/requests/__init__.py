"""Every request that the host can send to a worker, with its reply: one module for each topic."""
