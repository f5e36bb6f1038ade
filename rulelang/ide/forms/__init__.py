"""Rules as forms, and the edits that a form makes to their text.

The text is the only state. A `Document` reads it into cards, and `edits.edited` gives the next text.
`catalog` and `option_forms` declare each form once: its sentence, its syntax and its slots. A front end
draws those declarations, and needs no knowledge of the language.
"""
