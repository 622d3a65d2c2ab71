"""Decides who owns and who may see a secret field."""
