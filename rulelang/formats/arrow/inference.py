"""Inference of a column's Arrow type from its values, where the rules and the input do not settle it."""

from decimal import Decimal
from typing import Any

import pyarrow as pa

from rulelang.formats.arrow.types import PRECISION, arrow_type
from rulelang.values.convert import from_python
from rulelang.values.errors import EvalError
from rulelang.values.lookup import kind_of
from rulelang.values.numbers import places_of
from rulelang.values.types import ANY, NAMED, Type

_WIDEST_PRECISION = 76
_MOST_FIELDS = 1_000
_DEEPEST = 30
_INT64 = 2**63


class ArrowTypeInference:
    """Infers the Arrow type of one column, or of one place inside it, from the values that are added."""

    def __init__(self, depth: int = 0) -> None:
        self._depth = depth
        self._kinds: set[str] = set()
        self._digits = self._places = 0
        self._fits_int64 = True
        self._inner: dict[str | None, ArrowTypeInference] = {}  # a record's fields; None for a list's items
        self._falls_to_text = False

    def add(self, value: Any) -> None:
        try:
            value = from_python(value)
        except EvalError:
            self._kinds |= {"number", "text"}
            return
        if value is None:
            return
        self._kinds.add(kind_of(value))
        if isinstance(value, Decimal):
            self._digits = max(self._digits, value.adjusted() + 1 if value else 0)
            self._places = max(self._places, places_of(value))
            self._fits_int64 &= -_INT64 <= value < _INT64
        elif isinstance(value, list | dict):
            odd_names = isinstance(value, dict) and not all(str(key).isprintable() for key in value)
            if self._depth > _DEEPEST or len(self._inner) > _MOST_FIELDS or odd_names:
                self._kinds.add("text")
                return
            for key, item in value.items() if isinstance(value, dict) else ((None, item) for item in value):
                self._at(key).add(item)

    def _at(self, key: str | None) -> "ArrowTypeInference":
        return self._inner.get(key) or self._inner.setdefault(key, ArrowTypeInference(self._depth + 1))

    def arrow_type(self, static: Type, is_integer: bool = False) -> Any:
        """A type that holds every value. Text, in which lists and records are JSON, always does."""
        if is_integer and self._fits_int64:
            return pa.int64()
        if not self._kinds:
            return arrow_type(static) or pa.string()
        found = self._of_one_kind(min(self._kinds), static) if len(self._kinds) == 1 else None
        self._falls_to_text = found is None
        return found or pa.string()

    def text_paths(self) -> list[tuple[str, ...]]:
        """The places inside the column that `arrow_type` made text, as it found no other type."""
        if self._falls_to_text:
            return [()]
        steps = {name: () if name is None else (str(name),) for name in self._inner}
        return [(*steps[name], *path) for name, inner in self._inner.items() for path in inner.text_paths()]

    def _of_one_kind(self, kind: str, static: Type) -> Any:
        if kind == "list":
            return pa.list_(self._at(None).arrow_type(static.item or ANY))
        if kind == "record":
            known = dict(static.fields)
            fields = [
                (str(name), inner.arrow_type(known.get(str(name), ANY)))
                for name, inner in self._inner.items()
            ]
            return pa.struct(fields) if fields else None
        if kind != "number":
            return arrow_type(NAMED[kind])
        if static.kind != "number" and static.scale is None and not self._places and self._fits_int64:
            return pa.int64()
        usual = arrow_type(static).scale if static.kind == "number" else static.scale or 0
        for places in (max(usual, self._places), self._places):
            if self._digits + places <= PRECISION:
                return pa.decimal128(PRECISION, places)
        fits = self._digits + self._places <= _WIDEST_PRECISION
        return pa.decimal256(_WIDEST_PRECISION, self._places) if fits else None
