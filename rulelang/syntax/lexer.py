"""A contextual lexer: a word is a keyword only where the parser can take that keyword."""

import re
from collections.abc import Container, Iterable, Mapping

from msgspec import Struct

from rulelang.source import Source, Span
from rulelang.syntax import words

END = "$END"
UNKNOWN = "UNKNOWN"

_next_token = re.compile(
    r"\s*+(?:(?P<WORD>[A-Za-z_]\w*+)|(?P<COMMENT>#.*)"
    rf"|(?P<NUMBER>{words.NUMBER_PATTERN}(?!\w))|(?P<TEXT>{words.TEXT_PATTERN})|(?P<FIELD>{words.FIELD_PATTERN})"
    r"|(?P<SIGN>[=!<>]=|<>|&&|\|\||\?\?|--|[-+*/%=<>!?:,.()\[\]{}])|(?P<UNKNOWN>\w+|.))?"
).match

_GAP = r"(?:\s|#.*+)++"
_NAME = r"[^\s#{}()\[\],:=<>!?*/%+\-\"']++"
_NOT_RESERVED = rf"(?!(?:{'|'.join(sorted(words.RESERVED))})\b)"
_LOOP = rf"{_GAP}{_NOT_RESERVED}{_NAME}{_GAP}(?:in|IN)\b"
_OF = rf"{_GAP}of\b"
# Where a word could be a keyword or a name, what must follow for it to be the keyword.
_KEYWORD_BEFORE = {
    "any": f"{_OF}|{_LOOP}",
    "of": rf"(?!{_GAP}(?:in|IN)\b)",
    "fields": rf"{_GAP}matching\b",
    "exact": rf"(?!(?:{_GAP})?[:.])",
    "optional": rf"(?!(?:{_GAP})?[:.])",
    "from": rf"(?!(?:{_GAP})?[:.])",
}
_ALL_OF_CASE = rf"{_GAP}(?!on{_GAP}(?!\{{|on\b|using\b)|using(?:{_GAP})?[\"'])[^\s{{.]"
_LIST_OF = rf"{_GAP}of{_GAP}\w"
_LIST_OPTION = rf"{_GAP}(?:`|{_NOT_RESERVED}(?!too\s+\w+\s*:){_NAME}(?!\s*:))"
_OPTION = r"(?:(?:too|short|struck|files|same)\s+)?\w+\s*:"
_TEXT_FOLLOWS = rf"(?:{_GAP})?[\"']"
_EQUALS_FOLLOWS = rf"(?:{_GAP})?=(?!=)"
OPTION_TOKENS = ("OPTION", "WHERE_OPTION")
_GENERIC = r"CurrentPeriodValue\w*\s*<\s*[\w.]+\??\s*>(?=\s*\()"


class Token(Struct, gc=False):
    """A token: its terminal, its text and its span."""

    type: str  # the grammar's name for the terminal
    text: str  # for a keyword or a sign, the grammar's spelling
    span: Span


def still_open(tokens: Iterable[Token]) -> list[int]:
    """The positions of the brackets that are open after the last token, outermost first."""
    opened: list[int] = []
    for position, token in enumerate(tokens):
        if token.text in words.CLOSERS:
            opened.append(position)
        elif token.text in words.CLOSERS.values():
            opened.pop()
    return opened


