"""`split`."""

from collections.abc import Callable, Sequence
from itertools import zip_longest

from rulelang.interpreter.frame import Evaluate, Frame, Step
from rulelang.ir import statements as st
from rulelang.values.errors import EvalError
from rulelang.values.patterns import Pattern, group_of
from rulelang.values.text import SPACES, Composed, split_text
from rulelang.wording import counted


def compile_split(split: st.Split, source: Evaluate) -> Step:
    wanted = len(split.targets)
    removed = None if split.removed in split.targets else split.removed
    cut = _cutter(split)

    def run(frame: Frame) -> None:
        text = source(frame)
        try:
            pieces = [] if text is None else cut(text)
            if len(pieces) < wanted and not split.allow_few:
                raise _too_few(split, text)
            if len(pieces) > wanted and split.too_many == "error":
                raise EvalError(f"has more than {counted(wanted, 'piece')}", text)
        except EvalError as fault:
            fault.subject = split.source.span.quoted()
            raise
        if split.trim:
            pieces = [piece and piece.strip(SPACES) for piece in pieces]
        if removed:
            frame.remove(removed)
        for path, piece in zip_longest(split.targets, pieces[:wanted]):
            frame.write(path, piece)
        if split.rest:
            frame.write(split.rest, list(pieces[wanted:]))

    return run


def _cutter(split: st.Split) -> Callable[[str], Sequence[str | None]]:
    separator = split.separator
    most = len(split.targets) - 1 if split.too_many == "last" else None
    if not isinstance(separator, Pattern):
        return lambda text: split_text(text, separator, -1 if most is None else most)
    if not split.by_groups:
        return lambda text: separator.split(text, most)

    def groups(text: str) -> list[str | None]:
        found, composed = separator.search(text), Composed(text)
        return [group_of(found, name, composed) for name in separator.group_names] if found else []

    return groups


def _too_few(split: st.Split, text: str | None) -> EvalError:
    problem = (
        "does not match the regex"
        if split.by_groups
        else f"has fewer than {counted(len(split.targets), 'piece')}"
    )
    return EvalError(
        "cannot be split" if text is None else problem, text, "to go on with nulls, write `too few: continue`"
    )
