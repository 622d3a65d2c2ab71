"""The web page that `worldcode serve` shows. `pages/` has the routes, and the modules here lay out what they draw."""
