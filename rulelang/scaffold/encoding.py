"""Proposing the encoding of a file that is not UTF-8. A run never does, as a person must confirm it."""

import codecs
import re
from contextlib import closing

import chardet

from rulelang.formats.streams import Stream
from rulelang.io.files.inputs import InputFile

_MOST_BYTES = 100_000
# These are named for Western text, which is nearly always saved with the `€` of cp1252.
_WESTERN = ("iso8859-1", "iso8859-15", "cp1252")


def proposed_encoding(file: InputFile) -> tuple[str, str] | None:
    """The encoding, and a word of the file as it then reads. None if the file seems to be no text."""
    sample = b""
    with closing(Stream.open(file.path, file.compression)) as stream:
        while len(sample) < _MOST_BYTES and not stream.ended:
            sample += b"".join([line for line in stream.block().splitlines(True) if not line.isascii()])
    if not (found := chardet.detect(sample[:_MOST_BYTES])["encoding"]):
        return None
    name = "cp1252" if codecs.lookup(found).name in _WESTERN else found.lower()
    words = re.findall(r"\w*[^\0-\x7f\s]\w*", sample[:_MOST_BYTES].decode(name, "replace"))
    return name, next((word for word in words if len(word) > 3), "".join(words[:1]))[:40]
