"""Text in, a tree of frozen nodes out. Nothing here knows what a name means or what type it has."""
