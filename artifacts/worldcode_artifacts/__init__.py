"""The straight-line language that artifacts run."""
