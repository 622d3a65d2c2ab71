"""The steps of the agent loop, a module each. `minds.loop` puts them in order."""
