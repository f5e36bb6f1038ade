"""The counts of a rule table on columns: the rows that held, and the keys that found none."""

from collections.abc import Sequence
from functools import cached_property
from string import ascii_lowercase, ascii_uppercase
from typing import Any

import polars as pl
from polars import Series

from rulelang.columnar.batch_state import BatchState
from rulelang.columnar.kernels.text import comparable
from rulelang.columnar.lookups import ColumnLookup, TextIndex
from rulelang.columnar.rows import Rows
from rulelang.columnar.series import (
    arange,
    broadcast,
    gathered,
    hash_slots,
    is_not_null,
    mask_of,
    slot_holders,
)
from rulelang.columnar.texts import cell_text
from rulelang.columnar.vectors import Values, Vector, take
from rulelang.interpreter.frame import Counters
from rulelang.ir.tables import Table
from rulelang.runtime.table_keys import REMEMBERED
from rulelang.values.near_misses import BLANK, BLANKS


def _rough(texts: Series) -> Series:
    """The same wherever `near_misses.roughly` is."""
    whole = texts.str.join("")[0]  # one search through all shows which steps can be left out
    if any(map(whole.__contains__, BLANKS)):
        texts = texts.str.replace_all(BLANK, "")
    texts = comparable(Vector("text", texts, is_ascii=whole.isascii()), ignoring_case=True)
    if "." in whole:
        texts = texts.str.replace(r"(?:\.0+)+\z", "")
    return texts.str.strip_chars_start("0")


def _bare_cases(texts: Series) -> set[str]:
    """The letter cases that all the texts are in, if `_rough` would change nothing else in them.

    Two such texts in the same case are roughly equal only if they are equal. Most codes are such texts.
    """
    whole = texts.str.join("")[0]
    if not whole.isascii() or any(map(whole.__contains__, f"{BLANKS}.")) or texts.str.starts_with("0").any():
        return set()
    cases = {"lower": ascii_uppercase, "upper": ascii_lowercase}
    return {case for case, others in cases.items() if not any(map(whole.__contains__, others))}


class StrayKeys:
    """Counts the texts that no row names for one key of a table, where they may be near misses."""

    def __init__(self, table: Table, key: int, lookup: ColumnLookup) -> None:
        self._table, self._key, self._lookup = table, key, lookup

    @cached_property
    def _cells(self) -> TextIndex:
        return TextIndex(_rough(self._lookup.texts.data.drop_nulls()))

    @cached_property
    def _cases(self) -> set[str]:
        return _bare_cases(self._lookup.texts.data)

    def count(self, state: BatchState, rows: Rows, values: Values, numbers: Series) -> None:
        for part in values:
            if part.kind == "text" and (unknown := is_not_null(part.data) & ~is_not_null(numbers)).any():
                texts = broadcast(part.data, len(rows)).filter(unknown)
                if self._cases and self._cases & _bare_cases(texts):
                    continue
                is_near = is_not_null(self._cells.positions(_rough(texts)))
                origins = rows.origins.filter(unknown).filter(is_near)
                state.count(
                    origins,
                    "stray_keys",
                    lambda text: (self._table.id, self._key, text),
                    texts.filter(is_near),
                )


def _contenders(keys: pl.DataFrame) -> pl.DataFrame:
    """The rows that can be among the commonest: any that may repeat, and the first in order of the rest.

    Grouping takes ten times as long as finding the rows that share a hash.
    """
    size, positions = 8 << len(keys).bit_length(), arange(0, len(keys))
    slots = hash_slots(keys.hash_rows(), size)
    is_out = gathered(slot_holders(slots, positions, size), slots) != positions
    may_repeat = gathered(mask_of(slots.filter(is_out), size), slots)
    return pl.concat(
        [keys.filter(may_repeat), keys.filter(~may_repeat).bottom_k(REMEMBERED, by=keys.columns)]
    )


def count_missed(
    state: BatchState, table: Table, rows: Rows, keys: Sequence[Values], untaken: Series
) -> None:
    """Count the keys for which no row held. Of a whole batch, only the commonest can reach the summary."""
    texts = [cell_text(take(key, untaken), None).fill_null("") for key in keys[: len(table.key_columns)]]
    frame = pl.DataFrame({str(at): broadcast(each, len(untaken)) for at, each in enumerate(texts)})
    is_whole = state.is_whole  # `add` must not hold the state: a cycle would keep the batch in memory

    def add(counters: Counters, counted: Series | None) -> None:
        missed = frame if counted is None else frame.filter(counted)
        others = [keys for id, keys in counters.missed_keys if id == table.id]
        if is_whole and not others and len(missed) > 8 * REMEMBERED:
            missed = _contenders(missed)
        counts = missed.group_by(frame.columns).len()
        rows: Any = counts.iter_rows()
        if is_whole and len(counts) > REMEMBERED:
            known = pl.DataFrame(others, dict.fromkeys(frame.columns, pl.String), orient="row")
            first = counts.top_k(
                REMEMBERED, by=["len", *frame.columns], reverse=[False, *[True] * len(texts)]
            )
            rows = {
                *first.iter_rows(),
                *(counts.join(known, frame.columns, "semi").iter_rows() if others else ()),
            }
        for *found, count in rows:
            counters.missed_keys[table.id, tuple(found)] += count

    state.count_by(gathered(rows.origins, untaken), add)
