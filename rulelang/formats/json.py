"""A JSON array of objects, read whole. Objects that follow one another with no array are read too."""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import islice

from rulelang import limits
from rulelang.formats.common.base import BadRecord, Batch, Format, Input, Piece, RecordBatch, Saved
from rulelang.formats.common.chunks import Chunks
from rulelang.formats.common.errors import FileError
from rulelang.formats.common.streams import Stream
from rulelang.formats.jsonl import NOT_AN_OBJECT, JsonLinesWriter
from rulelang.values.faults import Fault
from rulelang.values.json_text import DECODER, json_fault, refuse_deep_json
from rulelang.values.paths import Record

_BATCH_RECORDS = 10_000
_ANY_VALUE = json.JSONDecoder(parse_float=str, parse_int=str)
_next_character = re.compile(r"[^ \t\r\n]|\Z").search


class JsonArray(Input):
    def __init__(self, stream: Stream, saved: Saved, wanted: Sequence[str]) -> None:
        self._chunks = Chunks(stream, saved.encoding)
        self._name = stream.name

    def batches(self, names: Sequence[str]) -> Iterator[Batch]:
        parts = []
        while not self._chunks.ended:
            self._chunks.read_more()
            parts.append(self._chunks.take(len(self._chunks.pending)).decode())
        text = "".join(parts)
        del parts
        try:
            refuse_deep_json(text, limits.NESTING + 1)
            records = self._records(text)
            while batch := list(islice(records, _BATCH_RECORDS)):
                yield RecordBatch(batch)
        except Fault as fault:
            raise FileError(f"{self._name}: {fault.problem}") from None
        except json.JSONDecodeError as error:
            place = f"line {error.lineno}, column {error.colno}"
            raise FileError(f"{self._name}: {place} is {json_fault(error).problem}") from None

    def _records(self, text: str) -> Iterator[Record | BadRecord]:
        offset = _skip(text, 0)
        while offset < len(text):
            if text[offset] != "[":
                record, offset = _item(text, offset)
                yield record
                continue
            offset = _skip(text, offset + 1)
            more = not text.startswith("]", offset)
            while more:
                record, offset = _item(text, offset)
                yield record
                if more := text.startswith(",", offset):
                    offset = _skip(text, offset + 1)
                elif not text.startswith("]", offset):
                    raise json.JSONDecodeError("Expecting ',' or ']'", text, offset)
            offset = _skip(text, offset + 1)


def _skip(text: str, offset: int) -> int:
    found = _next_character(text, offset)
    return found.start() if found else len(text)


def _item(text: str, start: int) -> tuple[Record | BadRecord, int]:
    try:
        value, end = DECODER.raw_decode(text, start)
        fault = None if isinstance(value, dict) else Fault(NOT_AN_OBJECT)
    except Fault as found:
        fault, (value, end) = found, _ANY_VALUE.raw_decode(text, start)
    if end - start > limits.RECORD_BYTES:
        line = text.count("\n", 0, start) + 1
        raise Fault(f"the record on line {line} is past the limit of {limits.RECORD_BYTES >> 20} MiB")
    return BadRecord.of_text(text[start:end], fault) if fault else value, _skip(text, end)


class JsonArrayWriter(JsonLinesWriter):
    _opened = False

    def write(self, piece: Piece) -> None:
        if lines := piece.encoded or b"".join(piece.rows):
            self.file.write((b",\n" if self._opened else b"[\n") + lines[:-1].replace(b"\n", b",\n"))
            self._opened = True

    def finish(self) -> None:
        self.file.write(b"\n]\n" if self._opened else b"[]\n")


FORMAT = Format("json", ("json",), JsonArray, JsonArrayWriter, family="json")
