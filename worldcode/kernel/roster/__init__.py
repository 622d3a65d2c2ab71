"""Keeps track of who exists during a tick, at a cost that follows change."""
