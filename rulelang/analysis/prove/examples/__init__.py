"""From a formula that can hold to a small, natural record. It is guesswork until `witness` has run it."""
