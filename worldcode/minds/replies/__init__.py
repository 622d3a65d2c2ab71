"""The forms that a model's reply may take: how each is asked for, found in the text, checked and repaired."""
