"""Where the records of a batch came from."""

from bisect import bisect_right
from functools import cached_property
from itertools import accumulate

from rulelang.formats.base import Batch


class Places:
    """The input and the row of each record of a batch, which may hold several small files.

    `rows_before` are those of the input `file` in earlier batches.
    """

    def __init__(self, batch: Batch, file: str, rows_before: int = 0) -> None:
        self.files = [bound.name for bound, _ in batch.parts] or [file]
        self.rows_before = 0 if batch.parts else rows_before
        self._parts = batch.parts
        self._sheet_rows = batch.sheet_rows

    @cached_property
    def starts(self) -> list[int]:
        """For each input, the position of its first record in the batch."""
        return [0, *accumulate(part.count() for _, part in self._parts[:-1])]

    def of(self, position: int) -> tuple[str, int]:
        """A record's input, and its number there, from 1."""
        at = bisect_right(self.starts, position) - 1
        return self.files[at], position - self.starts[at] + 1 + self.rows_before

    def shown(self, position: int) -> str:
        """As a message names it."""
        file, row = self.of(position)
        return f"record {row:,} of {file}{self.in_sheet(position)}"

    def in_sheet(self, position: int) -> str:
        return f" (row {self._sheet_rows[position]:,} of the sheet)" if self._sheet_rows else ""
