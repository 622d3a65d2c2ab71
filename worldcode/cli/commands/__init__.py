"""The commands. Every module here is loaded, and adds its own with `@command()`."""
