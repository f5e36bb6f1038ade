"""A memo on columns, for a Python function that is asked much the same in each batch."""

from collections.abc import Callable
from threading import Lock

import polars as pl
from polars import Series

from rulelang.columnar.series import compacted, concat, distinct_rows, gathered

_MOST_REMEMBERED = 50_000


class Memo:
    """Calls a function once for each distinct row of arguments. A null first argument gives null."""

    def __init__(self, function: Callable[..., int | None]) -> None:
        self._function = function
        self._arguments: list[Series] = []
        self._results = Series(dtype=pl.Int64)
        self._lock = Lock()  # another batch may be about to ask the same

    def __call__(self, *columns: Series) -> Series:
        firsts, numbers = distinct_rows(columns)
        with self._lock:
            return gathered(self._of_distinct([gathered(column, firsts) for column in columns]), numbers)

    def _of_distinct(self, columns: list[Series]) -> Series:
        count = len(self._results) if len(self._results) <= _MOST_REMEMBERED else 0
        both = [concat(pair) for pair in zip(self._arguments, columns, strict=True)] if count else columns
        firsts, numbers = distinct_rows(both)
        if len(firsts) > count:
            new = [compacted(gathered(column, firsts[count:])) for column in both]
            rows = zip(*map(Series.to_list, new), strict=True)
            results = [None if row[0] is None else self._function(*row) for row in rows]
            self._arguments = (
                [concat(pair) for pair in zip(self._arguments, new, strict=True)] if count else new
            )
            self._results = concat([self._results.head(count), Series(results, dtype=pl.Int64)])
        return gathered(self._results, numbers[count:])
