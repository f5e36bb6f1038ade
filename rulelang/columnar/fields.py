"""Writing, removing and moving fields. Most inside a record are changed by the interpreter's steps."""

from collections.abc import Callable, Sequence
from functools import cache
from operator import is_
from typing import Any

from polars import Series

from rulelang.columnar.expressions import ColumnEvaluator
from rulelang.columnar.input_columns import without_nulls
from rulelang.columnar.json_shapes import Shape
from rulelang.columnar.json_texts import JsonTexts
from rulelang.columnar.python_values import member
from rulelang.columnar.rows import Rows, Side
from rulelang.columnar.series import any_of, broadcast, gathered, is_not_null, mask
from rulelang.columnar.texts import json_text
from rulelang.columnar.vectors import NULL, Values, Vector, choose, is_constant, not_null
from rulelang.values import paths
from rulelang.values.paths import Path, Record

SIDES: tuple[Side, Side] = ("out", "seen")
# The share of records that may fall back, as they lack the record that a field is written in.
_MOST_NULL_HOLDERS = 0.05


def _own(evaluator: ColumnEvaluator, record: Record, path: Path) -> Path:
    return paths.own_path(record, path, evaluator.state.plans.program.nested)


def _reorder(rows: Rows, change: Callable[[Record], object]) -> None:
    orders = [order.copy() for order in rows.key_orders]
    for order in orders:
        change(order)
    rows.key_orders = orders


def _edit_in_python(
    evaluator: ColumnEvaluator,
    names: Sequence[str],
    change: Callable[..., None],
    *more: Values,
    sides: Sequence[Side] = SIDES,
) -> None:
    """Let `change` work on a record of just these fields, given the values of `more`."""
    rows, names = evaluator.rows, list(dict.fromkeys(names))

    def edited(*values: Any) -> Record:
        record = dict(zip(names, values, strict=False))
        change(record, *values[len(names) :])
        return dict.fromkeys(names) | record

    before = {side: [rows[side, name] for name in names] for side in sides}
    after: list[Values] = []
    for side, values in before.items():
        # The two sides are mostly one, and stay so unless a value is written otherwise than it is seen.
        is_same = after and all(map(is_, values, before[sides[0]]))
        if not is_same or any(part.kind == "other" for each in after for part in each):
            evaluator.is_in_order = False
            what = f"a field inside `{names[0]}` at {evaluator.cause}"
            records = evaluator.by_python(edited, [*values, *more], evaluator.live, what)
            after = [evaluator.checked(member(records, name, raw=side == "out")) for name in names]
        for name, each in zip(names, after, strict=True):
            rows[side, name] = each


def matched(evaluator: ColumnEvaluator, name: str) -> Values:
    """The value of a field that `fields matching` found, which may be hidden from expressions."""
    rows = evaluator.rows
    if name in evaluator.state.plans.program.visible_fields:
        return rows["seen", name]
    if rows.is_untouched(name):
        return rows.from_input(name)
    # An `update` leaves a hidden field hidden.
    seen, out = rows["seen", name], rows["out", name]
    if seen is out or not (is_hidden := broadcast(~not_null(seen) & not_null(out), len(rows))).any():
        return seen
    source, nulls = evaluator.state.source, evaluator.state.plans.settings.nulls
    is_odd = any_of(
        is_not_null(part.data) for part in out if part.kind == "other" or (nulls and part.kind != "text")
    )
    evaluator.mark_fallback(is_hidden & is_odd)
    return choose(is_hidden, without_nulls(source.unpadded(_for_each(out, len(rows))), nulls or ()), seen)


def write(evaluator: ColumnEvaluator, path: Path, values: Values, sides: Sequence[Side] = SIDES) -> None:
    _reorder(evaluator.rows, lambda order: order.setdefault(path[0]))
    if len(path) == 2 and sides == SIDES and (holder := _written_as_json(evaluator, path, values)):
        if evaluator.rows["seen", path[0]] is NULL:  # it is hidden from expressions
            evaluator.rows["out", path[0]], sides = (holder,), ["seen"]
        else:
            path, values = path[:1], (holder,)
    if len(path) > 1:
        _edit_in_python(
            evaluator,
            path[:1],
            lambda record, value: paths.put(record, _own(evaluator, record, path), value),
            values,
            sides=sides,
        )
        return
    for side in sides:
        evaluator.rows[side, path[0]] = values


