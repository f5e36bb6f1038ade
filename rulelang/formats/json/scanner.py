"""A scanner that walks through JSON text of any length, a mark or a whole value at a time."""

import json
import re

import msgspec

from rulelang import limits
from rulelang.formats.errors import FileError
from rulelang.formats.text.chunks import Chunks
from rulelang.values.json_text import json_fault

_LONG_RECORD = 1 << 20
# More than any number's ending, word or escape that the end of the text could have cut in two.
_CUT_TOKEN = 16
_GUESSES = 3

# Finds where a value ends, and keeps next to nothing of it.
_SKIMMER = json.JSONDecoder(object_pairs_hook=len, parse_float=len, parse_int=len, parse_constant=len)
_next_character = re.compile(r"[^ \t\r\n]").search
_object_start = re.compile(r'\{\s*"[^"\\]*"\s*:').match
_split_array = msgspec.json.Decoder(list[msgspec.Raw]).decode


class JsonScanner:
    """A position in a stream of JSON text. Each method raises FileError for text that is no JSON."""

    def __init__(self, chunks: Chunks) -> None:
        self._chunks = chunks
        self._text = ""
        self._offset = 0  # how much of the text has been consumed
        self._line = self._column = 1  # where the text starts
        self._has_guessed = False  # for this text, in `objects`

    def read_more(self) -> bool:
        """False at the end of the input."""
        chunks, unfinished = self._chunks, self._text[self._offset :]
        if chunks.ended:
            return False
        self._line, self._column = self._place(self._offset)
        chunks.read_more()
        # Each try starts at the record's beginning, so a long one is tried only once its text has doubled.
        enough = min(len(unfinished), limits.RECORD_BYTES + 1 - len(unfinished))
        while len(unfinished) > _LONG_RECORD and len(chunks.pending) < enough and not chunks.ended:
            chunks.read_more()
        self._text, self._offset = unfinished + chunks.take(len(chunks.pending)).decode(), 0
        self._has_guessed = False
        return True

    def peek(self) -> str | None:
        """The next character that is no space, or None if more must be read."""
        found = _next_character(self._text, self._offset)
        self._offset = found.start() if found else len(self._text)
        return found and found[0]

    def advance(self) -> None:
        self._offset += 1

    def objects(self) -> bytes | None:
        """As many of an array's next items as are at hand, as JSON Lines, if all are objects.

        It guesses where one ends from how the first begins, and the decoder shows whether that is so.
        """
        text, start = self._text, self._offset
        if self._has_guessed or not (first := _object_start(text, start)):
            return None
        self._has_guessed, end = True, len(text)
        before = text[max(start - 9, 0) : start]
        begins = before[len(before.rstrip()) :].lstrip("\r") + first[0]
        for _ in range(_GUESSES):
            end = text.rfind(begins, start + 1, end)
            if end < 0 or (comma := text.rfind(",", start, end)) < 0 or end - start > limits.RECORD_BYTES:
                return None
            try:
                data = f"[{text[start:comma]}]".encode()
                items = _split_array(msgspec.json.format(data, indent=-1) if "\n" in first[0] else data)
            except (msgspec.DecodeError, RecursionError):
                continue
            lines = b"\n".join(items)
            if b"\r" in lines or not lines.count(b"\n") == lines.count(b"\n{") == len(items) - 1:
                lines = b"\n".join([bytes(item).translate(None, b"\r\n") for item in items])
            if lines.count(b"\n{") != len(items) - 1:
                return None
            self._offset = comma
            return lines
        return None

    def value(self) -> str | None:
        """The text of the next value, or None if more must be read."""
        text, start, ended = self._text, self._offset, self._chunks.ended
        end: int | None
        try:
            _, end = _SKIMMER.raw_decode(text, start)
            if text[start] not in '{["' and end > len(text) - _CUT_TOKEN and not ended:
                end = None
        except json.JSONDecodeError as error:
            is_cut = error.pos > len(text) - _CUT_TOKEN or error.msg.startswith("Unterminated")
            if ended or not is_cut:
                raise self.invalid(json_fault(error).problem, error.pos) from None
            end = None
        except RecursionError:
            raise self.invalid(f"nested past the limit of {limits.NESTING} levels") from None
        if (end or len(text)) - start > limits.RECORD_BYTES:
            limit = f"the limit of {limits.RECORD_BYTES >> 20} MiB"
            raise FileError(
                f"{self._chunks.name}: the record on line {self._place(start)[0]} is past {limit}",
                "if the records are an array inside it, name that with `file { records: path }` or --records",
            )
        self._offset = end or start
        return text[start:end] if end else None

    def _place(self, offset: int) -> tuple[int, int]:
        lines = self._text.count("\n", 0, offset)
        column = offset - self._text.rfind("\n", 0, offset) if lines else self._column + offset
        return self._line + lines, column

    def invalid(self, problem: str, offset: int | None = None) -> FileError:
        line, column = self._place(self._offset if offset is None else offset)
        return FileError(f"{self._chunks.name}: line {line}, column {column} is {problem}")
