"""The language server. It implements the protocol; its content comes from the checker and from `ide`."""
