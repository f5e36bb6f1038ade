"""An exact set of keys as columns, which takes a whole batch at a time."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

import polars as pl
from polars import Series

from rulelang.columnar.series import (
    INDEX,
    arange,
    compacted,
    concat,
    gathered,
    hash_slots,
    is_not_null,
    scalar,
    scatter,
    where,
)
from rulelang.runtime.ports.key_set import KeySet

# Each run is at least this many times as long as the next, so there are few to search.
_GROWTH = 3
_KEYS_AT_ONCE = 1 << 18
_MOST_SLOTS = 1 << 31
_FREE = scalar(2**32 - 1, INDEX)


def key_column(keys: Iterable[str | None]) -> Series:
    """As bytes, since Polars' text cannot hold half of a surrogate pair."""
    return Series(
        [None if key is None else key.encode(errors="surrogatepass") for key in keys], dtype=pl.Binary
    )


def _hashes(keys: Series) -> Series:
    return keys.hash()


class ColumnKeySet(KeySet):
    """A hash table with double hashing, at most half full. A slot holds the number of a key.

    The keys are kept in a few runs, as one column would be copied whenever it grew.
    """

    def __init__(self, earlier: Iterable[str]) -> None:
        self._runs: list[Series] = []
        self._table = _FREE.new_from_index(0, 2)
        each = iter(earlier)
        while keys := list(islice(each, _KEYS_AT_ONCE)):
            self.add(keys)

    def __len__(self) -> int:
        return sum(map(len, self._runs))

    def __iter__(self) -> Iterator[str]:
        return (key.decode(errors="surrogatepass") for run in self._runs for key in run)

    def add(self, keys: Sequence[str | None]) -> list[int]:
        return self.repeated(key_column(keys), arange(0, len(keys))).to_list()

    def known(self, keys: Sequence[str | None]) -> list[int]:
        given = where(is_not_null(column := key_column(keys)))
        slots = self._slots(gathered(column, given), None)
        return given.filter(gathered(self._table, slots) != _FREE).to_list()

    def repeated(self, keys: Series, positions: Series) -> Series:
        """Add the keys, and give the numbers of those that an earlier position has had. Null is no key."""
        given, count = where(is_not_null(keys)), len(self)
        numbers, is_new = self.numbered(keys.drop_nulls().rechunk())
        if not is_new.any():
            return given
        positions = gathered(positions, given)
        first = gathered(positions.filter(is_new), numbers.clip(count) - count)
        return given.filter((numbers < count) | (first < positions))

    def numbered(self, keys: Series) -> tuple[Series, Series]:
        """Add keys, none null. Gives each one's number in the order of all, and where one is new."""
        self._make_room(len(self) + len(keys))
        numbers = arange(0, len(keys)) + len(self)
        self._runs.append(keys)
        slots = self._slots(keys, numbers)
        is_new = gathered(self._table, slots) == numbers
        # The repeats are not kept, so the new keys get other numbers.
        if len(run := compacted(self._runs.pop().filter(is_new))):
            self._table.scatter(slots.filter(is_new), numbers.head(len(run)))
            while self._runs and len(self._runs[-1]) < _GROWTH * len(run):
                run = concat([self._runs.pop(), run])
            self._runs.append(run)
        return gathered(self._table, slots), is_new

    def _make_room(self, count: int) -> None:
        if len(self._table) < min(2 * count, _MOST_SLOTS):
            self._table, start = _FREE.new_from_index(0, min(4 << count.bit_length(), _MOST_SLOTS)), 0
            for part in [
                run.slice(at, _KEYS_AT_ONCE) for run in self._runs for at in range(0, len(run), _KEYS_AT_ONCE)
            ]:
                self._slots(part, arange(0, len(part)) + start, are_distinct=True)
                start += len(part)

    def _slots(self, keys: Series, numbers: Series | None, are_distinct: bool = False) -> Series:
        """For each key, the slot that holds it or else a free one. With `numbers`, it takes the free one."""
        hashes, size = _hashes(keys), len(self._table)
        slots, steps = hash_slots(hashes, size), hash_slots(hashes // 2**32, size) | scalar(1, INDEX)
        left, found, places = arange(0, len(keys)), [arange(0, 0)], [arange(0, 0)]
        while len(left):
            holders = gathered(self._table, slots)
            is_there = holders == _FREE
            if numbers is not None and is_there.any():
                # Equal keys move in step. Of those that ask for one slot, the last to be written stays.
                self._table.scatter(
                    slots.filter(is_there).reverse(), gathered(numbers, left.filter(is_there)).reverse()
                )
                holders = gathered(self._table, slots)
                is_there = holders == gathered(numbers, left)
            if not are_distinct:
                self._compare(is_there, holders, gathered(keys, left))
            found.append(left.filter(is_there))
            places.append(slots.filter(is_there))
            left, slots, steps = (each.filter(~is_there) for each in (left, slots, steps))
            slots = hash_slots(slots + steps, size)
        return scatter(concat(found), concat(places), len(keys))

    def _compare(self, is_there: Series, holders: Series, keys: Series) -> None:
        """Mark too the keys that are equal to those of these numbers."""
        start, is_open = 0, ~is_there
        for run in self._runs:
            if len(own := where(is_open & (holders >= start) & (holders < start + len(run)))):
                is_there.scatter(own, gathered(run, gathered(holders, own) - start) == gathered(keys, own))
            start += len(run)
