"""Appending to JSON and JSON Lines. The earlier bytes stay as they are."""

from collections.abc import Iterable, Iterator
from typing import IO

from rulelang.formats.appending import cannot_append
from rulelang.formats.streams import Stream

_BLANK = b"\xef\xbb\xbf \t\r\n"


def _blocks(stream: Stream) -> Iterator[bytes]:
    while not stream.ended:
        yield stream.block()


def _copy_all_but_end(blocks: Iterable[bytes], file: IO[bytes]) -> bytes:
    """Gives the end, which has the last two signs and all that is blank around the last."""
    end = b""
    for block in blocks:
        data = end + block
        cut = max(len(data.rstrip(_BLANK)[:-1].rstrip(_BLANK)) - 1, 0)
        file.write(data[:cut])
        end = data[cut:]
    return end


def append_lines(earlier: Stream, added: Stream, file: IO[bytes]) -> None:
    file.write(end := _copy_all_but_end(_blocks(earlier), file))
    if end.rstrip(_BLANK)[-1:] not in b"}":
        raise cannot_append(earlier.name, "its last line is no whole JSON object", "correct that line")
    file.write(b"" if end[-1:] in b"\n" else b"\n")
    file.writelines(_blocks(added))


def append_array(earlier: Stream, added: Stream, file: IO[bytes]) -> None:
    starts = earlier.peek().lstrip(_BLANK).startswith(b"[")
    end = _copy_all_but_end(_blocks(earlier), file).rstrip(_BLANK)
    if not (starts and end.endswith(b"]")):
        raise cannot_append(earlier.name, "it is no whole JSON array")
    file.write(end := end[:-1].rstrip(_BLANK))
    first, is_empty = added.block()[1:], end.endswith(b"[")
    if first.startswith(b"]"):
        file.write(b"]\n" if is_empty else b"\n]\n")
    else:
        file.write(first if is_empty else b"," + first)
        file.writelines(_blocks(added))
