"""Commits on branches: writing them, reading any of them back, replay and why."""
