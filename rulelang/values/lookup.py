"""A hash index of constants, which finds in constant time those that a value is `==` to."""

from collections.abc import Callable, Hashable, Iterable
from datetime import date, datetime
from decimal import Decimal
from typing import Any

from rulelang.values.compare import Fold
from rulelang.values.convert import as_boolean, as_number, as_time
from rulelang.values.errors import EvalError, NotConvertible
from rulelang.values.settings import Settings
from rulelang.values.text import nfc
from rulelang.values.types import NAMED, NULL, Type

_READERS: dict[str, Callable[[Any, Settings], Any]] = {
    "number": as_number,
    "boolean": as_boolean,
    "moment": as_time,
    "date": as_time,
}


class LookupUndecided(Exception):
    """A lookup that the index cannot answer: some `==` might fail, so each constant is tried in order."""


def kind_of(value: Any) -> str:
    """The name of a runtime value's type."""
    if isinstance(value, str):
        return "text"
    if isinstance(value, Decimal):
        return "number"
    if isinstance(value, date):
        return "moment" if isinstance(value, datetime) else "date"
    return {bool: "boolean", list: "list", dict: "record", type(None): "null"}.get(type(value), "regex")


def type_of(value: Any) -> Type:
    return NAMED.get(kind_of(value), NULL)


class ConstantIndex:
    """An index of distinct constants. It agrees with `compare.equal`, or raises LookupUndecided."""

    def __init__(self, constants: Iterable[Any], settings: Settings, fold: Fold = nfc) -> None:
        self._settings = settings
        self._fold = fold
        self._by_kind: dict[str, dict[Hashable, list[int]]] = {}
        self._texts: list[tuple[int, str]] = []
        self._texts_read_as: dict[str, dict[Hashable, list[int]] | None] = {}
        for position, constant in enumerate(constants):
            kind = kind_of(constant)
            if kind == "text":
                self._texts.append((position, constant))
            key = fold(constant) if kind == "text" else constant
            self._by_kind.setdefault(kind, {}).setdefault(key, []).append(position)

    def positions(self, value: Any) -> list[int]:
        """The positions of the constants that equal the value, in no order."""
        kind = "text" if type(value) is str else kind_of(value)
        if kind in ("list", "record"):
            return []
        found: list[int] = []
        for constant_kind, constants in self._by_kind.items():
            if constant_kind == kind:
                found += constants.get(self._fold(value) if kind == "text" else value, ())
            elif "null" in (kind, constant_kind):
                continue
            elif kind == "text":
                found += constants.get(self._read(value, constant_kind), ())
            elif constant_kind == "text":
                found += self._texts_as(kind).get(value, ())
            elif "moment" in (kind, constant_kind):
                raise LookupUndecided
        return found

    def _read(self, text: str, kind: str) -> Any:
        try:
            value = _READERS[kind](text, self._settings)
        except NotConvertible:
            return None
        except EvalError:
            raise LookupUndecided from None
        if value is not None and kind_of(value) != kind:  # a date against a moment
            raise LookupUndecided
        return value

    def _texts_as(self, kind: str) -> dict[Hashable, list[int]]:
        if kind not in self._texts_read_as:
            read: dict[Hashable, list[int]] = {}
            try:
                for position, text in self._texts:
                    read.setdefault(self._read(text, kind), []).append(position)
                self._texts_read_as[kind] = read
            except LookupUndecided:
                self._texts_read_as[kind] = None
        texts = self._texts_read_as[kind]
        if texts is None:
            raise LookupUndecided
        return texts
