"""The columnar engine, which runs the rules over whole batches and gives the interpreter's results.

It works on whole columns with Polars, and never guesses. What a kernel cannot answer exactly, the
interpreter's own function answers, once for each distinct value. A record for which that fails
*falls back*: it goes whole through the interpreter and comes back in order, so errors have one source.
"""
