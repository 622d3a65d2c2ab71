"""Minds that run on the host: model agents and their client."""
