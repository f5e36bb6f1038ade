"""Turns a satisfiable formula into a small, natural record, which is a guess until `witness` has run it."""
