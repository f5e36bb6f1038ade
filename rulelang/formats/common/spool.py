"""Holding records on disk until the columns of their output are known."""

import pickle
import tempfile
from collections.abc import Callable, Iterator
from typing import IO

from rulelang.formats.common.base import OutputChunk, OutputSchema, Writer
from rulelang.values.paths import Record


class Spool(Writer):
    def __init__(self, file: IO[bytes], kind: type[Writer], final_shape: Callable[[], OutputSchema]) -> None:
        super().__init__(file, final_shape())
        self._kind = kind
        self._final_shape = final_shape
        self._held = tempfile.TemporaryFile()  # noqa: SIM115
        self._pieces = 0
        self.writer: Writer | None = None  # the real one, once there is one

    def row(self, record: Record) -> Record:
        if not self.shape.lenient:
            self._kind.validate(record)
        return record

    def write(self, piece: OutputChunk) -> None:
        pickle.dump(piece, self._held)
        self._pieces += 1

    def finish(self) -> None:
        records = (record for piece in self._replay() for record in piece.rows)
        self.writer = writer = self._kind.after(self.file, self._final_shape(), records)
        for piece in self._replay():
            piece.rows = [writer.row(record) for record in piece.rows]
            writer.write(piece)
        writer.finish()
        self.notes = writer.notes
        self._held.close()

    def abandon(self) -> None:
        if self.writer:
            self.writer.abandon()
        self._held.close()

    def _replay(self) -> Iterator[OutputChunk]:
        self._held.seek(0)
        return (pickle.load(self._held) for _ in range(self._pieces))
