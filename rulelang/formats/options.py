"""The options that say how an input file is laid out."""

from collections.abc import Mapping
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from rulelang.formats.errors import ValueFault
from rulelang.values.errors import EvalError
from rulelang.values.patterns import Pattern

LAST_HEADER_ROW = 1_000_000
_DELIMITER_NAMES = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "pipe": "|", "space": " "}


class ReadOptions(Struct, frozen=True):
    """The options of a `file` block and of its flags, each None unless it was stated."""

    delimiter: str | None = None
    encoding: str | None = None
    header: int | Literal["none"] | None = None
    sheets: tuple[str, ...] | Literal["all"] | None = None
    quotes: str | None = None
    short_rows: str | None = None
    skip: tuple[Pattern, ...] | None = None
    records: tuple[str, ...] | None = None
    starts: Pattern | None = None
    keeps_rest: bool | None = None  # `skip` ends in `none`: each row that it leaves is a record, however odd
    # The rest follows from the rules.
    decimal: str | None = None
    other_names: Mapping[str, tuple[str, ...]] = {}  # by the name of a field
    may_be_numbers: tuple[str | Pattern, ...] = ()  # the fields that the rules may read as numbers
    has_wildcards: bool = False  # an empty cell is usual, as in a rule table, and so no sign of a total

    @property
    def has_header(self) -> bool:
        return self.header != "none"

    @property
    def has_only_records(self) -> bool:
        """Whether `skip` says that no row which it leaves is a total or a header."""
        return bool(self.keeps_rest) or self.skip == ()

    @property
    def header_row(self) -> int | None:
        return self.header if isinstance(self.header, int) else None

    @property
    def sheet(self) -> str | None:
        """The one sheet to read. An input with several is split up before it is opened."""
        return self.sheets[0] if isinstance(self.sheets, tuple) else None

    def over(self, others: "ReadOptions") -> "ReadOptions":
        """These options, and the others where these state nothing."""
        stated = {name: value for name in STATED_OPTIONS if (value := getattr(self, name)) is not None}
        return replace(others, **stated)

    def skips(self, text: str) -> bool:
        try:
            return any(pattern.search(text) for pattern in self.skip) if self.skip else False
        except EvalError as error:
            raise ValueFault("`skip` fails", error) from None


STATED_OPTIONS = ReadOptions.__struct_fields__[: ReadOptions.__struct_fields__.index("decimal")]
RULES_OPTIONS = ReadOptions.__struct_fields__[len(STATED_OPTIONS) :]


def delimiter_named(text: str) -> str | None:
    """The delimiter that a user means, if it can be one."""
    mark = _DELIMITER_NAMES.get(text, text)
    return mark if len(mark) == 1 and mark.isascii() and mark not in '"\r\n\0' else None


def is_text_encoding(name: str) -> bool:
    try:
        "".encode(name)
    except (LookupError, ValueError):
        return False
    return True
