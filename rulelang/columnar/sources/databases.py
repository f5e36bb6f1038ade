"""The rows of a database as columns."""

from abc import abstractmethod
from collections.abc import Container

import polars as pl
from polars import Series

from rulelang.columnar import decimals, timestamps
from rulelang.columnar.python_values import MAGIC_PREFIXES, lines_of, spelled_numbers, vector_from_python
from rulelang.columnar.series import gathered, is_not_null, mask, where
from rulelang.columnar.sources.base import ODD_RECORD, ColumnSource, Unsupported
from rulelang.columnar.vectors import NULL, Values, Vector
from rulelang.formats.base import BadRecord
from rulelang.formats.databases.postgres import types
from rulelang.formats.databases.postgres.batch import CopyBatch
from rulelang.formats.databases.sqlite import SqliteBatch
from rulelang.values.paths import Record

_NOT_TEXT = (*types.NUMBERS, *types.JSON, "bytea", "timestamp")


class _TableSource(ColumnSource):
    """Columns that are read when they are first asked for."""

    def __init__(self) -> None:
        super().__init__()
        self._values: dict[tuple[str, bool], Values] = {}

    def out(self, name: str) -> Values:
        return self._column(name, True)

    def seen(self, name: str) -> Values:
        return self._column(name, False)

    def _column(self, name: str, raw: bool) -> Values:
        if name not in self.names:
            return NULL
        if (name, raw) not in self._values:
            self._values[name, raw], unfit = self._read(self.names.index(name), raw)
            if unfit is not None:
                self.mark_fallback(where(unfit), f"a value of `{name}` that no column holds exactly")
        return self._values[name, raw]

    @abstractmethod
    def _read(self, position: int, raw: bool) -> tuple[Values, Series | None]:
        """As `vector_from_python`."""


class RowSource(_TableSource):
    """A batch of SQLite's rows as columns."""

    def __init__(self, batch: SqliteBatch) -> None:
        super().__init__()
        if not batch.is_valid:
            raise Unsupported("a text is not valid UTF-8")
        self._rows = batch.rows
        self.names, self.size = batch.names, len(batch.rows)

    def _read(self, position: int, raw: bool) -> tuple[Values, Series | None]:
        return vector_from_python([row[position] for row in self._rows], raw=raw)

    def records(self, positions: Series) -> list[Record | BadRecord]:
        return list(SqliteBatch(self.names, [self._rows[at] for at in positions]).records())


class CopySource(_TableSource):
    """A batch of PostgreSQL's rows as columns. Those that are not `used` are split off only on demand."""

    def __init__(self, batch: CopyBatch, used: Container[str]) -> None:
        super().__init__()
        if not batch.names:
            raise Unsupported(ODD_RECORD)
        self._batch, self._used = batch, used
        self._has_escapes = b"\\" in batch.data
        self._is_ascii = batch.data.isascii()
        self._cells: dict[str, Series] = {}
        self._vectors: dict[int, Vector | None] = {}
        self.lines = lines_of(batch.data).rechunk()
        self.names, self.size = batch.names, len(self.lines)

    def cells(self, name: str) -> Series:
        """A column just as `COPY` wrote it, but for its nulls."""
        if name not in self._cells:
            alike = [at for at, each in enumerate(self.names) if (each in self._used) == (name in self._used)]
            self._cells |= zip([self.names[at] for at in alike], self._split(alike), strict=True)
        return self._cells[name]

    def _split(self, positions: list[int]) -> pl.DataFrame:
        data, count = self._batch.data, len(self.names)
        # Polars takes some first bytes for a sign of compression, and skips empty lines at the start.
        needs_lead = data.startswith((*MAGIC_PREFIXES, b"\n"))
        frame = pl.read_csv(
            ("é" + "\t" * (count - 1) + "\n").encode() + data if needs_lead else data,
            columns=positions,
            has_header=False,
            separator="\t",
            quote_char=None,
            null_values=types.NULL,
            empty_string_is_null=False,
            schema={str(number): pl.String for number in range(count)},
        )
        return frame.rechunk().slice(needs_lead)

    def _read(self, position: int, raw: bool) -> tuple[Values, Series | None]:
        cells, type = self.cells(self.names[position]), self._batch.types[position]
        if position not in self._vectors:
            self._vectors[position] = self._vector(cells, type)
        if (vector := self._vectors[position]) is None:
            read = types.cell_reader(type)
            return vector_from_python([each if each is None else read(each) for each in cells], raw=raw)
        is_whole = vector.data.null_count() == cells.null_count()
        return (vector,), None if is_whole else is_not_null(cells) & ~is_not_null(vector.data)

    def _vector(self, cells: Series, type: types.PostgresType) -> Vector | None:
        """Null for a value such as `infinity`. None for a type that has to go through Python's values."""
        if type.base in types.INTEGER_BITS:
            return decimals.counts(cells.cast(pl.Int64))
        if type.base == "numeric" and type.places is not None and 0 <= type.places <= decimals.MAX_PLACES:
            numbers = decimals.from_plain_at(cells, type.places)
            numbers.spelling = mask(cells, is_not_null(numbers.data))
            return numbers
        if type.base in ("numeric", "float4", "float8"):
            return spelled_numbers(cells)
        if type.base == "bool":
            return Vector("boolean", cells == "t")
        if type.base == "date":
            days = cells.str.to_date("%Y-%m-%d", strict=False)
            return timestamps.dates(days.to_physical().cast(pl.Int64))
        if type.base == "timestamptz":
            return timestamps.moments(timestamps.from_iso(cells))
        if type.item or type.base in _NOT_TEXT:
            return None
        if self._has_escapes:
            cells = cells.str.replace_many(list(types.ESCAPES.values()), list(types.ESCAPES))
        text = cells.str.strip_chars_end(" ") if type.base == "bpchar" else cells
        return Vector("text", text, is_ascii=self._is_ascii)

    def records(self, positions: Series) -> list[Record | BadRecord]:
        return list(self._batch.records_of(gathered(self.lines, positions)))
