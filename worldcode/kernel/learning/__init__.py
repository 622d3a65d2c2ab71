"""The worker's half of learning: it runs a program as a model of an environment."""
