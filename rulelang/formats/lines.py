"""The `lines` format, for plain text: each line that is not blank is a record with the field `line`."""

from collections.abc import Iterator, Sequence

from rulelang.formats.common.base import Batch, Format, Reader, ReadOptions
from rulelang.formats.common.chunks import Chunks
from rulelang.formats.common.streams import Stream
from rulelang.values.paths import Record
from rulelang.values.types import TEXT


class LineBatch(Batch):
    """Whole lines of text, as UTF-8. `name` is their field."""

    def __init__(self, name: str, data: bytes) -> None:
        self.name = name
        self.data = data

    def records(self) -> Iterator[Record]:
        return ({self.name: line.decode()} for line in self.data.splitlines() if line.strip())


class LinesReader(Reader):
    """Cuts text into batches of lines."""

    columns = ("line",)

    def __init__(self, stream: Stream, options: ReadOptions, wanted: Sequence[str]) -> None:
        self.types = {"line": TEXT}
        self._chunks = Chunks(stream, options.encoding)

    def batches(self, names: Sequence[str]) -> Iterator[Batch]:
        return (LineBatch(names[0], data) for _, data in self._chunks.cut())


FORMAT = Format("lines", ("log", "txt"), LinesReader, None, family="lines")
