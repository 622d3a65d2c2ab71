"""Reads a world's source without running it."""
