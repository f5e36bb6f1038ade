"""Hash lookup of a column among many constants, with the meaning of `==`."""

from collections.abc import Sequence
from contextlib import suppress
from decimal import Decimal
from functools import cached_property
from typing import Any

import polars as pl
from polars import Series

from rulelang.columnar.kernels.text import comparable
from rulelang.columnar.map_distinct import map_distinct
from rulelang.columnar.python_values import text_vector
from rulelang.columnar.reading import read_as
from rulelang.columnar.series import (
    FALSE,
    INDEX,
    arange,
    broadcast,
    fill_null,
    gathered,
    hash_slots,
    is_not_null,
    mask,
    mask_of,
    null_of,
    scatter,
    slot_holders,
    true,
    where,
)
from rulelang.columnar.vectors import LARGEST, NULL, Values, Vector, not_null
from rulelang.values.columns import Texts, types_in
from rulelang.values.convert import as_number
from rulelang.values.errors import EvalError
from rulelang.values.lookup import ConstantIndex, LookupUndecided, kind_of
from rulelang.values.settings import Settings
from rulelang.values.text import casefold, nfc

# In place of a constant's position: the value equals more than one.
SEVERAL = 2**32 - 1


# A small table has room to spare, so that its texts seldom share a slot.
_LEAST_SLOT_BITS = 16


class TextIndex:
    """Finds the position of each text among many. Of equal ones, it finds any.

    It is a hash table that is kept, where a join would build one for each batch. A slot holds the position of
    one text. The texts that found theirs taken are in a further index, with another hash function.
    """

    def __init__(self, texts: Series, seed: int = 0) -> None:
        self._texts, self._seed = texts.rechunk(), seed
        self._size = 1 << max(len(texts).bit_length() + 1, _LEAST_SLOT_BITS)
        slots, positions = self._slots_of(self._texts), arange(0, len(texts))
        if texts.null_count():
            slots, positions = slots.filter(is_not_null(texts)), where(is_not_null(texts))
        self._holders = slot_holders(slots, positions, self._size)
        holders = gathered(self._holders, slots)
        is_out = holders != positions
        others = positions.filter(is_out)
        is_repeat = gathered(self._texts, others) == gathered(self._texts, holders.filter(is_out))
        self._others = others.filter(~is_repeat)
        self._further = (
            TextIndex(gathered(self._texts, self._others), seed + 1) if len(self._others) else None
        )
        self._is_shared = mask_of(slots.filter(is_out), self._size)
        self.has_repeats: bool = is_repeat.any() or bool(self._further and self._further.has_repeats)

    def _slots_of(self, texts: Series) -> Series:
        return hash_slots(texts.hash(self._seed), self._size)

    def positions(self, texts: Series) -> Series:
        if len(self._texts) == self._texts.null_count():
            return broadcast(null_of(INDEX), len(texts))
        slots = self._slots_of(texts)
        holders = gathered(self._holders, slots)
        is_found = true(gathered(self._texts, holders) == texts)
        found = mask(holders, is_found)
        if self._further and len(rest := where(gathered(self._is_shared, slots) & ~is_found)):
            further = gathered(self._others, self._further.positions(gathered(texts, rest)))
            return fill_null(found, scatter(rest, further, len(texts)))
        return found


class ColumnLookup:
    """Finds which constant each value equals, at a cost that does not grow with their number."""

    def __init__(self, constants: Sequence[Any], settings: Settings, ignoring_case: bool = False) -> None:
        self._constants = constants
        self._settings = settings
        self._ignoring_case = ignoring_case
        self._fold = casefold if ignoring_case else nfc
        types = types_in(constants)
        self._kinds = (
            {"text"} if types == {str} else set(map(kind_of, constants[:1] if len(types) == 1 else constants))
        )
        self._has_null = "null" in self._kinds
        self._kinds -= {"null"}
        self._tables: dict[int | None, tuple[Series, Series] | None] = {}

    @cached_property
    def _lookup(self) -> ConstantIndex:
        return ConstantIndex(self._constants, self._settings, self._fold)

    @cached_property
    def texts(self) -> Vector:
        """The constants that are text. Any other is null."""
        if isinstance(constants := self._constants, Texts):
            return text_vector(constants)
        return Vector(
            "text", Series([each if isinstance(each, str) else None for each in constants], dtype=pl.String)
        )

    @cached_property
    def _text_index(self) -> TextIndex | None:
        """Where all the constants are text, and no two are equal."""
        if self._kinds != {"text"}:
            return None
        index = TextIndex(comparable(self.texts, self._ignoring_case))
        return None if index.has_repeats else index

    def positions(self, values: Values, wanted: Series) -> tuple[Series, Series]:
        """For each value its constant's position, SEVERAL or null; and where only `==` itself can tell."""
        size = len(wanted)
        found, unanswered = broadcast(null_of(INDEX), size), FALSE
        for part in values:
            if part.kind == "text" and self._text_index:
                own = self._text_index.positions(comparable(part, self._ignoring_case))
                found = fill_null(broadcast(own, size), found)
                continue
            keys, table = self._keys(part)
            if keys is None or table is None:
                unanswered = unanswered | is_not_null(part.data)
                continue
            unanswered = unanswered | (is_not_null(part.data) & ~is_not_null(keys))
            if len(table[0]):
                found = fill_null(
                    broadcast(keys.replace_strict(*table, default=None, return_dtype=INDEX), size), found
                )
        if self._has_null:
            unanswered = unanswered | ~not_null(values)
        rest, failed = map_distinct(self._position, [values], unanswered & wanted)
        return found if rest is NULL else fill_null(found, broadcast(rest[0].data.cast(INDEX), size)), true(
            failed
        )

    def _position(self, value: Any) -> int | None:
        try:
            positions = self._lookup.positions(value)
        except LookupUndecided:
            raise EvalError("") from None
        return SEVERAL if len(positions) > 1 else positions[0] if positions else None

    def _keys(self, part: Vector) -> tuple[Series | None, tuple[Series, Series] | None]:
        if part.kind == "text" and self._kinds <= {"text"}:
            return comparable(part, self._ignoring_case), self._table(None)
        if part.kind == "number" or (part.kind == "text" and self._kinds == {"number"}):
            numbers = read_as(part, "number", self._settings)
            assert numbers is not None
            return numbers.data, self._table(numbers.scale)
        return None, None

    def _table(self, scale: int | None) -> tuple[Series, Series] | None:
        """Every text, or every number of that scale, that equals a constant; and that one's position."""
        if scale not in self._tables:
            try:
                probes = self._texts() if scale is None else self._numbers(scale)
                positions = Series([self._position(probe) for probe in probes.values()], dtype=INDEX)
                self._tables[scale] = (
                    Series(list(probes), dtype=pl.String if scale is None else pl.Int128),
                    positions,
                )
            except EvalError:
                self._tables[scale] = None
        return self._tables[scale]

    def _texts(self) -> dict[Any, Any]:
        return {str(self._fold(constant)): constant for constant in self._constants if constant is not None}

    def _numbers(self, scale: int) -> dict[Any, Any]:
        probes = {0: Decimal(0)}  # which also shows whether any number can be looked up at all
        for constant in self._constants:
            with suppress(EvalError):
                if (number := as_number(constant, self._settings)) is not None:
                    top, bottom = number.as_integer_ratio()
                    units, rest = divmod(top * 10**scale, bottom)
                    if not rest and abs(units) <= LARGEST:
                        probes[units] = number
        return probes
