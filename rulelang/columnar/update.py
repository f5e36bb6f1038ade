"""`update`, and a `drop` with selectors, on columns.

They reach inside the lists and records that are held as JSON text. A record with any other falls back.
"""

from functools import partial

from msgspec.structs import replace
from polars import Series

from rulelang.columnar import fields
from rulelang.columnar.expressions import ColumnEvaluator
from rulelang.columnar.json_edits import JsonEdit
from rulelang.columnar.json_shapes import Shape
from rulelang.columnar.json_texts import JsonTexts, values_of
from rulelang.columnar.regexes import escaped
from rulelang.columnar.series import (
    FALSE,
    TRUE,
    any_of,
    broadcast,
    gathered,
    is_not_null,
    mask,
    mask_of,
    true,
)
from rulelang.columnar.texts import json_text
from rulelang.columnar.vectors import NULL, Values, Vector, choose, not_null
from rulelang.ir import statements as st
from rulelang.values import paths
from rulelang.values.errors import NearMiss
from rulelang.values.field_patterns import matches_field, nearly_matches
from rulelang.values.selectors import Reach, Selector, refuse_near_misses

# What shows that a text may hold JSON with a key; and the same in the JSON of that text.
_KEY_IN_TEXT, _KEY_IN_JSON_TEXT = r'"\s*:', r'\\"(?:\s|\\[nrt])*:'


def run_update(evaluator: ColumnEvaluator, update: st.Update) -> None:
    rows, state = evaluator.rows, evaluator.state
    names = dict.fromkeys(each.path[0] for each in update.selectors if each.path and each.path[0] is not None)
    if not all(each.path for each in update.selectors):
        names |= {name: None for order in rows.key_orders for name in order}
    reaches = {name: Reach.of_field(update.selectors, name, state.source.spellings) for name in names}
    _leave_near_misses(evaluator, update, list(names))
    removed = [
        name for name, reach in reaches.items() if not update.value and (reach.is_named or reach.is_matched)
    ]
    changes = [
        (name, *_changed(evaluator, update, name, reach))
        for name, reach in reaches.items()
        if name not in removed and reach != Reach()
    ]
    for name in removed:
        fields.remove(evaluator, (name,))
    # A blank cell has no place in a typed column.
    clears = update.value and state.typed and not state.plans.settings.nulls
    for name, old, is_changed, new in changes:
        if clears and reaches[name].takes("text"):
            rows["out", name] = choose(broadcast(not_null(old), len(rows)), rows["out", name], NULL)
        if is_changed.any():
            seen = rows["seen", name]
            is_seen = (
                is_changed if name in state.plans.program.visible_fields else is_changed & not_null(seen)
            )
            is_same = seen is rows["out", name]
            rows["out", name] = choose(is_changed, new, rows["out", name])
            rows["seen", name] = rows["out", name] if is_same else choose(is_seen, new, seen)


def _changed(
    evaluator: ColumnEvaluator, update: st.Update, name: str, reach: Reach
) -> tuple[Values, Series, Values]:
    """A field's values, where they change, and what to."""
    rows, old = evaluator.rows, fields.matched(evaluator, name)
    is_changed, new, taken = broadcast(FALSE, len(rows)), NULL, list[Vector]()
    for part in old:
        is_there = broadcast(is_not_null(part.data), len(rows))
        if part.kind == "text" and not replace(reach, texts=False).takes("text"):
            part = _true_texts(evaluator, name, part)
        if reach.is_named or (not part.objects and reach.takes(part.kind)):
            taken.append(part)
        elif not part.objects:
            evaluator.mark_fallback(_odd_scalars(part, reach))
        elif reach.is_matched or not _is_editable(part, rows["out", name]):
            evaluator.mark_fallback(is_there)
        elif edited := _edited(evaluator, update, part, reach):
            is_changed, new = is_changed | is_there, choose(is_there, (edited,), new)
    if update.value and taken and (is_taken := broadcast(not_null(tuple(taken)), len(rows))).any():
        rows[update.slot] = tuple(taken)
        with evaluator.only_for(is_taken):
            is_changed, new = is_changed | is_taken, choose(is_taken, evaluator.value(update.value), new)
    return old, is_changed, new


def _true_texts(evaluator: ColumnEvaluator, name: str, texts: Vector) -> Vector:
    """Without the values that are only seen as text. A declared one is text, and falls back."""
    is_other = any_of(is_not_null(part.data) for part in evaluator.rows["out", name] if part.kind == "other")
    if not is_other.any():
        return texts
    declared = evaluator.state.plans.program.declared or ()
    if any(
        each.type.kind in ("text", "any")
        for each in declared
        if each.path == (name,) or not evaluator.rows.is_untouched(name)
    ):
        evaluator.mark_fallback(is_other)
    return texts.changed(lambda data: mask(broadcast(data, len(evaluator.rows)), ~is_other))


def _is_editable(part: Vector, out: Values) -> bool:
    """Whether it is JSON text, and the rules see it just as it will be written."""
    return isinstance(part.objects, JsonTexts) and any(each.objects is part.objects for each in out)


