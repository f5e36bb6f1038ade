"""The interface of a column source."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence

from polars import Series

from rulelang.columnar.decimals import short_numbers
from rulelang.columnar.series import empty_as_null
from rulelang.columnar.vectors import Values, Vector
from rulelang.formats.base import BadRecord
from rulelang.values.paths import Record

ODD_RECORD = "rows that the fast reader does not take"


class Unsupported(Exception):
    """Raised when the whole batch must fall back to the interpreter. The message says why."""


class ColumnSource(ABC):
    """One input batch as columns, each read when it is first asked for."""

    size: int
    names: Sequence[str]  # of all fields, in the order in which they first stand
    headings: Mapping[str, str] = {}  # by name: the records' own key, where that differs
    spellings: Mapping[str, str] = {}  # likewise, a key or a heading that `fields matching` sees
    has_cells = False
    is_json = False

    def __init__(self) -> None:
        self.fallbacks: list[tuple[Series, str]] = []  # positions, and why

    def mark_fallback(self, positions: Series, cause: str) -> None:
        self.fallbacks.append((positions, cause))

    @abstractmethod
    def out(self, name: str) -> Values:
        """A field as it came."""

    def seen(self, name: str) -> Values:
        """A field as rules see it."""
        return self.out(name)

    @abstractmethod
    def records(self, positions: Series) -> Sequence[Record | BadRecord]:
        """These records as the interpreter takes them."""

    def key_orders(self) -> tuple[list[tuple[str, ...]], Series | None]:
        """Each order of fields that a record has; and, if there are several, the number of each record's."""
        return [tuple(self.names)], None

    def unpadded(self, values: Values) -> Values:
        """The values without the spaces around them, if they are cells."""
        return tuple([_unpadded(part) if self.has_cells and part.kind == "text" else part for part in values])

    @property
    def compact_lines(self) -> Series | None:
        """Each record as JSON would have it if no rule touched it, where that is at hand."""
        return None

    def nested_records(self) -> Iterable[Record]:
        """Of JSON: at least the records that hold another, in no order."""
        return ()


def _unpadded(cells: Vector) -> Vector:
    numbers = short_numbers(cells)  # which rules would ask for anyway
    if numbers and numbers.data.null_count() == cells.data.null_count():
        return cells
    text = cells.data.str.strip_chars()
    return Vector("text", empty_as_null(text), own=cells.own, is_ascii=cells.is_ascii, lacks=cells.lacks)