class Lexer:
    """The lexer of one source. `terminals` maps the grammar's keywords and signs to their terminal names."""

    def __init__(self, source: Source, terminals: Mapping[str, str]) -> None:
        self.comments: list[Span] = []
        self._source = source
        self._text = source.text
        self._terminals = terminals
        self._offset = 0
        self._total_depth: int | None = None  # how many brackets are open, within a `total`

    def next(self, wanted: Container[str]) -> Token:
        while True:
            found = _next_token(self._text, self._offset)
            assert found is not None
            kind = found.lastgroup
            if kind is None:
                return Token(END, "", Span(self._source, self._offset, self._offset))
            start, end = found.span(kind)
            if kind != "COMMENT":
                break
            self.comments.append(Span(self._source, start, end))
            self._offset = end
        text = found[kind]
        if kind == "WORD" or (kind == UNKNOWN and text[0].isidentifier()):
            kind, text, end = self._word(start, end, wanted)
        elif kind == "SIGN":
            kind, text, end = self._sign(text, start, end, wanted)
        if kind == "TOTAL" or self._total_depth is not None:
            kind, text, end = self._in_total(kind, text, start, end, wanted)
        self._offset = end
        return Token(kind, text, Span(self._source, start, end))

    def _in_total(
        self, kind: str, text: str, start: int, end: int, wanted: Container[str]
    ) -> tuple[str, str, int]:
        """Outside brackets, a name before `=` starts the next field, even one like `hours` or `matches`."""
        depth = self._total_depth or 0
        if depth == 1 and "TOTAL_FIELD" in wanted and self._match(_EQUALS_FOLLOWS, end):
            written = self._text[start:end]
            if kind == "FIELD" or (written.isidentifier() and written not in words.RESERVED):
                return "TOTAL_FIELD", written, end
        depth += (text in words.CLOSERS) - (text in words.CLOSERS.values())
        self._total_depth = None if text == "}" and not depth else depth
        return kind, text, end

    def _sign(self, text: str, start: int, end: int, wanted: Container[str]) -> tuple[str, str, int]:
        if text == "/" and "REGEX" in wanted and (regex := self._match(words.REGEX_PATTERN, start)):
            return "REGEX", regex[0], regex.end()
        if text == "," and "TEXT_COMMA" in wanted and self._match(_TEXT_FOLLOWS, end):
            return "TEXT_COMMA", text, end
        text = words.ALIASES.get(text, text)
        return self._terminals.get(text, UNKNOWN), text, end

    def _word(self, start: int, end: int, wanted: Container[str]) -> tuple[str, str, int]:
        # `\w` stops at combining marks, which many scripts need.
        while end < len(self._text) and self._text[end] > "/" and ("a" + self._text[end]).isidentifier():
            end += 1
        word = self._text[start:end]
        spelling = words.ALIASES.get(word, word)
        keyword = self._terminals.get(spelling)
        if keyword not in wanted:
            keyword = None
        # In `c ? x + 1 day : y` a keyword comes before a colon; `decimal` and `where` are also options.
        may_be_option = "OPTION" in wanted and (keyword is None or word in ("decimal", "where"))
        if may_be_option and (option := self._match(_OPTION, start)):
            is_where = word == "where" and "WHERE_OPTION" in wanted
            return OPTION_TOKENS[is_where], " ".join(option[0][:-1].split()), option.end()
        as_name = "WORD" in wanted or ("NAME" in wanted and word not in words.RESERVED)
        if keyword and (not as_name or self._is_keyword(word, end, wanted)):
            return keyword, spelling, end
        if not as_name:
            return UNKNOWN, word, end
        if word.startswith("CurrentPeriodValue") and (generic := self._match(_GENERIC, start)):
            return "GENERIC", generic[0], generic.end()
        return "WORD" if "WORD" in wanted else "NAME", word, end

    def _is_keyword(self, word: str, end: int, wanted: Container[str]) -> bool:
        if word == "all":
            follows = _OF if "NUMBER" in wanted else _ALL_OF_CASE
        elif word == "list":
            follows = _LIST_OPTION if "NUMBER" in wanted else _LIST_OF
        elif word == "every":
            follows = _LOOP if "NUMBER" in wanted else rf"{_GAP}text\b"
        else:
            follows = _KEYWORD_BEFORE.get(word, "")
        return self._match(follows, end) is not None

    def _match(self, pattern: str, offset: int) -> re.Match[str] | None:
        return re.compile(pattern).match(self._text, offset)
