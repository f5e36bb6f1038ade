"""Where the records of a batch came from."""

from bisect import bisect_right

from msgspec import Struct


class Places(Struct, frozen=True):
    """The input and the row of each record of a batch, which may hold several small files."""

    starts: list[int]  # for each input, the position of its first record in the batch
    files: list[str]
    rows_before: int = 0  # of the first input, in earlier batches

    def of(self, position: int) -> tuple[str, int]:
        """A record's input, and its number there, from 1."""
        at = bisect_right(self.starts, position) - 1
        return self.files[at], position - self.starts[at] + 1 + (0 if at else self.rows_before)
