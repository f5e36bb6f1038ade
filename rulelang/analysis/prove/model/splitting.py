"""The symbolic model of `split`, whose pieces are unknowns that say only when they are null."""

from functools import partial
from typing import Any

from rulelang.analysis.prove.model.calls import failure
from rulelang.analysis.prove.model.terms import Term, all_of, any_of, implies
from rulelang.analysis.prove.model.unknowns import Unknown
from rulelang.analysis.prove.model.values import Value
from rulelang.interpreter.frame import EvalContext, Frame
from rulelang.interpreter.split import compile_split
from rulelang.ir.statements import Split
from rulelang.values.moments import EPOCH
from rulelang.values.paths import Path, value_at
from rulelang.values.types import TEXT, list_of


def split_pieces(split: Split, source: Value) -> tuple[list[tuple[Path, Value]], Term]:
    """What the statement writes, and when it fails."""

    def piece(path: Path, text: str | None) -> Any:
        frame = Frame({}, {}, EvalContext(EPOCH, {}), {}, [])
        compile_split(split, lambda _: text)(frame)
        return value_at(frame.seen, path)

    failed = failure([source], partial(piece, ()))
    pieces: list[tuple[Path, Value]] = []
    for position, path in enumerate(split.targets):
        value = Unknown(TEXT, source.settings, [source], partial(piece, path), (split, position))
        value.note(implies(source.null, value.null))
        if not split.by_groups and (position == 0 or not split.allow_few):
            value.note(implies(value.null, any_of(source.null, failed)))
        pieces.append((path, value))
    if split.rest:
        rest = Unknown(list_of(TEXT), source.settings, [source], partial(piece, split.rest), null=failed)
        pieces.append((split.rest, rest))
    failed.owner = pieces[0][1]
    return pieces, any_of(failed, all_of(source.null, not split.allow_few))
