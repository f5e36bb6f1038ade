"""Runtime values: their types, and how they are parsed, compared and written.

Rules work on None, bool, str, Decimal, datetime (in UTC), date, list and dict. Data may hold other
Python values; `convert.from_python` turns each into one of these when a rule first reads it.
"""
