"""Plain data that passes between the layers, and between the host and its worker."""
