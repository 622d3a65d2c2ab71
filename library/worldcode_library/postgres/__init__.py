"""A store in a schema of a PostgreSQL database. Only this package imports psycopg."""
