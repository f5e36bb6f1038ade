"""`update`, and a `drop` with selectors."""

import re
from collections.abc import Mapping
from datetime import date, time, timedelta
from decimal import Decimal
from functools import lru_cache
from typing import Any

from rulelang.interpreter.frame import Evaluate, Frame, Step
from rulelang.ir import statements as st
from rulelang.values.convert import from_python
from rulelang.values.errors import CYCLIC_OR_TOO_DEEP, EvalError
from rulelang.values.json_text import to_json, unpacked
from rulelang.values.numbers import NumberText
from rulelang.values.paths import own_key, refuse_list
from rulelang.values.selectors import Reach, Steps, refuse_near_misses
from rulelang.values.settings import Settings
from rulelang.values.text import SPACES

# The keys and list positions that lead to one value.
Location = tuple[Any, ...]
# What becomes of a value: a new one, `_REMOVED`, or `_Inside` it. An absent entry is no change.
_REMOVED: Any = object()
_SAME: Any = object()
_NO_TEXT = (NumberText, Decimal, int, float, bytes, date, time, timedelta)
_has_key = re.compile(r'"\s*:').search


class _Inside(dict[Any, Any]):
    """The changes inside a list or a record, by position or key."""


def compile_update(update: st.Update, value: Evaluate | None, settings: Settings) -> Step:
    selectors = update.selectors
    named = dict.fromkeys(each.path[0] for each in selectors if each.path)
    is_broad = not all(each.path for each in selectors)

    @lru_cache(maxsize=4_096)
    def reach_of(name: str, heading: str | None) -> Reach | None:
        reach = Reach.of_field(selectors, name, {name: heading} if heading else {})
        return None if reach == Reach() else reach

    def run(frame: Frame) -> None:
        walk, changes = _Walk(frame, update.slot, value), {}
        # A blank cell has no place in a typed column.
        clears = value and frame.context.typed and not settings.nulls
        try:
            for name in frame.out if is_broad else [name for name in named if name in frame.out]:
                if reach := reach_of(name, frame.spellings.get(name)):
                    seen = frame.as_seen(name, settings.nulls)
                    if (change := walk.change(seen, reach, (name,))) is not _SAME:
                        changes[name] = change
                    elif clears and reach.takes("text") and from_python(seen) is None:
                        changes[name] = None
            if is_broad:
                refuse_near_misses(selectors, frame.out, walk.keys, frame.spellings)
            for name, change in changes.items():
                for side in (frame.out, frame.seen) if name in frame.seen else (frame.out,):
                    if change is _REMOVED:
                        del side[name]
                    else:
                        side[name] = _changed(side[name], change)
        except RecursionError:
            raise EvalError(CYCLIC_OR_TOO_DEEP) from None

    return run


class _Walk:
    """The way through one record. With no `value`, what it names is removed."""

    def __init__(self, frame: Frame, slot: int, value: Evaluate | None) -> None:
        self.keys: dict[Any, Any] = {}  # of the inner records that a pattern has looked at
        self._frame, self._slot, self._value = frame, slot, value

    def change(self, old: Any, reach: Reach, location: Location) -> Any:
        if self._value is None and (reach.is_named or reach.is_matched):
            return _REMOVED
        if old is None:
            return _SAME
        if reach.is_named:
            return self._new(old, location)
        if hasattr(old, "tolist"):
            old = from_python(old)
        if type(old) is str or not isinstance(old, Mapping | list | tuple):
            return self._of_scalar(old, reach, location)
        inside = self._inside(old, reach, location)
        return self._new(_changed(old, inside), location) if reach.is_matched else inside

    def _new(self, old: Any, location: Location) -> Any:
        assert self._value is not None
        try:
            self._frame.locals[self._slot] = present = from_python(old)
            return _SAME if present is None else self._value(self._frame)
        except EvalError as fault:
            if fault.subject in (None, "`value`"):
                fault.subject = f"`{_written(location)}`"
            raise

    def _of_scalar(self, old: Any, reach: Reach, location: Location) -> Any:
        if reach.is_matched or reach.scalars or (reach.texts and _is_text(old)):
            return self._new(old, location)
        if reach.paths:
            if (held := unpacked(old)) is not old:
                return self._inside(held, reach, location)
            _refuse_scalar(old, reach, location)
        elif reach.deep and type(old) is str and _has_key(old) and (held := unpacked(old)) is not old:
            inside = self._inside(held, reach, location)
            return inside if inside is _SAME else to_json(_changed(held, inside))
        return _SAME

    def _inside(self, old: Any, reach: Reach, location: Location) -> Any:
        changes = _Inside()
        if isinstance(old, list | tuple):
            if old and reach.misfits("list"):
                refuse_list(old, _written(location), str(reach.paths[0][0]))
            below = reach.below(None, (None,))
            for position, item in enumerate(old):
                if (change := self.change(item, below, (*location, position))) is not _SAME:
                    changes[position] = change
            return changes or _SAME
        if old and reach.misfits("record"):
            hint = "to take a lone record too, name the path both with and without `[*]`"
            raise EvalError("is a record, and `[*]` needs a list", old, hint, f"`{_written(location)}`")
        steps: dict[Any, Steps] = {}
        for step, *_ in reach.paths:
            if step is not None and (key := own_key(old, step)) in old:
                steps[key] = (*steps.get(key, ()), step)
        if reach.deep:
            self.keys.update(old)
        for key in old if reach.is_broad else steps:
            below = reach.below(str(key), steps.get(key, ()))
            if (change := self.change(old[key], below, (*location, key))) is not _SAME:
                changes[key] = change
        return changes or _SAME


def _is_text(value: Any) -> bool:
    """Rules see bytes and times with no zone as text too, but `every text` leaves them their type."""
    return type(value) is str or (not isinstance(value, _NO_TEXT) and isinstance(from_python(value), str))


def _refuse_scalar(value: Any, reach: Reach, location: Location) -> None:
    """A scalar has no fields, so a path finds nothing in it. But it may be the lone item of a list."""
    text = value.strip(SPACES) if type(value) is str else None
    if text and text.startswith(("{", "[{")):
        raise EvalError("is not valid JSON", value, subject=f"`{_written(location)}`")
    if text != "" and reach.misfits("scalar") and value == value:
        raise EvalError("is not a list", value, subject=f"`{_written(location)}`")


def _written(location: Location) -> str:
    steps = [f"[{step}]" if isinstance(step, int) else f".{step}" for step in location[1:]]
    return f"{location[0]}{''.join(steps)}"


def _changed(value: Any, change: Any) -> Any:
    """A copy with the change made. It shares the rest."""
    if type(change) is not _Inside:
        return value if change is _SAME else change
    value = from_python(value) if hasattr(value, "tolist") else unpacked(value)
    changed = dict(value.items() if isinstance(value, Mapping) else enumerate(value))
    for step, inner in change.items():
        if inner is _REMOVED:
            del changed[step]
        else:
            changed[step] = _changed(changed[step], inner)
    return changed if isinstance(value, Mapping) else list(changed.values())
