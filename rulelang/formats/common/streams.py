"""Byte streams for inputs and outputs, with gzip and zstd."""

import io
import os
import select
import stat
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any, cast

from rulelang.formats.common.errors import cannot_read

COMPRESSIONS = ("gz", "zst")
STANDARD_STREAM = "-"
STDIN_NAME = "<stdin>"
BLOCK_BYTES = 4 << 20

_PIPE_BYTES = 1 << 16


def _zstd() -> Any:
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd
    return zstd


def compressed(file: IO[bytes], compression: str | None, mode: str) -> IO[bytes]:
    """The file seen through its compression. Closing the result leaves the file itself open."""
    if compression == "gz":
        import gzip

        # With no name and no time, the same records always give the same bytes.
        return cast(IO[bytes], gzip.GzipFile("", mode, 6, file, mtime=0))
    return cast(IO[bytes], _zstd().ZstdFile(file, mode)) if compression else file


class Stream:
    """An input's bytes. Every error in reading them is a FileError."""

    def __init__(self, name: str, file: IO[bytes], size: int | None, compression: str | None = None) -> None:
        self.name = name
        self.size = size  # None for a pipe, whose records may come slowly
        self.compression = compression
        self.ended = False
        self._raw = file
        self._file = compressed(file, compression, "rb")

    @classmethod
    def open(cls, path: str, compression: str | None) -> "Stream":
        name = STDIN_NAME if path == STANDARD_STREAM else path
        try:
            file = open(0 if path == STANDARD_STREAM else path, "rb", closefd=path != STANDARD_STREAM)  # noqa: SIM115
        except (OSError, ValueError) as error:
            raise cannot_read(name, error) from None
        status = os.fstat(file.fileno())
        return cls(name, file, status.st_size if stat.S_ISREG(status.st_mode) else None, compression)

    @property
    def position(self) -> int:
        return 0 if self.size is None else self._raw.tell()

    def close(self) -> None:
        self._raw.close()

    def block(self) -> bytes:
        """The next bytes: a full block of a file, or what a pipe has to give right now."""
        with self._reading():
            data = self._from_pipe() if self.size is None else self._file.read(BLOCK_BYTES)
        self.ended = not data or (self.size is not None and len(data) < BLOCK_BYTES)
        return data

    def _from_pipe(self) -> bytes:
        read = cast(io.BufferedIOBase, self._file).read1
        parts = [read(_PIPE_BYTES)]
        # Windows cannot ask a pipe whether it has more.
        while parts[-1] and len(parts) * _PIPE_BYTES < BLOCK_BYTES and os.name == "posix":
            if not select.select([self._raw], [], [], 0.002)[0]:
                break
            parts.append(read(_PIPE_BYTES))
        return b"".join(parts)

    def seekable(self) -> IO[bytes]:
        """The whole input as a file, for formats that keep their index at the end."""
        if self.size is not None and not self.compression:
            return self._file
        import shutil
        import tempfile

        copy = tempfile.TemporaryFile()  # noqa: SIM115
        with self._reading():
            shutil.copyfileobj(self._file, copy)
        self._raw.close()
        self._raw = self._file = copy
        self.size, self.compression = copy.tell(), None
        copy.seek(0)
        return copy

    @contextmanager
    def _reading(self) -> Iterator[None]:
        damage = _zstd().ZstdError if self.compression == "zst" else zlib.error
        try:
            yield
        except (OSError, EOFError, damage) as error:
            raise cannot_read(self.name, error) from None
