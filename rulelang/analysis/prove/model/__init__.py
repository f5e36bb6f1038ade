"""A typed program as formulas that admit every real record, and as few others as is practical.

`executor` follows statements, and `expressions` expressions. Both work on `values`, which answer in `terms`.
A function with no model here is an unknown, so a new one needs no change. A new meaning for an old one does.
"""
