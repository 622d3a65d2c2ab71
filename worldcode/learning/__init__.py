"""Learns a program that predicts an environment, from recorded trajectories."""
