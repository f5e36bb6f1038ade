"""The `lines` format, for plain text: each line that is not blank is a record with the field `line`."""

from collections.abc import Hashable, Iterator, Sequence
from itertools import pairwise

from rulelang import limits
from rulelang.formats.base import Batch, Format, Reader, TextBatch
from rulelang.formats.errors import FileError, ValueFault
from rulelang.formats.options import ReadOptions
from rulelang.formats.read_log import ReadLog, lines_of
from rulelang.formats.streams import Stream
from rulelang.formats.text.chunks import Chunks
from rulelang.values.errors import EvalError
from rulelang.values.paths import Record
from rulelang.values.patterns import Pattern
from rulelang.values.types import TEXT

# How long a pipe may be quiet before the record that is still open comes out.
QUIET_SECONDS = 1.0
_BLANK = " \t\x0b\x0c"


class LineBatch(TextBatch):
    """Whole lines of text, as UTF-8. `name` is their field."""

    def __init__(self, name: str, data: bytes) -> None:
        self.name = name
        self.data = data

    @property
    def layout(self) -> Hashable:
        return self.name

    def records(self) -> Iterator[Record]:
        return ({self.name: line.decode()} for line in self.data.splitlines() if line.strip())


class MultilineBatch(Batch):
    """Records of one or more lines each. `name` is their field."""

    def __init__(self, name: str, texts: list[str]) -> None:
        self.name = name
        self.texts = texts

    def records(self) -> Iterator[Record]:
        return ({self.name: text} for text in self.texts)


class LinesReader(Reader):
    """Cuts text into batches of lines, or of the records that `starts` begins."""

    columns = ("line",)

    def __init__(self, stream: Stream, options: ReadOptions, wanted: Sequence[str]) -> None:
        self.types = {"line": TEXT}
        self.log = ReadLog(stream.name, options.skip)
        self._stream = stream
        self._starts = options.starts
        self._chunks = Chunks(stream, options.encoding)

    def batches(self, names: Sequence[str]) -> Iterator[Batch]:
        if self._starts:
            return (MultilineBatch(names[0], texts) for texts in self._joined(self._starts) if texts)
        return (LineBatch(names[0], self.log.without_skipped_lines(data)) for data in self._chunks.cut())

    def _joined(self, starts: Pattern) -> Iterator[list[str]]:
        still_open: list[str] = []
        ended_in_cr = False
        for data in self._chunks.cut():
            lines = lines_of(data.decode().removeprefix("\n" * ended_in_cr))
            lines, ended_in_cr = (
                self.log.without_skipped(lines if lines[-1] else lines[:-1]),
                data.endswith(b"\r"),
            )
            try:
                cuts = [0, *[at + len(still_open) for at in starts.matching_positions(lines)]]
            except EvalError as error:
                raise ValueFault(f"{self.log.name}: `starts` fails", error) from None
            lines = still_open + lines
            yield _records([lines[start:end] for start, end in pairwise(cuts)])
            still_open = lines[cuts[-1] :]
            if sum(map(len, still_open)) > limits.RECORD_BYTES:
                message = f"{self.log.name}: a record is past the limit of {limits.RECORD_BYTES >> 20} MiB"
                raise FileError(message, "see whether `starts` matches the first line of each record")
            if not self._stream.has_more_within(QUIET_SECONDS):
                yield _records([still_open])
                still_open = []
        yield _records([still_open])


def _records(groups: list[list[str]]) -> list[str]:
    """Each group of lines as one text, without the blank lines around it."""
    for lines in groups:
        while lines and not lines[-1].strip(_BLANK):
            lines.pop()
        if lines and not lines[0].strip(_BLANK):
            del lines[: next(at for at, line in enumerate(lines) if line.strip(_BLANK))]
    return ["\n".join(lines) for lines in groups if lines]


FORMAT = Format("lines", ("log", "txt"), LinesReader, None, family="lines", density=1, has_lines=True)
