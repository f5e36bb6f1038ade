"""The formats of plain text, and the reading of text in chunks."""
