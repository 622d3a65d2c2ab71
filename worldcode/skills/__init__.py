"""Skills on the host: comparing two revisions, and adding one."""
