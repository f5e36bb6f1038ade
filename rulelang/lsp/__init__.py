"""The language server. It speaks the protocol; what there is to say comes from the checker and from `ide`."""
