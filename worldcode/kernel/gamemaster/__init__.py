"""The worker's half of the game master: it applies rulings and keeps facts."""
