"""Rule tables as files: their bytes in; rows of cells, and the syntax trees of cells, out."""
