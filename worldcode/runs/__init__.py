"""scenario.toml, and the loop that chooses, steps and commits."""
