"""The columnar engine: a batch in; the Outcome that the interpreter would give, out.

It works on whole columns with Polars, and never guesses. What a kernel cannot answer exactly, the
interpreter's own function answers, once for each distinct value. A record for which that fails is
*hard*: it goes whole through the interpreter and comes back in order, so errors have one source.
"""
