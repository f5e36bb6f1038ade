"""Completion of an entry, as a part of the working program."""

from rulelang.ide.completion import completions
from rulelang.ide.cursor import Cursor
from rulelang.ide.suggestions import Suggestion
from rulelang.repl.session import Session
from rulelang.source import Source
from rulelang.wording import loose

_BEFORE_EXPRESSION = "let _ = "


def cursor_in(session: Session, text: str, offset: int, as_expression: bool) -> Cursor:
    working = session.working
    before = f"{working.open_text[: working.place]}\n{_BEFORE_EXPRESSION * as_expression}"
    source = Source(working.source.name, f"{before}{text}\n{working.open_text[working.place :]}")
    return Cursor(source, len(before) + offset, {})


def suggestions_for(
    session: Session, text: str, offset: int, statements: bool = True
) -> tuple[int, list[Suggestion]]:
    """The length of the word before the offset, and what may take its place."""
    cursors = [cursor_in(session, text, offset, each) for each in ((True, False) if statements else (True,))]
    found: dict[str, Suggestion] = {}
    for cursor in [each for each in cursors if not each.is_after_fault] or cursors[-1:]:
        for each in completions(cursor, session.fields_type):
            found.setdefault(each.text, each)
    word = cursors[0].typed
    start = loose(word.lstrip("`"))
    fitting = [each for each in found.values() if loose(each.text.lstrip("`")).startswith(start)]
    return len(word), [each for each in fitting if each.kind == "field" or not word.startswith("`")]
