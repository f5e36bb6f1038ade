"""Questions about rules: do they pass their tests, why did a record go there, what would move."""
