"""The types of PostgreSQL's columns, and the values that their text stands for."""

import re
from collections.abc import Callable
from datetime import UTC, date, datetime
from functools import partial
from typing import Any

from msgspec import Struct

from rulelang.values import types
from rulelang.values.errors import EvalError
from rulelang.values.json_text import parse_json
from rulelang.values.numbers import NumberText
from rulelang.values.types import Type

FAMILY = "postgresql"
NULL = "\\N"
INTEGER_BITS = {"int2": 16, "int4": 32, "int8": 64}
NUMBERS = ("numeric", "float4", "float8", "money")
JSON = ("json", "jsonb")
# The characters that `COPY` writes with a backslash.
ESCAPES = {"\\": "\\\\", "\n": "\\n", "\r": "\\r", "\t": "\\t", "\b": "\\b", "\f": "\\f", "\v": "\\v"}

_INTEGER_DIGITS = 18
_UNESCAPES = {escape: character for character, escape in ESCAPES.items()}
_array_tokens = re.compile(r'(?s)[{}]|"(?:[^"\\]|\\.)*"|[^{},"]+').findall


class PostgresType(Struct, frozen=True):
    """The type of a column. A domain has its own `name`, and the rest from the type that it is built on."""

    name: str  # as SQL spells it
    base: str  # in the catalog, as `int4`; empty for a type that is not built in
    size: int | None = None  # the most digits of a number, or the most characters of a text
    places: int | None = None  # of a number, or of the seconds of a time
    item: "PostgresType | None" = None  # of an array
    point: str = "."  # the decimal mark, which for `money` is the server's

    @property
    def rule_type(self) -> Type:
        """The type that rules find. What they have no type for, they see as text."""
        if self.item:
            return types.list_of(self.item.rule_type)
        if self.base in INTEGER_BITS:
            return Type("number", scale=0)
        if self.base == "numeric" and self.places == 0 and (self.size or 0) > _INTEGER_DIGITS:
            return types.NUMBER  # or an output would give it a column of 64-bit integers
        if self.base in NUMBERS:
            return Type("number", scale=None if self.places is None else max(self.places, 0))
        known = {"bool": types.BOOLEAN, "date": types.DATE, "timestamptz": types.MOMENT}
        known |= dict.fromkeys(("timestamp", "bytea"), types.SEEN_AS_TEXT)
        return types.ANY if self.base in JSON else known.get(self.base, types.TEXT)


def cell_reader(type: PostgresType) -> Callable[[str], Any]:
    """The function from a cell of `COPY` to its value. One that rules have no value for stays text."""
    read = _reader(type)

    def read_cell(cell: str) -> Any:
        if "\\" not in cell:
            return read(cell)
        return None if cell == NULL else read(re.sub(r"\\.", lambda found: _UNESCAPES[found[0]], cell))

    return read_cell


def _reader(type: PostgresType) -> Callable[[str], Any]:
    if type.item:
        return partial(_array, _reader(type.item))
    if type.base == "money":
        return partial(_money, type.point)
    return _READERS.get(type.base, str)


def _number(text: str) -> str:
    return NumberText(text) if text[-1] <= "9" else text  # `NaN` and `Infinity` are text


def _money(point: str, text: str) -> NumberText:
    digits = re.search(r"[0-9](?:.*[0-9])?", text)
    assert digits is not None
    parts = [re.sub("[^0-9]", "", part) for part in digits[0].split(point)]
    return NumberText("-" * ("-" in text or "(" in text) + ".".join(parts))


def _moment(text: str) -> datetime:
    return datetime.fromisoformat(text).astimezone(UTC)


def _or_text(read: Callable[[str], Any], text: str) -> Any:
    try:
        return text if text.endswith(" BC") else read(text)
    except (ValueError, OverflowError, EvalError):
        return text


def _array(read: Callable[[str], Any], text: str) -> Any:
    open: list[list[Any]] = [[]]
    for token in _array_tokens(text[text.index("{") :]):  # any bounds stand ahead of that
        if token == "{":
            open.append([])
        elif token == "}":
            open[-2].append(open.pop())
        elif token[0] == '"':
            open[-1].append(read(re.sub(r"(?s)\\(.)", r"\1", token[1:-1])))
        else:
            open[-1].append(None if token == "NULL" else read(token))
    return open[0][0]


_READERS: dict[str, Callable[[str], Any]] = {
    **dict.fromkeys(INTEGER_BITS, int),
    **dict.fromkeys(NUMBERS, _number),
    **dict.fromkeys(JSON, partial(_or_text, parse_json)),
    "bool": lambda text: text == "t",
    "bpchar": lambda text: text.rstrip(" "),  # as in SQL, its padding is no part of it
    "bytea": lambda text: bytes.fromhex(text[2:]),
    "date": partial(_or_text, date.fromisoformat),
    "timestamp": partial(_or_text, datetime.fromisoformat),
    "timestamptz": partial(_or_text, _moment),
}