def _written_as_json(evaluator: ColumnEvaluator, path: Path, values: Values) -> Vector | None:
    """Records that are held as JSON text, with these values under a name. None if that takes Python."""
    rows, size, (field, name) = evaluator.rows, len(evaluator.rows), path
    (holder, *others), seen = (rows[side, field] for side in SIDES)
    is_as_seen = all(part.objects is holder.objects and part.data.equals(holder.data) for part in seen)
    if others or holder.kind != "record" or not (is_as_seen or seen is NULL):
        return None
    if not isinstance(holder.objects, JsonTexts) or holder.data.null_count() > _MOST_NULL_HOLDERS * size:
        return None
    kinds = {part.kind for part in values} - {"null"}
    if not kinds <= {"text", "number", "boolean"} or any(part.own for part in values):
        return None
    texts, inner = broadcast(json_text(values), size), Shape(kinds)
    if "number" in kinds and not texts.str.contains(rf"\A{inner.pattern}\z").all():
        return None
    own = JsonTexts(gathered(holder.objects.texts, broadcast(holder.data, size)), holder.objects.shape)
    if not (records := own.with_member(name, texts, inner)):
        return None
    is_there = is_not_null(own.texts)
    evaluator.mark_fallback(~is_there)
    return Vector("record", mask(rows.positions(), is_there), objects=records)


def write_some(evaluator: ColumnEvaluator, path: Path, values: Values, mask: Series) -> None:
    """Write a field in only some records."""
    rows, before = evaluator.rows, evaluator.rows.copy()
    with evaluator.only_for(mask):
        write(evaluator, path, values)
    if not mask.all():
        rows.add_key_orders(before.key_orders)
        for side in SIDES:
            new, old = rows[side, path[0]], before.lazy((side, path[0]))
            rows.changes[side, path[0]] = cache(lambda new=new, old=old: choose(mask, new, old()))


def remove(
    evaluator: ColumnEvaluator, path: Path, step: Callable[[Record, Path], None] = paths.remove
) -> None:
    if len(path) > 1:
        _edit_in_python(evaluator, path[:1], lambda record: step(record, _own(evaluator, record, path)))
        return
    _reorder(evaluator.rows, lambda order: order.pop(path[0], None))
    for side in SIDES:
        evaluator.rows[side, path[0]] = NULL


def move(evaluator: ColumnEvaluator, old: Path, new: Path) -> None:
    rows = evaluator.rows
    if len(old) > 1 or len(new) > 1:
        _reorder(rows, lambda order: (len(old) == 1 and order.pop(old[0], None), order.setdefault(new[0])))
        spelled = evaluator.state.plans.program.nested
        _edit_in_python(
            evaluator,
            (old[0], new[0]),
            lambda record: paths.move(
                record, paths.own_path(record, old, spelled), paths.renamed_path(record, new, spelled)
            ),
        )
        return
    _reorder(rows, lambda order: paths.move(order, old, new))
    for side in SIDES:
        lazy = rows.lazy((side, old[0]))
        rows[side, old[0]] = NULL
        rows.changes[side, new[0]] = lazy


def _for_each(values: Values, size: int) -> Values:
    """A constant as one value for each record."""
    return (values[0].changed(lambda data: broadcast(data, size)),) if is_constant(values) else values


def keep(evaluator: ColumnEvaluator, moves: Sequence[tuple[Path, Path]]) -> None:
    rows, before = evaluator.rows, evaluator.rows.copy()
    rows.forget_fields()
    rows.key_orders = [dict.fromkeys(new[0] for _, new in moves)] if rows.key_orders else []
    for old, new in moves:
        for side in SIDES:
            if len(old) == len(new) == 1:
                rows.changes[side, new[0]] = before.lazy((side, old[0]))
                continue
            values = before[side, old[0]]
            for name in old[1:]:
                evaluator.mark_fallback(
                    any_of(is_not_null(part.data) for part in values if part.kind == "other")
                )
                values = evaluator.checked(member(_for_each(values, len(rows)), name, raw=side == "out"))
            write(evaluator, new, values, [side])
