"""The model client: requests, retries, budgets and the record of every exchange."""
