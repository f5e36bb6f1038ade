"""What values are, and how they are read, compared and written.

Rules work on None, bool, str, Decimal, datetime (in UTC), date, list and dict. Data may hold other
Python values; `convert.adopt` turns each into one of these at the moment a rule looks at it.
"""
