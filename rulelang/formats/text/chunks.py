"""A text input as UTF-8, in chunks that end where a record ends."""

import codecs
from collections.abc import Callable, Iterator
from contextlib import closing

from rulelang import limits
from rulelang.formats.errors import FileError
from rulelang.formats.streams import Stream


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
        self._taken = 0  # bytes
        # Counting lines takes a twentieth of a plain job, so in a large file it waits until one is asked for.
        self._line = None if stream.is_large_file else 1
        self._stream = stream
        self._encoding = encoding or "utf-8"
        self._decoder = codecs.getincrementaldecoder(self._encoding)()
        self._is_utf8 = codecs.lookup(self._encoding).name == "utf-8"
        self._started = False

    @property
    def ended(self) -> bool:
        return self._stream.ended

    def line_finder(self) -> Callable[[], int]:
        """A function that gives the line on which `pending` starts now."""
        line, taken = self._line, self._taken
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
        if self._is_utf8 and block.isascii() and not self._decoder.getstate()[0]:
            self.pending, self._started = self.pending + block, self._started or bool(block)
            return
        try:
            text = self._decoder.decode(block, self.ended)
            self.pending += (text if self._started else text.removeprefix("\ufeff")).encode()
        except UnicodeError as error:
            line = self.line_finder()() + line_count(self.pending + block[: getattr(error, "start", 0)])
            raise EncodingError(
                f"{self.name}: line {line} is not in the encoding {self._encoding.upper()}",
                'name the file\'s encoding, as in `file { encoding: "cp1252" }` or --encoding utf-16; '
                "if it is packed or no text, see --from",
            ) from None
        self._started |= bool(text)

    def take(self, length: int) -> bytes:
        self._pass(taken := self.pending[:length])
        return taken

    def _pass(self, start: bytes) -> None:
        self.pending = self.pending[len(start) :]
        self._taken += len(start)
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
