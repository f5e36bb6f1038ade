"""An exact set of keys as columns, which takes a whole batch at a time."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

import polars as pl
from polars import DataFrame, Series

from rulelang.runtime.ports.key_set import KeySet

# Each run is at least this many times as long as the next, so there are few to search.
_GROWTH = 3
_KEYS_AT_ONCE = 1 << 18


def key_column(keys: Iterable[str | None]) -> Series:
    """As bytes, since Polars' text cannot hold half of a surrogate pair."""
    return Series(
        [None if key is None else key.encode(errors="surrogatepass") for key in keys], dtype=pl.Binary
    )


def _hashes(keys: Series) -> Series:
    return keys.hash()


class ColumnKeySet(KeySet):
    """Runs of keys, each sorted by their hashes. A hash only finds a key, which is then compared."""

    def __init__(self, earlier: Iterable[str]) -> None:
        self._runs: list[DataFrame] = []
        each = iter(earlier)
        while keys := list(islice(each, _KEYS_AT_ONCE)):
            self.add(keys)

    def __iter__(self) -> Iterator[str]:
        return (key.decode(errors="surrogatepass") for run in self._runs for key in run["key"])

    def add(self, keys: Sequence[str | None]) -> list[int]:
        return self.repeated(key_column(keys), pl.int_range(len(keys), eager=True)).to_list()

    def known(self, keys: Sequence[str | None]) -> list[int]:
        frame = _sorted(key_column(keys))
        return frame["number"].filter(self._holds(frame)).sort().to_list()

    def repeated(self, keys: Series, positions: Series) -> Series:
        """Add the keys, and give the numbers of those that an earlier position has had. Null is no key."""
        frame = _sorted(keys)
        key, is_known = frame["key"], self._holds(frame)
        # Equal keys stand together, in the order of the input, unless another of the same hash parts them.
        follows = (frame["hash"] == frame["hash"].shift()).fill_null(False)
        own = positions.gather(frame["number"])
        if (follows & (key != key.shift())).any():
            is_first = key.is_first_distinct()
            first = DataFrame({"key": key, "own": own}).select(pl.col("own").min().over("key")).to_series()
        else:
            is_first, first = ~follows, own.set(follows, None).fill_null(strategy="forward")
        self._insert(frame.select("hash", "key").filter(is_first & ~is_known))
        return frame["number"].filter(is_known | (own > first)).sort()

    def _holds(self, frame: DataFrame) -> Series:
        hashes, keys = frame["hash"], frame["key"]
        found = pl.repeat(False, len(frame), eager=True)
        for run in self._runs if len(frame) else ():
            places = run["hash"].search_sorted(hashes, "left").clip(0, len(run) - 1)
            hits = (run["hash"].gather(places) == hashes).arg_true()
            is_same = run["key"].gather(places.gather(hits)) == keys.gather(hits)
            found = found.scatter(hits.filter(is_same), True)
            if len(others := hits.filter(~is_same)):  # two keys with one hash
                alike = run["key"].filter(run["hash"].is_in(hashes.gather(others).implode()))
                found = found.scatter(others.filter(keys.gather(others).is_in(alike.implode())), True)
        return found

    def _insert(self, run: DataFrame) -> None:
        if not len(run):
            return
        while self._runs and len(self._runs[-1]) < _GROWTH * len(run):
            run = self._runs.pop().merge_sorted(run, "hash")
        self._runs.append(run.rechunk())


def _sorted(keys: Series) -> DataFrame:
    """The keys that are not null, by their hashes, each with its number."""
    frame = DataFrame({"key": keys, "hash": _hashes(keys)}).with_row_index("number").drop_nulls("key")
    return frame.sort("hash", maintain_order=True)
