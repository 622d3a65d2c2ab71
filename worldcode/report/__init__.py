"""The parts of the validity report, and its page."""
