"""The game master: rulings on free-text attempts, by a model or a person, and the facts that they set."""
