"""Content-addressed objects, commits, branches and side records. It stores programs and never runs them."""

FORMAT = 1
