"""Runs over whole inputs: files or tables in; ports, errors and a summary out.

Every record that is read is counted once, as delivered, discarded or an error.
"""