def _odd_scalars(part: Vector, reach: Reach) -> Series:
    """Where a path needs a list, and where text may hold JSON that the selectors enter."""
    if reach.misfits(part.kind):
        return is_not_null(part.data)
    if part.kind != "text" or not (reach.paths or reach.deep):
        return FALSE
    return true(part.data.str.contains(r"^\s*[\[{]" if reach.paths else _KEY_IN_TEXT))


def _edited(evaluator: ColumnEvaluator, update: st.Update, part: Vector, reach: Reach) -> Vector | None:
    assert isinstance(part.objects, JsonTexts)
    size, kinds = len(evaluator.rows), set[str]()
    texts = gathered(part.objects.texts, broadcast(part.data, size))
    if reach.deep:
        evaluator.mark_fallback(true(texts.str.contains(_KEY_IN_JSON_TEXT)))
    if reach.misfits(part.kind):
        evaluator.mark_fallback(is_not_null(texts))
        return None
    change = partial(_new_json, evaluator, update, kinds) if update.value else None
    edit = JsonEdit(part.objects.shape.only({part.kind}), reach, change)
    if (new := edit.edited(texts)) is None:
        return None
    evaluator.mark_fallback(any_of(mask_of(each, size) for each in edit.odd))
    positions = mask(evaluator.rows.positions(), is_not_null(new))
    return Vector(part.kind, positions, objects=JsonTexts(new, edit.shape(kinds)))


def _new_json(
    evaluator: ColumnEvaluator,
    update: st.Update,
    kinds: set[str],
    texts: Series,
    shape: Shape,
    owners: Series,
) -> Series:
    """The JSON of the new values, whose kinds go into `kinds`. One that JSON cannot hold falls back."""
    assert update.value is not None
    inner = ColumnEvaluator(evaluator.state, evaluator.rows.taken(owners), evaluator.cause)
    inner.rows[update.slot] = inner.checked(values_of(texts, shape))
    new = inner.value(update.value)
    plain = tuple(part for part in new if part.kind in ("text", "number", "boolean") and not part.own)
    inner.mark_fallback(any_of(is_not_null(part.data) for part in new if part not in plain))
    kinds.update(part.kind for part in plain)
    written = broadcast(json_text(plain or NULL), len(texts))
    if any(part.kind == "number" for part in plain):
        fits = written.str.contains(rf"\A{Shape(kinds).pattern}\z")
        inner.mark_fallback(~fits)
        return mask(written, fits).fill_null("null")
    return written


def _leave_near_misses(evaluator: ColumnEvaluator, update: st.Update, names: list[str]) -> None:
    """The records in which a pattern may only just miss a field fall back, so that the interpreter stops."""
    rows, spellings = evaluator.rows, evaluator.state.source.spellings
    for selector in update.selectors:
        pattern = selector.pattern
        lacking = [
            order for order in rows.key_orders if not any(selector.names(name, spellings) for name in order)
        ]
        if not (pattern and lacking):
            continue
        is_near, is_found = FALSE, FALSE
        try:
            for order in lacking:
                refuse_near_misses(
                    [selector, *(each for each in update.selectors if each.path)], order, (), spellings
                )
        except NearMiss:
            is_near = TRUE
        parts = [part for name in names for part in rows["out", name]] if selector.everywhere else []
        held = [(part.objects, part.data) for part in parts if isinstance(part.objects, JsonTexts)]
        keys = {key for objects, _ in held for key in objects.shape.name_counts}
        found = {key for key in keys if matches_field(pattern, key)}
        if near := {key for key in keys - found if nearly_matches(pattern, key)}:
            is_near = is_near | _has_key(held, near)
        if is_near.any() and found:
            is_found = _has_key(held, found)
        evaluator.mark_fallback(is_near & ~is_found)


def _has_key(held: list[tuple[JsonTexts, Series]], keys: set[str]) -> Series:
    pattern = f'[{{,]"(?:{"|".join(map(escaped, keys))})":'
    return any_of(true(gathered(objects.texts.str.contains(pattern), at)) for objects, at in held)


def run_drop(evaluator: ColumnEvaluator, drop: st.Drop) -> None:
    rows = evaluator.rows
    for path in drop.paths:
        held = [part for part in fields.matched(evaluator, path[0]) if part.objects] if len(path) > 1 else []
        if held and all(_is_editable(part, rows["out", path[0]]) for part in held) and _is_exact(held, path):
            run_update(evaluator, st.Update(drop.site, (Selector(path),), 0, None))
        else:
            fields.remove(evaluator, path, paths.drop)


def _is_exact(held: list[Vector], path: paths.Path) -> bool:
    """Whether no key is spelled nearly as a step, in which case the other paths of the rules have a say."""
    keys = [
        key for part in held if isinstance(part.objects, JsonTexts) for key in part.objects.shape.name_counts
    ]
    return all(set(paths.alike(step, keys)) <= {step} for step in path[1:])
