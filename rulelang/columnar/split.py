"""`split` on columns."""

from collections.abc import Callable
from typing import Any

import polars as pl
from msgspec.structs import replace
from polars import Series

from rulelang.columnar import fields
from rulelang.columnar.expressions import ColumnEvaluator
from rulelang.columnar.kernels.text import for_pattern
from rulelang.columnar.python_values import member
from rulelang.columnar.regexes import as_pattern, is_small_enough, translated
from rulelang.columnar.series import TRUE, arange, compute, is_not_null
from rulelang.columnar.vectors import NULL, Objects, Values, Vector, choose
from rulelang.interpreter.frame import EvalContext, Frame
from rulelang.interpreter.split import compile_split
from rulelang.ir import statements as st
from rulelang.values.patterns import Pattern

_MAX_CUTS = 20


def run_split(evaluator: ColumnEvaluator, split: st.Split) -> None:
    source = evaluator.value(split.source)
    targets = [*split.targets, *([split.rest] if split.rest else [])]
    results, unanswered = [NULL] * len(targets), TRUE
    if (
        len(source) == 1
        and source[0].kind == "text"
        and not source[0].constant
        and (native := _native(split, source[0]))
    ):
        results, unanswered = native
    if (unanswered := unanswered & evaluator.live).any():
        rest = evaluator.by_python(
            _exact(split, evaluator), [source], unanswered, f"`split` at {evaluator.cause}"
        )
        results = [
            choose(unanswered, evaluator.checked(member(rest, str(n))), values)
            for n, values in enumerate(results)
        ]
    if split.removed and split.removed not in split.targets:
        fields.remove(evaluator, split.removed)
    for path, values in zip(targets, results, strict=True):
        fields.write(evaluator, path, values)


def _exact(split: st.Split, evaluator: ColumnEvaluator) -> Callable[[str | None], dict[str, Any]]:
    """The interpreter's own split, giving a record of the pieces by their number."""
    count = len(split.targets)
    numbered = replace(
        split,
        targets=tuple((str(n),) for n in range(count)),
        rest=(str(count),) if split.rest else None,
        removed=None,
    )
    step, run = (
        compile_split(numbered, lambda frame: frame.locals[0]),
        EvalContext(evaluator.state.plans.now, {}),
    )

    def pieces(text: str | None) -> dict[str, Any]:
        step(frame := Frame({}, {}, run, {0: text}, []))
        return frame.out

    return pieces


def _native(split: st.Split, text: Vector) -> tuple[list[Values], Series] | None:
    """The values of the targets, and the records left unanswered, which include all that would fail."""
    found = _groups(split, text) if split.by_groups else _pieces(split, text)
    if found is None:
        return None
    data, pieces, is_enough, extra = found
    unanswered = ~is_not_null(data) if split.allow_few else ~is_enough
    if split.allow_few and not split.rest:
        unanswered &= is_not_null(text.data)
    pieces = [piece.str.strip_chars() for piece in pieces] if split.trim else pieces
    results: list[Values] = [
        (Vector("text", piece, is_ascii=text.is_ascii, lacks=text.lacks),) for piece in pieces
    ]
    if split.rest and extra is not None:
        lists = (extra.list.eval(pl.element().str.strip_chars()) if split.trim else extra).to_list()
        results.append((Vector("list", arange(0, len(data)), objects=Objects(lists)),))
    elif extra is not None:
        unanswered |= is_not_null(data) & (extra.list.len() > 0).fill_null(False)
    return results, unanswered


_Found = tuple[Series, list[Series], Series, Series | None]


def _groups(split: st.Split, text: Vector) -> _Found | None:
    assert isinstance(split.separator, Pattern)
    if (pattern := translated(split.separator, captures=True)) is None:
        return None
    data, source = for_pattern(text, pattern)
    groups = data.str.extract_groups(source).struct.unnest().get_columns()
    numbers = split.separator.structure().state.groupdict
    pieces = [groups[numbers[name] - 1] for name in split.separator.group_names]
    # Where every group is null, the interpreter tells a match from none.
    return data, pieces, is_not_null(min(pieces, key=Series.null_count)), None


def _in_pieces(separator: str, count: int) -> str:
    """Each lazy piece ends at the first separator, since all that follows it is optional."""
    return r"\A" + f"((?s:.*?))(?:{separator}" * (count - 1) + "((?s:.*))" + ")?" * (count - 1) + r"\z"


def _pieces(split: st.Split, text: Vector) -> _Found | None:
    count, pattern = len(split.targets), as_pattern(split.separator)
    if pattern is None or pattern.can_be_empty or pattern.looks_around:
        return None
    literal, (data, source), extra = pattern.literal, for_pattern(text, pattern), None
    if split.too_many != "last":
        lists = compute(pl.lit(data).str.split(literal or source, literal=bool(literal)))
        pieces, extra = [lists.list.get(n, null_on_oob=True) for n in range(count)], lists.list.slice(count)
    elif count == 1:
        pieces = [data]
    elif literal:
        pieces = data.str.splitn(literal, count).struct.unnest().get_columns()
    elif count <= _MAX_CUTS and is_small_enough(whole := _in_pieces(source, count)):
        pieces = data.str.extract_groups(whole).struct.unnest().get_columns()
    else:
        return None
    return data, pieces, is_not_null(pieces[-1]), extra
