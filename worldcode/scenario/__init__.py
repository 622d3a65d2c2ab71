"""Scenarios: scenario.toml, its data files and scripted actions, and the minds that it names."""
