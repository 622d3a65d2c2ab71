"""Repository and Branch, which only delegate."""
