"""Skills and artifacts on the host: testing a program against its kind, comparing two revisions, and adding one."""
