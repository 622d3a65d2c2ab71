"""The pages. Every module here has a `router`, which the site serves."""
