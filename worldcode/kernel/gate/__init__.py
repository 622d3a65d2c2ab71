"""The worker's half of the gate: it runs examples and plays trial sequences."""
