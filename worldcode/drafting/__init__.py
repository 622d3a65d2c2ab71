"""Has a model write a new world from a description, and holds the draft to checks of its own."""
