"""The host's side of a worker: it starts the process, loads programs into it, and steps their worlds."""
