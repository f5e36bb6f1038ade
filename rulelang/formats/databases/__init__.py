"""Readers of SQLite and PostgreSQL, for inputs and for rule tables. A driver loads only when it is used."""
