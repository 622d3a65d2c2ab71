"""Planning on a model of an environment, recording trajectories, and worlds as RL environments."""
