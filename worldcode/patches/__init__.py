"""Turns a patch, in any of its forms, into the world's new source."""
