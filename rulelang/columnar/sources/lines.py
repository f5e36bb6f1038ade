"""Lines of text as a column."""

import polars as pl
from polars import Series

from rulelang.columnar.python_values import lines_of
from rulelang.columnar.sources.base import ColumnSource
from rulelang.columnar.vectors import NULL, Values, Vector
from rulelang.formats.text.lines import LineBatch, MultilineBatch
from rulelang.values.paths import Record


class LineSource(ColumnSource):
    """A batch of text lines as one column."""

    def __init__(self, batch: LineBatch | MultilineBatch) -> None:
        super().__init__()
        if isinstance(batch, MultilineBatch):
            self._lines, is_ascii = Series(batch.texts, dtype=pl.String), False
        else:
            lines = lines_of(batch.data.replace(b"\r", b"\n") if b"\r" in batch.data else batch.data)
            self._lines, is_ascii = lines.filter(lines.str.contains(r"[^ \t\x0b\x0c]")), batch.data.isascii()
        self._values = (Vector("text", self._lines, is_ascii=is_ascii),)
        self.names, self.size = [batch.name], len(self._lines)

    def out(self, name: str) -> Values:
        return self._values if name in self.names else NULL

    def records(self, positions: Series) -> list[Record]:
        return [{self.names[0]: line} for line in self._lines.gather(positions).to_list()]
