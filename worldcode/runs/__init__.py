"""Runs: starting a history, the loop that chooses, steps and commits, forks, and what watches over a run."""
