"""Small files that share batches, as a batch costs much the same however few records it has."""

from collections.abc import Callable, Hashable, Iterator, Sequence

from rulelang.formats.base import Batch, Reader, TextBatch
from rulelang.formats.errors import FileError
from rulelang.formats.streams import BLOCK_BYTES
from rulelang.io.base import Input
from rulelang.runtime.binding import BoundInput


def likeness(bound: BoundInput) -> Hashable:
    """What small files must have in common to be run as one input."""
    return bound.names, bound.columns, bound.typed, bound.is_errors_file, tuple(bound.constants)


class SharedReader(Reader):
    """A reader of several small files of one format. Each of its batches has whole files as its `parts`.

    `opened` gives each in turn, and `on_end` hears of each that has been read.
    """

    def __init__(
        self,
        first: Reader,
        opened: Iterator[tuple[Input, BoundInput]],
        on_end: Callable[[Input, BoundInput], None],
    ) -> None:
        self.columns, self.types, self.cells = first.columns, first.types, first.cells
        self._opened = opened
        self._on_end = on_end

    def batches(self, names: Sequence[str]) -> Iterator[Batch]:
        parts: list[tuple[BoundInput, TextBatch]] = []
        size, layout = 0, None
        try:
            for input, bound in self._opened:
                with input:
                    batches = [batch for batch in bound.batches() if isinstance(batch, TextBatch)]
                    self._on_end(input, bound)
                if not batches:
                    continue
                batch = batches[0].with_data(b"".join([_ended(each.data) for each in batches]))
                if (own := batch.layout) is None or own != layout or size >= BLOCK_BYTES:
                    yield from _joined(parts)
                    parts, size, layout = [], 0, own
                parts.append((bound, batch))
                size += len(batch.data)
        except FileError:  # the records before it come first
            yield from _joined(parts)
            raise
        yield from _joined(parts)


def _ended(data: bytes) -> bytes:
    return data if data.endswith(b"\n") else data + b"\n"


def _joined(parts: list[tuple[BoundInput, TextBatch]]) -> Iterator[Batch]:
    if parts:
        whole = parts[0][1].with_data(b"".join([batch.data for _, batch in parts]))
        whole.parts = parts
        yield whole
