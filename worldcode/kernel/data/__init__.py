"""Turns a program's data files into the values that setup asks for."""
