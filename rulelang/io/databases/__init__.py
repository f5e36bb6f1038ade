"""SQLite and PostgreSQL as sources and as destinations."""
