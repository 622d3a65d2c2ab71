"""Reads text and arguments as people give them, and makes any text safe to show."""
