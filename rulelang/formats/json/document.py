"""The JSON format: an array of objects, objects that follow one another, or an array inside a document."""

import re
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import suppress
from json import loads
from typing import IO, Any

from rulelang.formats.base import BadRecord, Batch, Format, OutputChunk, OutputSchema, Reader, RecordBatch
from rulelang.formats.errors import FileError, Misread, Remedy
from rulelang.formats.json.appending import append_array
from rulelang.formats.json.jsonl import NOT_AN_OBJECT, JsonBatch, JsonLinesWriter
from rulelang.formats.json.scanner import JsonScanner
from rulelang.formats.options import ReadOptions
from rulelang.formats.streams import Stream
from rulelang.formats.text.chunks import Chunks
from rulelang.values.errors import EvalError
from rulelang.wording import did_you_mean, listed, loose

_NO_LINE_ENDS = dict.fromkeys(b"\r\n", " ")


def record_lists(
    document: Mapping[str, Any], holder: tuple[str, ...] = ()
) -> Iterator[tuple[tuple[str, ...], list[dict[str, Any]]]]:
    """Each list of objects near the top of a document, with its path."""
    for name, value in document.items():
        if isinstance(value, dict) and len(holder) < 3:
            yield from record_lists(value, (*holder, name))
        elif isinstance(value, list) and value and all(isinstance(each, dict) for each in value):
            yield (*holder, name), value


class JsonArrayReader(Reader):
    """A streaming reader that turns the records into lines, so that each can fail by itself.

    Its steps are generators, as each gives out the records so far before it waits for more text.
    """

    def __init__(self, stream: Stream, options: ReadOptions, wanted: Sequence[str]) -> None:
        self._scanner = JsonScanner(Chunks(stream, options.encoding))
        self._name = stream.name
        self._path = options.records or ()
        self._lines: list[bytes] = []
        self._wanted = set(map(loose, wanted))

    def batches(self, names: Sequence[str]) -> Iterator[Batch]:
        is_first = True
        try:
            while mark := (yield from self._peek(may_end=True)):
                if self._path:
                    yield from self._document(self._path)
                elif mark == "[":
                    yield from self._array()
                else:
                    yield from self._record()
                    if is_first and self._lines and self._wanted:
                        yield from self._refuse_wrapper(self._lines[-1])
                is_first = False
        except FileError:
            yield from self._flush()
            raise

    def _refuse_wrapper(self, text: bytes) -> Iterator[Batch]:
        """Raise Misread if this object is the whole file, and a list in it has the fields that it lacks."""
        with suppress(ValueError, RecursionError):
            document = loads(text)
            lists = record_lists(document) if self._wanted.isdisjoint(map(loose, document)) else ()
            for path, items in lists:
                if any(not self._wanted.isdisjoint(map(loose, item)) for item in items):
                    held, self._lines = self._lines, []
                    if (yield from self._peek(may_end=True)):
                        self._lines = held
                        return
                    problem = (
                        f"it is one object, and the fields of the rules are in its list `{'.'.join(path)}`"
                    )
                    written = ".".join(
                        key if re.fullmatch(r"[A-Za-z_]\w*", key) else f"`{key}`" for key in path
                    )
                    remedy = Remedy("to read each item as a record", "records", written)
                    raise Misread("records", self._name, problem, [remedy])

    def _flush(self) -> Iterator[Batch]:
        lines, self._lines = self._lines, []
        if lines:
            yield JsonBatch(b"\n".join([*lines, b""]))

    def _peek(self, may_end: bool = False) -> Generator[Batch, None, str]:
        while (mark := self._scanner.peek()) is None:
            yield from self._flush()
            if not self._scanner.read_more():
                if may_end:
                    return ""
                raise FileError(f"{self._name} ends before its array does", "look whether it was cut short")
        return mark

    def _take(self, marks: str) -> Generator[Batch, None, str]:
        if (mark := (yield from self._peek())) not in marks:
            raise self._scanner.invalid(f"not valid JSON: expecting {' or '.join(map(repr, marks))}")
        self._scanner.advance()
        return mark

    def _value(self) -> Generator[Batch, None, str]:
        yield from self._peek()
        while (text := self._scanner.value()) is None:
            yield from self._flush()
            self._scanner.read_more()
        return text

    def _record(self) -> Iterator[Batch]:
        text = yield from self._value()
        if text.startswith("{"):
            self._lines.append(
                text.translate(_NO_LINE_ENDS).encode() if "\n" in text or "\r" in text else text.encode()
            )
        else:
            yield from self._flush()
            yield RecordBatch([BadRecord.of_text(text, EvalError(NOT_AN_OBJECT, hint=_WRAP_HINT))])

    def _array(self) -> Iterator[Batch]:
        self._scanner.advance()
        mark = yield from self._peek()
        if mark == "]":
            self._scanner.advance()
        while mark != "]":
            yield from self._peek()
            if lines := self._scanner.objects():
                self._lines.append(lines)
            else:
                yield from self._record()
            mark = yield from self._take(",]")

    def _document(self, path: tuple[str, ...]) -> Iterator[Batch]:
        """The records at a path inside the next value. In an array, each item is such a document."""
        mark = yield from self._peek()
        if not path and mark == "[":
            yield from self._array()
        elif not path and mark != "n":
            yield from self._record()
        elif mark in "[{":
            self._scanner.advance()
            closer, keys = "]" if mark == "[" else "}", []
            if (yield from self._peek()) == closer:
                self._scanner.advance()
                mark = closer
            while mark != closer:
                if closer == "}":
                    if (yield from self._peek()) != '"':
                        raise self._scanner.invalid("not valid JSON: expecting a key")
                    keys.append(loads((yield from self._value())))
                    yield from self._take(":")
                if closer == "]" or keys[-1] == path[0]:
                    yield from self._document(path[closer == "}" :])
                else:
                    yield from self._value()
                mark = yield from self._take("," + closer)
            if closer == "}" and path[0] not in keys:
                raise self._lacks(path[0], keys)
        elif (yield from self._value()) != "null":
            raise self._lacks(path[0], [])

    def _lacks(self, key: str, keys: list[str]) -> FileError:
        hint = did_you_mean(key, keys) or f"there it has {listed(keys, 'and') or 'no keys'}"
        return FileError(f"{self._name} has no `{key}`, which `records:` or --records names", hint)


_WRAP_HINT = "each record must be an object; if they are deeper in the file, see `records:` or --records"


class JsonArrayWriter(JsonLinesWriter):
    """Writes a JSON array with one record to a line."""

    _opened = False

    def write(self, chunk: OutputChunk) -> None:
        if lines := chunk.encoded or b"".join(chunk.rows):
            self.file.write((b",\n" if self._opened else b"[\n") + lines[:-1].replace(b"\n", b",\n"))
            self._opened = True

    def finish(self) -> None:
        self.file.write(b"\n]\n" if self._opened else b"[]\n")

    @classmethod
    def append(cls, earlier: Stream, added: Stream, file: IO[bytes], schema: OutputSchema) -> None:
        append_array(earlier, added, file)


FORMAT = Format("json", ("json",), JsonArrayReader, JsonArrayWriter, family="json", density=1)
