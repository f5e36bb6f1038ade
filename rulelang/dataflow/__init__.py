"""Batches of an input in; an Outcome for the writers and the summary out. Both engines work to this.

Nothing here opens a file, and an Outcome is the same whichever engine made it.
"""
