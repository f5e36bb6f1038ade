"""The JSON Lines format: one object to a line. Numbers keep their text."""

from collections.abc import Hashable, Iterator, Sequence
from typing import IO

from rulelang.formats.base import (
    BadRecord,
    Batch,
    FileWriter,
    Format,
    OutputChunk,
    OutputSchema,
    Reader,
    TextBatch,
)
from rulelang.formats.json.appending import append_lines
from rulelang.formats.options import ReadOptions
from rulelang.formats.read_log import ReadLog
from rulelang.formats.streams import Stream
from rulelang.formats.text.chunks import Chunks
from rulelang.values.errors import EvalError
from rulelang.values.json_text import parse_json, to_json
from rulelang.values.paths import Record

NOT_AN_OBJECT = "this is not a JSON object"
_OTHER_TEXT_HINT = "for another format, pass --from; to leave out such lines, write `file { skip: /^[^{]/ }`"


def record_of(line: str) -> Record | BadRecord:
    # Where a line starts otherwise, the whole file is likely to be in another format.
    if not line.lstrip().startswith("{"):
        is_array = line.lstrip().startswith(("[", "]"))
        hint = "for a JSON array, pass --from json" if is_array else _OTHER_TEXT_HINT
        return BadRecord.of_text(line, EvalError(NOT_AN_OBJECT, hint=hint))
    try:
        record: Record = parse_json(line)
    except EvalError as error:
        if line.rstrip().endswith(("{", "},")):
            error.hint = "for a JSON array, or objects that span lines, pass --from json"
        error.hint = error.hint or "correct the line; in the errors file it is `_raw`"
        return BadRecord.of_text(line, error)
    return record


class JsonBatch(TextBatch):
    """Whole lines of JSON, as UTF-8."""

    def __init__(self, data: bytes) -> None:
        self.data = data

    @property
    def layout(self) -> Hashable:
        return ()

    def count(self) -> int:
        return sum(1 for line in self.data.splitlines() if line.strip())

    def records(self) -> Iterator[Record | BadRecord]:
        return (record_of(line.decode()) for line in self.data.splitlines() if line.strip())


class JsonLinesReader(Reader):
    """Cuts JSON Lines into batches, which are decoded later."""

    def __init__(self, stream: Stream, options: ReadOptions, wanted: Sequence[str]) -> None:
        self.log = ReadLog(stream.name, options.skip)
        self._chunks = Chunks(stream, options.encoding)

    def batches(self, names: Sequence[str]) -> Iterator[Batch]:
        return (JsonBatch(self.log.without_skipped_lines(data)) for data in self._chunks.cut())


class JsonLinesWriter(FileWriter):
    """Writes each record as one line of compact JSON."""

    needs = "nothing"
    encoding = "json"

    def row(self, record: Record) -> bytes:
        # Half of a surrogate pair comes out as the JSON escape that it came in as.
        return (to_json(record) + "\n").encode(errors="backslashreplace")

    def write(self, chunk: OutputChunk) -> None:
        self.file.write(chunk.encoded or b"".join(chunk.rows))

    @classmethod
    def append(cls, earlier: Stream, added: Stream, file: IO[bytes], schema: OutputSchema) -> None:
        append_lines(earlier, added, file)


FORMAT = Format(
    "jsonl", ("jsonl", "ndjson"), JsonLinesReader, JsonLinesWriter, family="json", density=1, has_lines=True
)
