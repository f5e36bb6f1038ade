"""Byte streams for inputs and outputs, with gzip and zstd."""

import io
import os
import select
import stat
import sys
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO, Any, cast

from rulelang import limits
from rulelang.formats.digests import Digest, DigestingReader
from rulelang.formats.errors import FileError, cannot_read, changed

COMPRESSIONS = ("gz", "zst")
STANDARD_STREAM = "-"
STDIN_NAME = "<stdin>"
BLOCK_BYTES = 4 << 20
HUGE_BYTES = 4 * BLOCK_BYTES  # a batch of more has a record that is longer than a block

_PIPE_BYTES = 1 << 16
_GATHER_SECONDS = 0.1
QUIET_SECONDS = 1.0
_TRICKLE_SECONDS = 5.0
_START_BYTES = 4_096
_BLANK = b"\xef\xbb\xbf \t\r\n"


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
    if not compression:
        return file
    options = {_zstd().CompressionParameter.checksum_flag: 1} if mode == "wb" else None
    return cast(IO[bytes], _zstd().ZstdFile(file, mode, options=options))


class _Copy:
    """What a pipe has given so far, up to a limit. Past a few blocks it is in a temporary file."""

    def __init__(self) -> None:
        import tempfile

        self.file = tempfile.SpooledTemporaryFile(2 * BLOCK_BYTES)  # noqa: SIM115
        self.size = 0
        self.is_whole, self.has_end = True, False
        self._last = b""  # the block for which there was no room

    def add(self, data: bytes) -> None:
        self.has_end = not data
        if self.is_whole:
            self.is_whole, self._last = False, data
            if self.size < limits.PIPE_COPY_BYTES:
                with suppress(OSError):  # a full disk must not end a run that needs none
                    self.file.seek(self.size)
                    self.file.write(data)
                    self.file.flush()
                    self.size, self.is_whole, self._last = self.size + len(data), True, b""

    def read(self, start: int) -> bytes:
        """Nothing at its end."""
        if start >= self.size:
            return self._last if start == self.size else b""
        self.file.seek(start)
        return self.file.read(min(BLOCK_BYTES, self.size - start))


