"""Proposals: patches on their way through the gate and a review into a branch."""
