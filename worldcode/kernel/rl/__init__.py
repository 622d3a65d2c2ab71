"""The worker's half of planning and of the RL environments."""
