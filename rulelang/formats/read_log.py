"""What a reader reports besides its records: the rows that it skipped, and notes."""

from collections.abc import Sequence

from msgspec import Struct

from rulelang.formats.errors import ValueFault
from rulelang.values.errors import EvalError
from rulelang.values.patterns import Pattern
from rulelang.wording import cut

SHOWN_SKIPPED = 3
_SHOWN_LENGTH = 80


class DataWarning(Struct, frozen=True):
    """A warning about the data."""

    code: str
    message: str
    hint: str | None = None

    def __str__(self) -> str:
        return f"{self.message}; {self.hint}" if self.hint else self.message


class ReadLog:
    """The log of one input, which is whole once its last batch has been read."""

    def __init__(self, name: str = "", skip: Sequence[Pattern] | None = None) -> None:
        self.name = name
        self.skipped = 0  # rows that are not blank, and no record or header
        self.examples: list[str] = []  # the first of those below the header
        self.notes: list[str] = []
        self._skip = skip or ()

    def may_skip(self, data: bytes) -> bool:
        """False where no row of the data can match `skip`."""
        # An accent may stand in the data in its other form.
        texts = [each.required_text for each in self._skip]
        return any(not text.isascii() or text.encode() in data for text in texts)

    def without_skipped(self, rows: list[str]) -> list[str]:
        """The rows that `skip` leaves. The others are counted."""
        try:
            matched = {at for pattern in self._skip for at in pattern.matching_positions(rows)}
        except EvalError as error:
            raise ValueFault(f"{self.name}: `skip` fails", error) from None
        skipped = [rows[at] for at in sorted(matched) if rows[at].strip()]
        self.skipped += len(skipped)
        self.examples += [cut(row, _SHOWN_LENGTH) for row in skipped[: SHOWN_SKIPPED - len(self.examples)]]
        return [row for at, row in enumerate(rows) if at not in matched] if matched else rows

    def without_skipped_lines(self, data: bytes) -> bytes:
        if not self.may_skip(data):
            return data
        return "\n".join(self.without_skipped(lines_of(data.decode()))).encode()


def lines_of(text: str) -> list[str]:
    """The lines, without their ends. After a last line end comes an empty one."""
    return (text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text).split("\n")
