"""What the gate learns from a world's source: the totals of its invariants, and where its secrets go."""
