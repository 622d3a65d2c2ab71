"""Minds that run on the host: models, people and users' classes. `loop.py` is the place to start reading."""
