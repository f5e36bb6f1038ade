"""Records, cursors and data frames in memory, as sources and as a destination."""
