"""PostgreSQL through psycopg, in the text format of `COPY`."""
