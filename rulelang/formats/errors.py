"""Errors of a whole file, as opposed to those of one record."""

from collections.abc import Sequence

from msgspec import Struct

from rulelang.diagnostics import Refused


class FileError(Refused):
    """A file that cannot be read or written."""


class Remedy(Struct, frozen=True):
    """A line for the rules that settles how a file is read. It replaces any line with the same name."""

    purpose: str  # begins a sentence: "to leave it out"
    name: str  # of an option of the `file` block, or of a setting: "skip", "decimal"
    value: str  # as the rules write it: `/^Total,/`, `none`, `","`
    is_setting: bool = False

    @property
    def line(self) -> str:
        """As it stands in a block, or at the top of the rules if it is a setting."""
        return f"{self.name} {self.value}" if self.is_setting else f"{self.name}: {self.value}"

    def __str__(self) -> str:
        return f"{self.purpose}, write `{self.line if self.is_setting else f'file {{ {self.line} }}'}`"


class Misread(FileError):
    """A file that can be read in two ways. Each of its `remedies` chooses one, and the likeliest is first.

    `code` names the kind, such as `total-row`. `row` is where the evidence stands, if it has one place.
    """

    def __init__(
        self, code: str, file: str, problem: str, remedies: Sequence[Remedy], row: int | None = None
    ) -> None:
        super().__init__(f"{file}: {problem}", "; ".join(map(str, remedies)) or None)
        self.code, self.file, self.problem = code, file, problem
        self.remedies, self.row = tuple(remedies), row
        self.args = code, file, problem, remedies, row  # for pickle


def reason(error: Exception) -> str:
    """Why a file could not be read or written, for a message."""
    if isinstance(error, UnicodeDecodeError):
        line = error.object.count(b"\n", 0, error.start) + 1
        return f"line {line} is not UTF-8; save the file as UTF-8"
    text = error.strerror if isinstance(error, OSError) and error.strerror else str(error)
    return text[:1].lower() + text[1:] if text[1:2].islower() else text


def cannot_read(name: str, error: Exception) -> FileError:
    return FileError(f"cannot read {name}: {reason(error)}")


def changed(name: str) -> FileError:
    return FileError(f"{name} changed while it was being read", "run again once nothing else writes to it")
