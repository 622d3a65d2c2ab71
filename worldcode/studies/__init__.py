"""Questions answered by running worlds without keeping the results."""
