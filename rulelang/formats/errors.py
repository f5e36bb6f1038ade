"""Errors of a whole file, as opposed to those of one record."""

from collections.abc import Sequence

from msgspec import Struct

from rulelang.diagnostics import Refused
from rulelang.values.errors import EvalError
from rulelang.values.json_text import describe

# For each kind of misreading, what can be said of it without its evidence.
_DOUBTS = {
    "total-row": "looks like a total",
    "no-header": "would be the header, but looks like a record",
    "title-row": "would be the header, but looks like a title",
    "second-header": "looks like the header of a second table",
    "decimal": "has a number whose point may mark thousands",
    "quotes": "has quotes that can be read in two ways",
    "delimiter": "could have either of two delimiters",
}
# Those whose evidence is only names.
_OF_NAMES = ("repeated-header", "which-sheet", "records", "encoding")


class FileError(Refused):
    """A file that cannot be read or written."""

    def concealed(self) -> "FileError":
        """The same error with no value of the data, for rules that mask."""
        return self


class ValueFault(FileError):
    """A value that fails where no record can take the error. `context` comes before the cause."""

    def __init__(self, context: str, fault: EvalError) -> None:
        super().__init__(f"{context}: {describe(fault)}", fault.hint)
        self.args = context, fault.without_traceback()

    def concealed(self) -> FileError:
        context, fault = self.args
        plain = ValueFault(context, fault.concealed())
        return FileError(plain.message, plain.hint)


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

    def concealed(self) -> FileError:
        if self.code in _OF_NAMES:
            return self
        place = "it" if self.row is None else f"row {self.row:,}"
        # The regex of a `skip` spells out its row.
        hints = [
            f"{each.purpose}, add the `skip:` that `rulelang init` writes"
            if each.name == "skip" and each.value != "none"
            else str(each)
            for each in self.remedies
        ]
        problem = f"{place} {_DOUBTS.get(self.code, 'can be read in two ways')}"
        return FileError(f"{self.file}: {problem}", "; ".join(hints) or None)


def reason(error: Exception) -> str:
    """Why a file could not be read or written, for a message."""
    if isinstance(error, UnicodeDecodeError):
        line = error.object.count(b"\n", 0, error.start) + 1
        return f"line {line} is not UTF-8; save the file as UTF-8"
    text = error.strerror if isinstance(error, OSError) and error.strerror else str(error)
    return text[:1].lower() + text[1:] if text[1:2].islower() else text


def cannot_read(name: str, error: Exception) -> FileError:
    return FileError(f"cannot read {name}: {reason(error)}")


def cannot_write(name: str, error: Exception) -> FileError:
    return FileError(f"cannot write {name}: {reason(error)}")


def changed(name: str) -> FileError:
    return FileError(f"{name} changed while it was being read", "run again once nothing else writes to it")
