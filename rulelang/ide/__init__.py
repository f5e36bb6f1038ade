"""Highlighting, completion and hover, for both the REPL and the editors."""
