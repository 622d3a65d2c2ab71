"""Patches: editing the source, the gate, and proposals with their decisions."""
