"""The base of the JSON Lines sources."""

from rulelang.columnar.sources.base import ColumnSource
from rulelang.formats.base import BadRecord
from rulelang.formats.json.jsonl import record_of
from rulelang.runtime.binding import without_error_fields
from rulelang.values.paths import Record

# With a greater share of lines that do not fit, a source that decodes every line is quicker.
MAX_ODD = 0.03
# Finds a text that may hold a list or a record as JSON.
JSON_IN_TEXT = r'": ?"(?:\s|\\[nrt])*[{\[]'


class NotRegular(Exception):
    """Raised when a batch needs a more general source."""


def read_line(line: str) -> Record | BadRecord:
    record = record_of(line)
    return record if isinstance(record, BadRecord) else without_error_fields(record)


def fields_of(line: str) -> Record:
    """What the interpreter will find in a line."""
    record = read_line(line)
    return {} if isinstance(record, BadRecord) else record


class JsonLinesSource(ColumnSource):
    """A batch of JSON Lines as columns."""

    is_json = True
