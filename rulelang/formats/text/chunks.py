"""A text input as UTF-8, in chunks that end where a record ends."""

import codecs
from collections.abc import Callable, Iterator
from contextlib import closing

from rulelang import limits
from rulelang.formats.errors import FileError
from rulelang.formats.streams import Stream

_SOON_SECONDS = 0.2
# The mark of UTF-32 begins with that of UTF-16, so it comes first.
_BYTE_ORDER_MARKS = {
    "\ufeff".encode(name): name for name in ("utf-8", "utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be")
}


def last_line_end(data: bytes) -> int:
    end = data.rfind(b"\n") + 1
    return data.rfind(b"\r", end) + 1 or end


def line_count(data: bytes) -> int:
    return data.count(b"\n") or data.count(b"\r")


class EncodingError(FileError):
    """Bytes that are not valid in the input's encoding."""


class Chunks:
    """A buffer that decodes a stream to UTF-8 and cuts it at record boundaries."""

    def __init__(self, stream: Stream, encoding: str | None) -> None:
        self.name = stream.name
        self.pending = b""  # read, and not yet given out
        self.taken = 0  # how many bytes of text stand before `pending`
        # Counting lines takes a twentieth of a plain job, so in a large file it waits until one is asked for.
        self._line = None if stream.is_large_file else 1
        self._stream = stream
        self._decode_as(encoding or "utf-8")
        self._started = False
        self._start: bytes | None = b""  # the first bytes, while they may be a part of a byte-order mark

    def _decode_as(self, encoding: str) -> None:
        self._encoding = encoding
        self._decoder = codecs.getincrementaldecoder(encoding)()
        self._is_utf8 = codecs.lookup(encoding).name == "utf-8"

    @property
    def ended(self) -> bool:
        return self._stream.ended

    def has_more_soon(self) -> bool:
        return not self.ended and self._stream.has_more_within(_SOON_SECONDS)

    def line_finder(self) -> Callable[[], int]:
        """A function that gives the line on which `pending` starts now."""
        line, taken = self._line, self.taken
        return lambda: line or self._line_after(taken)

    def _line_after(self, length: int) -> int:
        line = 1
        if length and (stream := self._stream.opened_again()):
            with closing(stream):
                again = Chunks(stream, self._encoding)
                while length and not again.ended:
                    again.read_more()
                    taken = again.take(length)
                    line, length = line + line_count(taken), length - len(taken)
        return line

    def read_more(self) -> None:
        block = self._stream.block()
        if self._start is not None:
            block = self._start = self._start + block
            if not self.ended and any(mark.startswith(block) for mark in _BYTE_ORDER_MARKS):
                return
            self._start = None
            if mark := next(filter(block.startswith, _BYTE_ORDER_MARKS), None):
                self._decode_as(_BYTE_ORDER_MARKS[mark])
        try:
            data = self._checked(block) if self._is_utf8 else self._decoder.decode(block, self.ended).encode()
        except UnicodeError as error:
            line = self.line_finder()() + line_count(self.pending + block[: getattr(error, "start", 0)])
            raise EncodingError(
                f"{self.name}: line {line} is not in the encoding {self._encoding.upper()}",
                'name the file\'s encoding, as in `file { encoding: "cp1252" }` or with --encoding; '
                "`rulelang init` proposes one. If it is packed or no text, see --from",
            ) from None
        self.pending += data if self._started else data.removeprefix(codecs.BOM_UTF8)
        self._started |= bool(data)

    def _checked(self, block: bytes) -> bytes:
        """UTF-8 as it is, up to its last whole character. Raises UnicodeError."""
        data = self._decoder.getstate()[0] + block
        if data.isascii():
            return data
        self._decoder.decode(block, self.ended)
        return data[: len(data) - len(self._decoder.getstate()[0])]

    def take(self, length: int) -> bytes:
        self._pass(taken := self.pending[:length])
        return taken

    def _pass(self, start: bytes) -> None:
        self.pending = self.pending[len(start) :]
        self.taken += len(start)
        if self._line is not None:
            self._line += line_count(start)

    def cut(self, last_end: Callable[[bytes], int] = last_line_end) -> Iterator[bytes]:
        """Each chunk, which stays in `pending` until the next is asked for.

        `last_end` finds where the last whole record ends, or gives 0.
        """
        while True:
            self.refuse_huge_record(last_end)
            # In a file, the LF of a CRLF may be in the next block. A pipe's record must not wait for it.
            whole = self.pending.removesuffix(b"\r") if self._stream.size else self.pending
            if end := len(self.pending) if self.ended else last_end(whole):
                yield (chunk := self.pending[:end])
                self._pass(chunk)
            if self.ended:
                return
            self.read_more()

    def refuse_huge_record(self, last_end: Callable[[bytes], int]) -> None:
        most = limits.RECORD_BYTES
        if len(self.pending) > most and not last_end(self.pending[: most + 1]):
            line, open_quote = self.line_finder()(), last_line_end(self.pending[:most])
            raise FileError(
                f"{self.name}: the record on line {line} is past the limit of {most >> 20} MiB",
                "look there for a quote that never closes" if open_quote else None,
            )
