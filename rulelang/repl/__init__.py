"""The REPL. A Session takes one entry at a time; `prompt` feeds it from a terminal, `entries` from lines."""
