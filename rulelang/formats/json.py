"""The JSON format: an array of objects, or objects that follow one another."""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Literal

from rulelang import limits
from rulelang.formats.common.base import (
    BadRecord,
    Batch,
    Format,
    OutputChunk,
    Reader,
    ReadOptions,
    RecordBatch,
)
from rulelang.formats.common.chunks import Chunks
from rulelang.formats.common.errors import FileError
from rulelang.formats.common.streams import Stream
from rulelang.formats.jsonl import NOT_AN_OBJECT, JsonLinesWriter
from rulelang.values.errors import EvalError
from rulelang.values.json_text import DECODER, json_fault, refuse_deep_json
from rulelang.values.paths import Record

_BATCH_RECORDS = 10_000
_LONG_RECORD = 1 << 20
# More than any number's ending, word or escape that the end of the text could have cut in two.
_CUT_TOKEN = 16
# Finds where a value ends, and keeps next to nothing of it.
_SKIMMER = json.JSONDecoder(object_pairs_hook=len, parse_float=len, parse_int=len, parse_constant=len)
_next_character = re.compile(r"[^ \t\r\n]").search

_Expected = Literal["array or record", "record or ]", "record", ", or ]"]


class JsonArrayReader(Reader):
    """A streaming reader that decodes one item at a time, so that each can fail by itself."""

    def __init__(self, stream: Stream, options: ReadOptions, wanted: Sequence[str]) -> None:
        self._chunks = Chunks(stream, options.encoding)
        self._name = stream.name
        self._text = ""
        self._offset = 0  # how much of the text has been consumed
        self._line = self._column = 1  # where the text starts
        self._expected: _Expected = "array or record"

    def batches(self, names: Sequence[str]) -> Iterator[Batch]:
        while not self._chunks.ended:
            self._read_more()
            records = self._whole_records()
            while batch := list(islice(records, _BATCH_RECORDS)):
                yield RecordBatch(batch)
        if self._expected != "array or record":
            raise FileError(f"{self._name} ends before its array does", "look whether it was cut short")

    def _read_more(self) -> None:
        self._line, self._column = self._place(self._offset)
        chunks, unfinished = self._chunks, self._text[self._offset :]
        chunks.read_more()
        # Each try starts at the record's beginning, so a long one is tried only once its text has doubled.
        enough = min(len(unfinished), limits.RECORD_BYTES + 1 - len(unfinished))
        while len(unfinished) > _LONG_RECORD and len(chunks.pending) < enough and not chunks.ended:
            chunks.read_more()
        self._text, self._offset = unfinished + chunks.take(len(chunks.pending)).decode(), 0

    def _whole_records(self) -> Iterator[Record | BadRecord]:
        while found := _next_character(self._text, self._offset):
            mark, self._offset = found[0], found.start()
            if mark == "]" and self._expected in ("record or ]", ", or ]"):
                self._expected, self._offset = "array or record", found.end()
            elif mark == "[" and self._expected == "array or record":
                self._expected, self._offset = "record or ]", found.end()
            elif self._expected == ", or ]":
                if mark != ",":
                    raise self._invalid(self._offset, "not valid JSON: expecting ',' or ']'")
                self._expected, self._offset = "record", found.end()
            elif (record := self._record()) is None:
                return
            else:
                self._expected = "array or record" if self._expected == "array or record" else ", or ]"
                yield record
        self._offset = len(self._text)

    def _record(self) -> Record | BadRecord | None:
        """The next record, or None if only a part of it has been read."""
        text, start = self._text, self._offset
        if (end := self._end()) is None:
            return None
        self._offset = end
        try:
            refuse_deep_json(written := text[start:end])
            value = DECODER.decode(written)
        except EvalError as error:
            return BadRecord.of_text(written, error)
        return value if isinstance(value, dict) else BadRecord.of_text(written, EvalError(NOT_AN_OBJECT))

    def _end(self) -> int | None:
        text, start, ended = self._text, self._offset, self._chunks.ended
        end: int | None
        try:
            _, end = _SKIMMER.raw_decode(text, start)
            if text[start] not in '{["' and end > len(text) - _CUT_TOKEN and not ended:
                end = None
        except json.JSONDecodeError as error:
            is_cut = error.pos > len(text) - _CUT_TOKEN or error.msg.startswith("Unterminated")
            if ended or not is_cut:
                raise self._invalid(error.pos, json_fault(error).problem) from None
            end = None
        except RecursionError:
            raise self._invalid(start, f"nested past the limit of {limits.NESTING} levels") from None
        if (end or len(text)) - start > limits.RECORD_BYTES:
            limit = f"the limit of {limits.RECORD_BYTES >> 20} MiB"
            raise FileError(
                f"{self._name}: the record on line {self._place(start)[0]} is past {limit}",
                "the records are the items of the outermost array, so no object may be around that",
            )
        return end

    def _place(self, offset: int) -> tuple[int, int]:
        lines = self._text.count("\n", 0, offset)
        column = offset - self._text.rfind("\n", 0, offset) if lines else self._column + offset
        return self._line + lines, column

    def _invalid(self, offset: int, problem: str) -> FileError:
        line, column = self._place(offset)
        return FileError(f"{self._name}: line {line}, column {column} is {problem}")


class JsonArrayWriter(JsonLinesWriter):
    """Writes a JSON array with one record to a line."""

    _opened = False

    def write(self, chunk: OutputChunk) -> None:
        if lines := chunk.encoded or b"".join(chunk.rows):
            self.file.write((b",\n" if self._opened else b"[\n") + lines[:-1].replace(b"\n", b",\n"))
            self._opened = True

    def finish(self) -> None:
        self.file.write(b"\n]\n" if self._opened else b"[]\n")


FORMAT = Format("json", ("json",), JsonArrayReader, JsonArrayWriter, family="json")
