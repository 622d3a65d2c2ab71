"""The simulation, inside the worker process. Nothing here may import a store, a model client or pydantic."""
