"""The symbolic model of reading a value as a type."""

from collections.abc import Callable
from typing import Any

from rulelang.analysis.prove.model.built import Items, ListOrNull
from rulelang.analysis.prove.model.calls import unmodelled
from rulelang.analysis.prove.model.comparing import prefer_kind
from rulelang.analysis.prove.model.readings import Scale
from rulelang.analysis.prove.model.terms import Term, all_of, any_of, not_
from rulelang.analysis.prove.model.unknowns import KINDS, Unknown
from rulelang.analysis.prove.model.values import Known, SymbolicResult, Value, either
from rulelang.values.convert import as_text, reader
from rulelang.values.patterns import pattern_of
from rulelang.values.settings import Settings
from rulelang.values.types import ANY, DATE, MOMENT, REGEX, Type

# By type: the scale that it is read on, and the outcome that gives it.
_SCALES: dict[str, tuple[Scale, str]] = {
    "number": ("number", "ok"),
    "boolean": ("boolean", "ok"),
    "date": ("date", "ok"),
    "moment": ("time", "moment"),
}
Convert = Callable[[Value, Type], SymbolicResult]


def reader_of(wanted: Type, settings: Settings) -> Callable[[Any], Any]:
    if wanted == REGEX:
        return lambda value: None if value is None else pattern_of(as_text(value, settings) or "")
    return reader(wanted, settings)


def converted(value: Value, wanted: Type, convert: Convert) -> SymbolicResult:
    """`convert` does the same for the items of a list."""
    prefer_kind(value, wanted.kind)
    if wanted.kind in _SCALES:
        return _read(value, wanted, *_SCALES[wanted.kind])
    if wanted.kind == "time":
        outcome = value.reading("time").outcome
        day, moment = _read(value, DATE, "time", "date"), _read(value, MOMENT, "time", "moment")
        return SymbolicResult(
            either([(outcome["date"], day.value)], moment.value), all_of(day.fails, moment.fails)
        )
    if wanted.kind == "text" and isinstance(value, Unknown):
        return SymbolicResult(value.as_text(), value.is_a("list", "record"))
    if wanted.kind == "list":
        return _as_list(value, wanted, convert)
    is_record = wanted.kind == "record" and isinstance(value, Unknown) and value.type.kind == "record"
    return SymbolicResult(value) if is_record or wanted == ANY else _unknown(value, wanted)


def _read(value: Value, wanted: Type, scale: Scale, success: str) -> SymbolicResult:
    reading, settings = value.reading(scale), value.settings
    null = not_(reading.outcome[success])
    term = reading.day if wanted.kind == "date" else reading.value
    result = Unknown(wanted, settings, [value], reader(wanted, settings), "as", null, term)
    return SymbolicResult(result, all_of(null, not_(reading.outcome["blank"])))


def _unknown(value: Value, wanted: Type) -> SymbolicResult:
    result, fails = unmodelled(wanted, value.settings, [value], reader_of(wanted, value.settings), "as")
    blank = value.reading("number").outcome["blank"] if wanted.kind in ("list", "record") else value.null
    result.note(any_of(not_(blank), result.null))
    return SymbolicResult(result, all_of(not_(blank), fails))


def _as_list(value: Value, wanted: Type, convert: Convert) -> SymbolicResult:
    item_type = wanted.item or ANY
    fails: Term = not_(value.is_a("null", "text", "list"))
    unfollowed = value.kinds["text"]  # a list as JSON, in a cell
    # A function is applied to each option of an `Either`, so each must be a list or null on its own.
    is_typed = value.is_a(*[kind for kind in KINDS if kind != "list"]) is False
    followed = value if is_typed else ListOrNull(value)
    if item_type != ANY:
        first, more = value.entries()
        items = [(there, convert(item, item_type)) for there, item in first]
        followed = Items([(there, item.value) for there, item in items], value.settings)
        followed = either([(value.null, Known(None, value.settings))], followed)
        fails = any_of(fails, *[all_of(there, item.fails) for there, item in items])
        unfollowed = any_of(unfollowed, more)
    if unfollowed is False:
        return SymbolicResult(followed, fails)
    whole = _unknown(value, wanted)
    return SymbolicResult(
        either([(unfollowed, whole.value)], followed), any_of(fails, all_of(unfollowed, whole.fails))
    )
