"""The worker's half of artifacts: their kinds, and the Workshop that runs them."""
