"""Files, folders and pipes, as sources and as a destination."""