class Stream:
    """An input's bytes. Every error in reading them is a FileError."""

    def __init__(self, name: str, file: IO[bytes], size: int | None, compression: str | None = None) -> None:
        self.name = name
        self.size = size  # None for a pipe, whose records may come slowly
        self.compression = compression
        self.ended = False
        self._raw = file
        self._file = compressed(file, compression, "rb")
        self._path: str | None = None  # of a regular file
        self._start = b""  # its first bytes, as they were when it was opened
        self._ahead: bytes | None = None
        self._was_full = self._has_content = False
        self._digesting: DigestingReader | None = None
        self._copy: _Copy | None = None
        self._given = 0  # bytes

    @classmethod
    def open(cls, path: str, compression: str | None, digests: bool = False) -> "Stream":
        name = STDIN_NAME if path == STANDARD_STREAM else path
        try:
            raw = io.FileIO(0 if path == STANDARD_STREAM else path, closefd=path != STANDARD_STREAM)
        except (OSError, ValueError) as error:
            raise cannot_read(name, error) from None
        status = os.fstat(raw.fileno())
        size = status.st_size if stat.S_ISREG(status.st_mode) else None
        digesting = DigestingReader(raw, size) if digests else None
        file: io.BufferedReader[io.RawIOBase] = io.BufferedReader(digesting or raw)
        stream = cls(name, file, size, compression)
        stream._digesting = digesting
        if compression and not file.peek(1):
            file.close()
            raise FileError(
                f"cannot read {name}: it is empty, as no {compression} file is",
                "look whether it was cut short",
            )
        if stream.size and path != STANDARD_STREAM:
            stream._path, stream._start = path, file.peek(_START_BYTES)[:_START_BYTES]
        return stream

    @property
    def is_large_file(self) -> bool:
        """Whether it has several blocks, and can be opened again."""
        return self._path is not None and (self.size or 0) > BLOCK_BYTES

    def opened_again(self) -> "Stream | None":
        """None for a pipe of which no copy is kept."""
        if self._path:
            return Stream.open(self._path, self.compression)
        if isinstance(self._raw, io.BytesIO):
            return Stream(self.name, io.BytesIO(data := self._raw.getvalue()), len(data), self.compression)
        return _Replay(self, self._copy) if self._copy else None

    def keep_copy(self) -> None:
        """Let the start of a pipe be read again. No block may have been taken yet."""
        if not self._path and not isinstance(self._raw, io.BytesIO):
            self._copy = _Copy()

    def verify(self) -> None:
        """Raise FileError if the file has shrunk or has been rewritten since it was opened."""
        if self._path and self.size:
            with self._reading(), open(self._raw.fileno(), "rb", 0, closefd=False) as file:
                position, size = file.tell(), os.fstat(file.fileno()).st_size
                file.seek(0)
                is_same = file.read(len(self._start)) == self._start
                file.seek(position)
            if size < self.size or not is_same:
                raise changed(self.name)

    @property
    def position(self) -> int:
        return 0 if self.size is None else self._raw.tell()

    def digest(self) -> Digest | None:
        """Of the whole file as it is stored. None if not asked for, or if a pipe has not ended."""
        with self._reading():
            return self._digesting.whole() if self._digesting else None

    def close(self) -> None:
        self._raw.close()
        if self._copy:
            with suppress(OSError):
                self._copy.file.close()

    def block(self) -> bytes:
        """The next bytes: a full block of a file, or what a pipe has to give right now."""
        data = (self._copy and self._copy.read(self._given)) or self._fresh_block()
        self._given += len(data)
        self._has_content = self._has_content or self._is_content(data)
        self.ended = not data or (self.size is not None and len(data) < BLOCK_BYTES)
        if self.ended:
            self.verify()
        return data

    def _fresh_block(self) -> bytes:
        if self._copy and self._copy.has_end:
            return b""
        data, self._ahead = self._read_block() if self._ahead is None else self._ahead, None
        if self._copy:
            self._copy.add(data)
        return data

    def peek(self) -> bytes:
        """The block that comes next."""
        if self._ahead is None:
            self._ahead = self._read_block()
        return self._ahead

    def is_empty(self) -> bool:
        """Whether it has no bytes; or, as a file, only blank ones."""
        if self._has_content or (not self.compression and (self.size or 0) > _START_BYTES):
            return False
        return self.ended or not self._is_content(self.peek())

    def _is_content(self, data: bytes) -> bool:
        return bool(data if self.size is None or len(data) > _START_BYTES else data.strip(_BLANK))

    def _read_block(self) -> bytes:
        with self._reading():
            if self.size is None:
                return self._from_pipe()
            if self.is_large_file and not self.compression:
                # A block that ends with a line need not be copied to be cut.
                start = self._file.tell()
                self._file.seek(start + BLOCK_BYTES)
                length = BLOCK_BYTES + len(self._file.readline(BLOCK_BYTES >> 6))
                self._file.seek(start)
                return self._file.read(length)
            # Asking for much more than a small file has would cost more than reading it.
            small = self.size + 1 if self.size < BLOCK_BYTES and not self.compression else BLOCK_BYTES
            data = self._file.read(small)
            return data + self._file.read(BLOCK_BYTES - small) if len(data) == small < BLOCK_BYTES else data

    def is_flowing(self) -> bool:
        """Whether the next block will come without a wait."""
        return self.size is not None or (self._was_full and self.has_more_within(0.005))

    def has_more_within(self, seconds: float) -> bool:
        """False if a pipe stays quiet for so long. Windows cannot ask a pipe that."""
        if self.size is not None or self.ended or self._ahead or os.name != "posix":
            return True
        return bool(select.select([self._raw], [], [], seconds)[0])

    def _from_pipe(self) -> bytes:
        read = cast(io.BufferedIOBase, self._file).read1
        parts = [read(_PIPE_BYTES)]
        size, deadline = len(parts[0]), time.monotonic() + _GATHER_SECONDS
        while parts[-1] and size < BLOCK_BYTES and os.name == "posix" and time.monotonic() < deadline:
            if not self.has_more_within(0.005):
                break
            parts.append(read(_PIPE_BYTES))
            size += len(parts[-1])
        self._was_full = size >= BLOCK_BYTES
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
        self.digest()
        self._raw.close()
        self._raw = self._file = copy
        self.size, self.compression, self._path = copy.tell(), None, None
        copy.seek(0)
        return copy

    @contextmanager
    def _reading(self) -> Iterator[None]:
        damage = _zstd().ZstdError if self.compression == "zst" else zlib.error
        try:
            yield
        except (OSError, EOFError, damage) as error:
            raise cannot_read(self.name, error) from None


class _Replay(Stream):
    """A pipe from its start. It reads on ahead of the pipe's own reader, until the pipe falls quiet."""

    def __init__(self, pipe: Stream, copy: _Copy) -> None:
        super().__init__(pipe.name, io.BytesIO(), None)
        self._pipe, self._kept = pipe, copy
        self._patience = _TRICKLE_SECONDS  # a pipe that only trickles may never end

    def _read_block(self) -> bytes:
        if data := self._kept.read(self._given):
            return data
        start = time.monotonic()
        if self._patience > 0 and self._kept.is_whole and self._pipe.has_more_within(QUIET_SECONDS):
            data = self._pipe._fresh_block()
        self._patience -= (time.monotonic() - start) * (len(data) < BLOCK_BYTES)
        return data
