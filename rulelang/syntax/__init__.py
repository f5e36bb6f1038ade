"""The lexer, the parser and the syntax tree. Nothing here knows what a name means or what type it has."""
