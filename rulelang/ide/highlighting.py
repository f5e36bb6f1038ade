r"""The syntax highlighting rules, which need no parse. Pygments, VS Code and Vim all run this one table.

Whether `to` is a keyword or a field, and `/` a division or a regex, depends on whether a value is due.
So a rule can name what is `due` after it. The rules for that get one try at the next token; all other
tokens are read by ANYWHERE. The first rule that matches wins. Since nothing is remembered for longer
than one token, half-typed text cannot spoil the colours below it.

Patterns stay on one line and use only what all three have: `(?:)`, `(?=)`, `(?!)`, `|`, `* + ?`, classes,
`\s` and `\w`.
"""

import re
from collections.abc import Iterable
from typing import Literal, NamedTuple

from rulelang.ide import vocabulary
from rulelang.syntax.words import ALIASES

Role = Literal[
    "comment", "text", "regex", "number", "constant", "unit", "keyword", "operator", "sign", "punctuation",
    "function", "type", "key", "name",
]  # fmt: skip
Due = Literal["value", "type", "choice"]


class Rule(NamedTuple):
    """A token pattern, its role, and what is expected after it."""

    role: Role
    pattern: str
    due: Due | None = None


_GAP = r"[ \t]+"
_ANY_GAP = r"[ \t]*"


def _one_of(phrases: Iterable[str]) -> str:
    """Any of the phrases as whole words, also in SQL's upper case, and the longest first."""
    spellings = {word: f"(?:{word}|{alias})" for alias, word in ALIASES.items() if alias.isalpha()}
    patterns = [
        _GAP.join(spellings.get(word, word) for word in phrase.split())
        for phrase in sorted(set(phrases), key=lambda phrase: (-len(phrase), phrase))
    ]
    return rf"(?:{'|'.join(patterns)})(?!\w)"


_WORD = r"(?![0-9])\w+(?!\w)"
_NAME = rf"(?:{_WORD}|`(?:[^`\n]|``)*`)"
_PATH = rf"{_NAME}(?:\.{_NAME})*"
_RESERVED = _one_of(word for word in vocabulary.RESERVED if word not in ALIASES)
_LOOP = rf"(?:any|every)(?={_GAP}(?!{_RESERVED}){_WORD}{_GAP}{_one_of(['in'])})"
_GROUP = _one_of(["all of", "any of"])
_FIELDS = _one_of(["fields matching"])
_CHOICES = {word for choices in vocabulary.OPTIONS.values() for word in choices} - {"list"}
_OPTIONS = _one_of(option for option, choices in vocabulary.OPTIONS.items() if choices or " " in option)

COMMENT = Rule("comment", "#.*")
ESCAPE = rf"\\(?:u{'[0-9a-fA-F]' * 4}|.)"
# Whether a text starts as statements do. In the REPL, it may be an expression instead.
STATEMENT = re.compile(rf"(?:\s|#.*)*+{_one_of(vocabulary.STATEMENTS)}(?!{_ANY_GAP}[-+*/%=<>!?.])(?![(\[])")

_CALL = Rule("function", rf"{_one_of(vocabulary.FUNCTIONS)}(?={_ANY_GAP}\()")

ANYWHERE = (
    COMMENT,
    Rule("text", r""""(?:[^"\\\n]|\\.?)*"?|'(?:[^'\\\n]|\\.?)*'?"""),
    Rule("number", r"(?:[0-9]+(?:\.[0-9]+)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"),
    Rule("key", rf"{_OPTIONS}{_ANY_GAP}:", "choice"),
    Rule("key", rf"(?!{_one_of(vocabulary.CONSTANTS + vocabulary.UNITS)}{_GAP}){_PATH}{_ANY_GAP}:", "type"),
    Rule("constant", _one_of(vocabulary.CONSTANTS)),
    Rule("unit", _one_of(vocabulary.UNITS)),
    Rule("operator", _one_of([*vocabulary.TESTS, "ignoring case", "alphabetically"])),
    Rule("operator", _one_of([*vocabulary.WORD_OPERATORS, "and", "or", "not", "is"]), "value"),
    Rule("keyword", rf"{_GROUP}{_ANY_GAP}\{{", "value"),
    Rule("keyword", rf"case{_GAP}all(?={_GAP}(?!{_one_of(['on', 'using'])}){_NAME})", "value"),
    Rule(
        "keyword",
        rf"on{_GAP}error{_GAP}{_one_of(['send original', 'send reference', 'send', 'discard', 'stop'])}",
    ),
    Rule("keyword", rf"""else(?={_GAP}(?:to{_GAP}(?!{_one_of(["when", "with"])})\w|reject{_ANY_GAP}["']))"""),
    Rule("keyword", _one_of(["route all", "date order", "repeated hour", "update every text to", "discard"])),
    Rule("keyword", f"{_FIELDS}|{_one_of(vocabulary.KEYWORDS)}", "value"),
    Rule("name", rf"\.?(?:{_NAME}|`.*)"),
    Rule("sign", r"[-+*/%=<>!?&|]=?", "value"),
    Rule("punctuation", r"[(\[,:]", "value"),
    Rule("punctuation", r"[)\]{}.]"),
)

_VALUE = (
    Rule("regex", r"/(?:[^/\\\[\n]|\\.?|\[(?:[^\]\\\n]|\\.)*\]|\[)*(?:/\w*)?"),
    _CALL,
    Rule("name", rf"(?!{_RESERVED}|{_GROUP}|{_LOOP}|{_FIELDS}|{_PATH}:){_WORD}"),
)
_TYPE = rf"(?:list{_GAP}of{_GAP})*{_one_of(vocabulary.TYPES)}(?:{_GAP}exact(?!\w|{_ANY_GAP}[:.]))?"

DUE: dict[Due, tuple[Rule, ...]] = {
    "value": _VALUE,
    "type": (_CALL, Rule("type", f"(?!{_GROUP}|{_LOOP}){_TYPE}"), *_VALUE),
    "choice": (Rule("constant", _one_of(_CHOICES)),),
}
