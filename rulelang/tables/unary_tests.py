"""The parser of DMN unary tests: `>= 100`, `[1..100)`, `"A","B"`, `not("A")`, `gold`, `-`."""

import re
from typing import NamedTuple

from rulelang.values.errors import EvalError

_QUOTED = r'"(?:[^"\\]|\\.)*+"'
_negated = re.compile(r"(?is)not\s*\((.*)\)").fullmatch
_compared = re.compile(r"(?s)(<=|>=|!=|<>|<|>|=)\s*(.*)").fullmatch
_interval = re.compile(rf"(?s)([\[\](])\s*((?:{_QUOTED}|[^\"])*?)\s*\.\.\s*(.*)([\[\])])").fullmatch
_called = re.compile(rf"(date|date and time|moment)\s*\(\s*({_QUOTED})\s*\)").fullmatch
_SIGNS = str.maketrans({"≤": "<=", "≥": ">=", "≠": "!=", "“": '"', "”": '"'})
_EXAMPLES = 'a test is like `>= 100`, `[1..100)`, `"A", "B"`, `not("A")` or `-`; other text goes in quotes'


class Endpoint(NamedTuple):
    """A value in a test: `bare`, `quoted`, or the text given to `date` or `moment`."""

    kind: str
    text: str


# An operator of the language with its right side.
Bound = tuple[str, Endpoint]


class UnaryTests(NamedTuple):
    """A cell's tests. It holds if all the bounds of any one option do; or, if `negated`, of none."""

    options: list[list[Bound]]
    negated: bool


def parse_unary_tests(cell: str, decimal: str | None) -> UnaryTests | None:
    """None for a cell that always holds. Raises EvalError."""
    text = cell.translate(_SIGNS).strip()
    if text in ("", "-", "–"):
        return None
    negated = _negated(text)
    return UnaryTests(
        [_option(item, cell) for item in _items(negated[1] if negated else text, cell, decimal)],
        bool(negated),
    )


def _items(text: str, cell: str, decimal: str | None) -> list[str]:
    items, start = [], 0
    for found in re.finditer(rf"(?s){_QUOTED}|(?<=[0-9])(,)(?=[0-9])|(,)", text):
        if found[1] and decimal != ",":
            hint = (
                "for a list, put a space after the comma; for a decimal comma, "
                'write `decimal: ","` in the block'
            )
            raise EvalError("has a comma between two digits", cell, hint)
        if found[2]:
            items.append(text[start : found.start()])
            start = found.end()
    return [item.strip() for item in (*items, text[start:])]


def _option(item: str, cell: str) -> list[Bound]:
    if found := _compared(item):
        return [({"=": "==", "<>": "!="}.get(found[1], found[1]), _endpoint(found[2], cell))]
    if ".." in item and len(item) < 500 and (found := _interval(item)):
        return [
            (">=" if found[1] == "[" else ">", _endpoint(found[2], cell)),
            ("<=" if found[4] == "]" else "<", _endpoint(found[3].strip(), cell)),
        ]
    return [("==", _endpoint(item, cell))]


def _endpoint(text: str, cell: str) -> Endpoint:
    if found := _called(text):
        return Endpoint("date" if found[1] == "date" else "moment", found[2][1:-1])
    if re.fullmatch(f"(?s){_QUOTED}", text):
        return Endpoint("quoted", re.sub(r'\\(["\\])', r"\1", text[1:-1]))
    if text in ("", "-") or re.search(r'["<>=\[\]]|\.\.|^\(|^\w+\(', text):
        raise EvalError("is no test", cell, _EXAMPLES)
    return Endpoint("bare", text)
