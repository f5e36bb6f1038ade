"""SHA-256 digests of files, taken as their bytes pass."""

import hashlib
import io
from typing import Any

_CHUNK_BYTES = 1 << 20


class Digest:
    """The digest of the first `size` bytes of a file."""

    def __init__(self) -> None:
        self.size = 0
        self._hash = hashlib.sha256()

    def add(self, data: Any) -> None:
        self._hash.update(data)
        self.size += len(data)

    def add_rest(self, file: io.RawIOBase, end: int) -> None:
        """Add what did not pass in order, as in a format that has its index at the end."""
        file.seek(self.size)
        while self.size < end and (data := file.read(min(_CHUNK_BYTES, end - self.size))):
            self.add(data)

    @property
    def text(self) -> str:
        return self._hash.hexdigest()


class DigestingReader(io.RawIOBase):
    """A file or a pipe that takes a digest of what is read from it. `size` is None for a pipe."""

    def __init__(self, file: io.FileIO, size: int | None) -> None:
        self._file, self._size = file, size
        self._digest = Digest()
        self._ended = False

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return self._file.seekable()

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        return self._file.seek(offset, whence)

    def fileno(self) -> int:
        return self._file.fileno()

    def readinto(self, buffer: Any) -> int | None:
        known = 0 if self._size is None else self._digest.size - self._file.tell()
        count = self._file.readinto(buffer)
        self._ended = count == 0
        if count and 0 <= known < count:
            self._digest.add(memoryview(buffer)[known:count])
        return count

    def whole(self) -> Digest | None:
        """None for a pipe that has not ended."""
        if self._size is None:
            return self._digest if self._ended else None
        if not self.closed:
            position = self._file.tell()
            self._digest.add_rest(self._file, self._size)
            self._file.seek(position)
        return self._digest if self._digest.size >= self._size else None

    def close(self) -> None:
        self._file.close()
        super().close()
