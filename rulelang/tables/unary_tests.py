"""The parser of DMN unary tests: `>= 100`, `[1..100)`, `"A","B"`, `not("A")`, `gold`, `-`."""

import re
from typing import NamedTuple

from rulelang.syntax.words import text_value
from rulelang.values.errors import EvalError

_QUOTED = r'"(?:[^"\\]|\\.)*+"'
_negated = re.compile(r"(?is)not\s*\((.*)\)").fullmatch
_compared = re.compile(r"(?s)(<=|>=|!=|<>|<|>|=)\s*(.*)").fullmatch
_interval = re.compile(rf"(?s)([\[\](])\s*((?:{_QUOTED}|[^\"])*?)\s*\.\.\s*(.*)([\[\])])").fullmatch
_called = re.compile(rf"(date|date and time|moment)\s*\(\s*({_QUOTED})\s*\)").fullmatch
_SIGNS = str.maketrans({"≤": "<=", "≥": ">=", "≠": "!="})
_quoted_or_not = re.compile(rf'(?s)({_QUOTED})|[“„"]([^"“”]*+)["“”]|[^"“„]++').sub
_escapes = re.compile(r"""(?:\\u[0-9a-fA-F]{4})+|\\[\\"'nrt]""").sub
_NUMBER = r"[-+]?[0-9][0-9.,]*"
# Bare words that were surely meant as something else, each with what to write.
_NOT_TEXT = [
    (re.compile(pattern).search, hint)
    for pattern, hint in (
        (r"^['‘’`„“”]|['‘’`“”]$", 'put text in double quotes, as in `"GB", "US"`'),
        (rf"^(?:(?i:from|between) )?{_NUMBER}(?: +[-–—] +| ?[–—…] ?| (?i:to|and) ){_NUMBER}$",
         "a range is like `[3..10]`, and a test does no arithmetic"),
        (rf"^{_NUMBER} ?(?:[+*] ?| / |\*\* ?){_NUMBER}", "a test does no arithmetic: write the result"),
        (rf"^{_NUMBER} ?\+$", "write it as in `>= 65`"),
        (r"(?i)\w (?:or|\|\|?) \w|\w\|\w|\w ?; ?\w", "put commas between the options"),
        (r"(?i)^(?:not |!)\w", 'write it as in `not("A")`'),
        (r"\*|^\?", "a test has no wildcards: `-` is anything, and patterns go under `keys:`"),
    )
]  # fmt: skip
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
    text = _quoted_or_not(_in_plain_signs, cell).strip()
    if text in ("", "-", "–"):
        return None
    negated = _negated(text)
    return UnaryTests(
        [_option(item, cell) for item in _items(negated[1] if negated else text, cell, decimal)],
        bool(negated),
    )


def _in_plain_signs(part: re.Match[str]) -> str:
    """A word processor's quotes and signs as those of a test. What stands in quotes stays as it is."""
    return part[1] or (part[0].translate(_SIGNS) if part[2] is None else f'"{part[2]}"')


def _unescaped(escape: re.Match[str]) -> str:
    return text if isinstance(text := text_value(f'"{escape[0]}"'), str) else escape[0]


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
        return Endpoint("quoted", _escapes(_unescaped, text[1:-1]))
    if text in ("", "-") or re.search(r'["<>=\[\]]|\.\.|^\(|^\w+\(', text):
        raise EvalError("is no test", cell, _EXAMPLES)
    for is_meant_otherwise, hint in _NOT_TEXT:
        if is_meant_otherwise(text[:500]):
            raise EvalError("is no test", cell, f"{hint}; if it is plain text, put it in double quotes")
    return Endpoint("bare", text)
