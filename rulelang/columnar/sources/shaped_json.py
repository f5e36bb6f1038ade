"""JSON Lines whose records nearly all fit one shape, nested or not. No line is decoded but the first few."""

from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from itertools import chain

import polars as pl
from msgspec import DecodeError
from msgspec.json import format as format_json
from polars import Series

from rulelang.columnar.json_shapes import Shape
from rulelang.columnar.json_texts import DECODER, JsonTexts
from rulelang.columnar.python_values import ENCODER, lines_of
from rulelang.columnar.series import fill_null, gathered, mask, scatter, true, where
from rulelang.columnar.sources.any_json import DecodedJson, fields_of
from rulelang.columnar.sources.base import ODD_RECORD
from rulelang.columnar.vectors import Values
from rulelang.formats.base import ERROR_FIELDS
from rulelang.values.paths import Record

_SAMPLED_LINES = 60
_ROUNDS = 3
_LARGEST_SHAPE = 400
# With a greater share of lines that do not fit, a source that decodes every line is quicker.
_MAX_ODD = 0.03
# Finds a text that may hold a list or a record as JSON.
_JSON_IN_TEXT = r'": ?"(?:\s|\\[nrt])*[{\[]'

# A rare byte, as the text that stands between two lines. After a quote that does not close, it is no JSON.
_MARK = b"\x7f"


class NotRegular(Exception):
    """Raised when a batch needs a more general source."""


class ShapedJson(DecodedJson):
    """Raises NotRegular, unless a shape that is learned from some lines fits nearly all."""

    def __init__(self, data: bytes) -> None:
        super().__init__(data)
        is_spaced = b'": ' in data[: data.find(b"\n")]
        lines = _all_compact(data) if is_spaced else lines_of(data.replace(b"\r", b"\n"))
        if not lines.str.starts_with("{").all():
            lines = lines.filter(lines.str.contains(r"[^ \t\x0b\x0c]"))
        self.size, self._seen = len(lines), list[Record]()
        odd = where(lines.is_not_null())
        for _ in range(_ROUNDS):
            self._seen += self._fields_at(lines, odd[:_SAMPLED_LINES])
            shape = _shape_of(self._seen)
            try:
                fits = lines.str.contains(rf"\A{shape.pattern}\z") & lines.str.starts_with("{")
            except pl.exceptions.ComputeError:  # the regex is too large
                raise NotRegular from None
            if not len(odd := where(~fits)):
                break
        if len(odd) > _MAX_ODD * self.size or not self.size:
            raise NotRegular
        self._odd = odd.to_list()
        self._seen += self._fields_at(lines, odd)
        self.names = list(dict.fromkeys(chain.from_iterable(self._seen)))
        self._texts = mask(lines, fits)
        self._records = JsonTexts(self.compact_lines, shape)
        self.mark_fallback(odd, ODD_RECORD)

    @staticmethod
    def _fields_at(lines: Series, positions: Series) -> list[Record]:
        return [fields_of(line) for line in gathered(lines, positions).to_list()]

    @cached_property
    def compact_lines(self) -> Series:
        """A line with an escape that we would not write is written anew."""
        if b"\\" not in self._data or not len(at := where(true(self._texts.str.contains(r"\\[u/]")))):
            return self._texts
        records = DECODER.decode_lines("\n".join(gathered(self._texts, at).to_list()))
        return fill_null(scatter(at, lines_of(ENCODER.encode_lines(records)), self.size), self._texts)

    def nested_records(self) -> Iterable[Record]:
        """The lines that gave the shape have every path, but for those of JSON that is held in text."""
        return super().nested_records() if self._texts.str.contains(_JSON_IN_TEXT).any() else self._seen

    @cached_property
    def _orders(self) -> tuple[list[tuple[str, ...]], Series | None]:
        return self._records.key_orders()

    def _read(self, name: str) -> Values:
        values, unfit = self._records.at_key(name)
        return values if unfit is None else super()._read(name)


def _all_compact(data: bytes) -> Series:
    """The lines as one list if they make one, which is several times quicker than line by line."""
    if _MARK not in data:
        ends = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in data else data
        items = ends.rstrip(b"\n").replace(b"\n", b',"%b",' % _MARK)
        with suppress(DecodeError, RecursionError):
            whole = format_json(b'["%b",%b,"%b"]' % (_MARK, items, _MARK), indent=-1)
            return lines_of(whole.replace(_MARK, b"\n"))[1:-1].str.strip_prefix('",').str.strip_suffix(',"')
    return lines_of(b"\n".join(map(_compact, data.splitlines())))


def _compact(line: bytes) -> bytes:
    try:
        return format_json(line, indent=-1)
    except (DecodeError, RecursionError):
        return line


def _shape_of(records: list[Record]) -> Shape:
    shape = Shape()
    for record in filter(None, records):
        if len(record) > _LARGEST_SHAPE:
            raise NotRegular
        shape.add(record)
    if shape.size() > _LARGEST_SHAPE or ERROR_FIELDS[0] in shape.members:
        raise NotRegular
    return shape
