"""JSON Lines of any shape as columns. Only the fields that are used become columns."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from itertools import chain, count, repeat
from operator import contains
from typing import Any

from msgspec import DecodeError
from polars import Series

from rulelang import limits
from rulelang.columnar.json_texts import DECODER
from rulelang.columnar.python_values import ENCODER, lines_of, vector_from_python
from rulelang.columnar.series import INDEX, is_not_null, where
from rulelang.columnar.sources.base import ODD_RECORD, ColumnSource, Unsupported
from rulelang.columnar.vectors import NULL, Values
from rulelang.formats.base import ERROR_FIELDS, BadRecord
from rulelang.formats.json.jsonl import record_of
from rulelang.interpreter.binder import without_error_fields
from rulelang.values.paths import Record

# So few decoded records stay in the processor's cache while they are taken apart, which halves the time.
_LINES_AT_ONCE = 400
# More than a batch can hold, so only columns that are nearly empty come to this.
MAX_CELLS = 1_000_000

_decode = DECODER.decode
_has_minus_zero = re.compile(rb"-0[\s,\]}]").search


def _read_line(line: str) -> Record | BadRecord:
    record = record_of(line)
    return record if isinstance(record, BadRecord) else without_error_fields(record)


def fields_of(line: str) -> Record:
    """What the interpreter will find in a line."""
    record = _read_line(line)
    return {} if isinstance(record, BadRecord) else record


def _decoded(line: bytes) -> Any:
    try:
        return _decode(line) if line.count(b"[") + line.count(b"{") <= limits.NESTING else None
    except DecodeError:
        return None


def _is_odd(text: bytes) -> bool:
    """`-0` would lose its sign, and a quote written as an escape would upset the count of quotes."""
    return bool(_has_minus_zero(text)) or b"\\u0022" in text


def _decode_all(lines: list[bytes]) -> list[Any]:
    """None stands for a line that is no JSON, or may be nested too deeply."""
    if max(map(len, lines)) <= 2 * limits.NESTING:
        try:
            return list(map(_decode, lines))
        except DecodeError:
            pass
    return list(map(_decoded, lines))


class DecodedJson(ColumnSource):
    """A source that decodes the lines into Python values when it is asked for what only that can tell."""

    is_json = True

    def __init__(self, data: bytes) -> None:
        super().__init__()
        self._data = data
        self._fields: dict[str, list[Any]] = {}
        self._values: dict[str, Values] = {}
        self._odd: list[int] = []

    @cached_property
    def _lines(self) -> list[bytes]:
        return list(filter(bytes.strip, self._data.splitlines()))

    def records(self, positions: Series) -> list[Record | BadRecord]:
        return [_read_line(self._lines[at].decode()) for at in positions.to_list()]

    @cached_property
    def _decoded_again(self) -> list[Record]:
        """Every record. An odd one falls back, so the first that is not stands in for it."""
        records = _decode_all(self._lines) if self._lines else []
        for at in self._odd:
            records[at] = None
        stand_in: Record = next(filter(None, records), {})
        return [stand_in if record is None else record for record in records] if self._odd else records

    def nested_records(self) -> Iterable[Record]:
        return chain(self._decoded_again, (fields_of(self._lines[at].decode()) for at in self._odd))

    def _read(self, name: str) -> Values:
        values = self._fields.get(name) or [record.get(name) for record in self._decoded_again]
        return vector_from_python(values, decoded=True, raw=True)[0]

    def out(self, name: str) -> Values:
        if name not in self._values:
            if len(self._values) * self.size > MAX_CELLS:
                raise Unsupported("the records have too many different fields")
            self._values[name] = self._read(name)
        return self._values[name]

    def seen(self, name: str) -> Values:
        values = self.out(name)
        if values[-1].kind != "other":
            return values
        self.mark_fallback(where(is_not_null(values[-1].data)), f"a number in `{name}` with too many digits")
        return values[:-1] or NULL

    @cached_property
    def _orders(self) -> tuple[list[tuple[str, ...]], Series | None]:
        numbers: dict[tuple[str, ...], int] = defaultdict(count().__next__)
        each = list(map(numbers.__getitem__, map(tuple, self._decoded_again)))
        return list(numbers), Series(each, dtype=INDEX) if len(numbers) > 1 else None

    def key_orders(self) -> tuple[list[tuple[str, ...]], Series | None]:
        return self._orders


class AnyJson(DecodedJson):
    """A source that decodes each line at once.

    `used` are the fields that will surely be asked for. Any other costs a second decoding.
    """

    def __init__(self, data: bytes, used: Iterable[str]) -> None:
        super().__init__(data)
        self._fields = {name: [] for name in used}
        self._compact: list[bytes] = []
        self.size = len(self._lines)
        names: dict[str, None] = {}
        for start in range(0, self.size, _LINES_AT_ONCE):
            records = self._decode_from(start)
            if not names.keys() >= set().union(*records):
                names |= dict.fromkeys(chain.from_iterable(records))
            for name, values in self._fields.items():
                values += [record.get(name) for record in records]
        self.names = list(names)
        self.mark_fallback(Series(self._odd, dtype=INDEX), ODD_RECORD)

    def _decode_from(self, start: int) -> list[Record]:
        """Some records. In place of an odd one stand only the keys that the interpreter will find in it."""
        lines = self._lines[start : start + _LINES_AT_ONCE]
        records, text = _decode_all(lines), b"\n".join([*lines, b""])
        self._compact.append(compact := ENCODER.encode_lines(records))
        # A key that stands twice shows as two quotes fewer.
        is_changed = compact != text and (compact.count(b'"') != text.count(b'"') or _is_odd(text))
        are_records = set(map(type, records)) == {dict}
        if is_changed or not are_records or any(map(contains, records, repeat(ERROR_FIELDS[0]))):
            for at, (record, line, same) in enumerate(zip(records, lines, compact.splitlines(), strict=True)):
                is_whole = type(record) is dict and line.count(b'"') == same.count(b'"') and not _is_odd(line)
                if not is_whole or ERROR_FIELDS[0] in record:
                    self._odd.append(start + at)
                    records[at] = dict.fromkeys(fields_of(line.decode()))
        return records

    @cached_property
    def compact_lines(self) -> Series:
        return lines_of(b"".join(self._compact))
