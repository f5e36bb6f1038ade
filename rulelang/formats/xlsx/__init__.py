"""The xlsx format: its package, its number formats, and reading and writing its sheets."""
