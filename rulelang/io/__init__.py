"""Where records come from and where they go: sources and destinations."""
