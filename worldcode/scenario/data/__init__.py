"""Reads the files under [data] into one normal form, so that how a file was saved never changes a program's id."""
