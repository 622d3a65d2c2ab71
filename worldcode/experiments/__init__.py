"""Experiments on a history: comparisons of arms, what-ifs, sweeps, evaluation and interviews."""
