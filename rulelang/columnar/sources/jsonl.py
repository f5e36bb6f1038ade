"""JSON Lines as columns. Each line is decoded once, and only the fields that are used become columns."""

import re
from collections import defaultdict
from functools import cached_property
from itertools import chain, count
from typing import Any

from msgspec import DecodeError, Raw
from msgspec.json import Decoder
from polars import Series

from rulelang import limits
from rulelang.columnar.python_values import ENCODER, from_python, lines_of
from rulelang.columnar.series import INDEX, where
from rulelang.columnar.sources.base import ODD_RECORD, Source
from rulelang.columnar.vectors import Values
from rulelang.dataflow.feed import ERROR_FIELDS, without_error_fields
from rulelang.formats.common.base import BadRecord
from rulelang.formats.jsonl import JsonBatch, record_of
from rulelang.values.paths import Record

_decode = Decoder(float_hook=Raw).decode
# `-0` would lose its sign, and a quote written as an escape would upset the count of quotes.
_is_odd = re.compile(rb"-0[\s,\]}]|\\u0022").search


def _decoded(line: bytes) -> Any:
    try:
        return _decode(line)
    except DecodeError:
        return None


class JsonSource(Source):
    def __init__(self, batch: JsonBatch) -> None:
        super().__init__()
        self._lines = lines = list(filter(bytes.strip, batch.data.splitlines()))
        self.size = len(lines)
        if max(map(len, lines), default=0) > 2 * limits.NESTING:
            lines = [line if line.count(b"[") + line.count(b"{") <= limits.NESTING else b"" for line in lines]
        try:
            records = list(map(_decode, lines))
        except (DecodeError, RecursionError):
            records = list(map(_decoded, lines))
        odd = (
            set()
            if set(map(type, records)) <= {dict}
            else {at for at, record in enumerate(records) if type(record) is not dict}
        )
        self._compact = ENCODER.encode_lines(records)
        if self._compact != batch.data:
            odd |= self._changed(batch.data, lines)
        names = set().union(*(records if not odd else (r for r in records if type(r) is dict)))
        if ERROR_FIELDS[0] in names:
            odd |= {
                at for at, record in enumerate(records) if type(record) is dict and ERROR_FIELDS[0] in record
            }
        for at in odd:
            records[at] = {}
        self.records_decoded: list[dict[str, Any]] = records
        self.odd = sorted(odd)
        self.names = list(
            records[0]
            if records and records[0].keys() == names
            else dict.fromkeys(chain.from_iterable(records))
        )
        self._values: dict[str, Values] = {}
        self.give_up(Series(self.odd, dtype=INDEX), ODD_RECORD)

    def _changed(self, data: bytes, lines: list[bytes]) -> set[int]:
        """The lines whose meaning decoding changed. A key that stands twice shows as two quotes fewer."""
        changed = set()
        if (b"-0" in data or b"\\u0022" in data) and _is_odd(data):
            changed = {at for at, line in enumerate(lines) if _is_odd(line)}
        if changed or data.count(b'"') != self._compact.count(b'"'):
            pairs = enumerate(zip(lines, self._compact.splitlines(), strict=True))
            changed |= {at for at, (line, compact) in pairs if line.count(b'"') != compact.count(b'"')}
        return changed

    @cached_property
    def compact_lines(self) -> Series:
        """Each record as it would be written if no rule touched it."""
        return lines_of(self._compact)

    def _field(self, name: str) -> list[Any]:
        return [record.get(name) for record in self.records_decoded]

    def seen(self, name: str) -> Values:
        if name not in self._values:
            self._values[name], unfit = from_python(self._field(name), decoded=True)
            if unfit is not None:
                self.give_up(where(unfit), f"a number in `{name}` with too many digits")
        return self._values[name]

    def out(self, name: str) -> Values:
        return self._values.get(name) or from_python(self._field(name), decoded=True, raw=True)[0]

    def records(self, positions: Series) -> list[Record | BadRecord]:
        records = [record_of(self._lines[at].decode()) for at in positions.to_list()]
        return [
            record if isinstance(record, BadRecord) else without_error_fields(record) for record in records
        ]

    @cached_property
    def _orders(self) -> tuple[list[tuple[str, ...]], Series | None]:
        numbers: dict[tuple[str, ...], int] = defaultdict(count().__next__)
        stand_in = next(filter(None, self.records_decoded), {})
        records = self.records_decoded.copy()
        for at in self.odd:
            records[at] = stand_in
        each = list(map(numbers.__getitem__, map(tuple, records)))
        return list(numbers), Series(each, dtype=INDEX) if len(numbers) > 1 else None

    def key_orders(self) -> tuple[list[tuple[str, ...]], Series | None]:
        return self._orders
