"""The typed program: what the checker gives, and all that engines and analyses need.

Names are resolved, the many spellings are lowered to a few nodes, and conversions are explicit.
Nodes are frozen and hold no engine code.
"""
