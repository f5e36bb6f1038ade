"""Says what is wrong where a parse stops, in the author's terms. The likely slips come first."""

import re
import unicodedata
from collections.abc import Callable

from rulelang.diagnostics import Diagnostic, Edit
from rulelang.source import Span
from rulelang.syntax import words
from rulelang.syntax.lexer import END, Token
from rulelang.wording import joined, nearest

_CLOSERS = {"{": "}", "[": "]", "(": ")"}
_TYPOGRAPHIC = "“”„‟‘’‚«»"
_COMPARISONS = {"==", "=", "!=", "<", "<=", ">", ">="}
_STATEMENTS = {"set", "let", "route", "case", "split", "spawn", "stage", "test", "input", "param", "require"}
_STATEMENTS |= {"drop", "keep", "rename", "include"}
_NOT_FIRST = {"contains": "does not contain", "matches": "does not match"}
_NOT_FIRST |= {"starts": "does not start", "ends": "does not end"}
_OPERATOR_WORDS = (
    "and",
    "or",
    "contains",
    "matches",
    "like",
    "between",
    "starts",
    "ends",
    "does",
    "ignoring",
)
_PHRASES = {"TEXT": "text in quotes", "NAME": "a name", "WORD": "a name", "OPTION": "an option"}


class _Stop:
    """The place where a parse stopped: what was read, what came next and what could have."""

    def __init__(self, tokens: list[Token], token: Token, wanted: set[str]) -> None:
        self.tokens = tokens
        self.wanted = wanted
        self.span = token.span
        self.at_end = token.type == END
        self.found = token.span.text
        self.rest = token.span.source.text[token.span.start :].partition("\n")[0]
        self.last = tokens[-1] if tokens else token
        self.wants_value = "REGEX" in wanted
        self.after_value = "??" in wanted or "and" in wanted
        self.open: list[int] = []
        for position, earlier in enumerate(tokens):
            if earlier.text in _CLOSERS:
                self.open.append(position)
            elif earlier.text in _CLOSERS.values():
                self.open.pop()

    def ahead(self, length: int) -> Span:
        return Span(self.span.source, self.span.start, self.span.start + length)

    def insert(self, text: str) -> Edit:
        return Edit(Span(self.span.source, self.last.span.end, self.last.span.end), text)


def _fault(span: Span, message: str, hint: str | None = None, fix: Edit | None = None) -> Diagnostic:
    return Diagnostic("error", "syntax", message, span, hint, fix=fix)


def _foreign_comment(stop: _Stop) -> Diagnostic | None:
    start = stop.span.start
    if stop.last.text == "/" and stop.last.span.end == start:
        start -= 1
    span = Span(stop.span.source, start, start + 2)
    if span.text not in ("--", "//", "/*"):
        return None
    return _fault(span, f"`{span.text}` does not start a comment", "comments start with `#`", Edit(span, "#"))


def _unclosed_literal(stop: _Stop) -> Diagnostic | None:
    line = stop.ahead(len(stop.rest))
    if stop.found and stop.found in _TYPOGRAPHIC:
        straight = re.sub(f"[{_TYPOGRAPHIC}]", '"', stop.rest)
        hint = 'write straight quotes (") in place of the ones that word processors put in'
        return _fault(stop.span, f"{stop.found} is a typographic quote", hint, Edit(line, straight))
    if stop.found in ('"', "'"):
        return _fault(line, "this text is never closed", f"end it with {stop.found} on the same line")
    if stop.found == "`":
        return _fault(line, "this field name is never closed", "end it with a backtick")
    if (
        stop.found == "/"
        and stop.wants_value
        and stop.last.text in ("matches", "match", "matching", "by", ",")
    ):
        hint = "end it with `/` on the same line; a slash inside it is `\\/`"
        return _fault(line, "this regex is never closed", hint)
    return None


def _keyword_as_name(stop: _Stop) -> Diagnostic | None:
    after = stop.rest[len(stop.found) :].lstrip()
    used_as_name = re.match(r"[=<>*+.,:)\]}]|!=|is\b|in\b|$", after) or not stop.wants_value
    if stop.found in words.RESERVED and "NAME" in stop.wanted and "FIELD" not in stop.wanted:
        if stop.span.line != stop.last.span.line:
            return None
        return _fault(
            stop.span, f"`{stop.found}` is a keyword, so it cannot be a name", "choose another name"
        )
    if stop.found in words.RESERVED and "FIELD" in stop.wanted and used_as_name:
        span = stop.span
    elif stop.last.span.text in words.RESERVED and stop.found in {*_COMPARISONS, "is", ",", "*", "+"}:
        span = stop.last.span
        if "FIELD" not in stop.wanted and stop.last.text != "each":
            return None
        if len(stop.tokens) > 1 and stop.last.text not in ("not", "if", "each"):
            return None
    else:
        return None
    hint = f"for a field of that name, put it in backticks: `{span.text}`"
    return _fault(span, f"`{span.text}` is a keyword", hint, Edit(span, f"`{span.text}`"))


def _unclosed_bracket(stop: _Stop) -> Diagnostic | None:
    if stop.found in _CLOSERS.values() and not stop.open:
        return _fault(stop.span, f"this `{stop.found}` closes nothing", "remove it", Edit(stop.span, ""))
    if not stop.open:
        return None
    opener = stop.tokens[stop.open[-1]]
    closer = _CLOSERS[opener.text]
    goes_on = stop.found in _STATEMENTS and stop.span.line > stop.last.span.line
    goes_on |= stop.found in ("to", "then", "when", "else", "discard", "reject") and "," in stop.wanted
    if closer not in stop.wanted or not (stop.at_end or stop.found in _CLOSERS.values() or goes_on):
        return None
    where = "at the end" if stop.at_end else f"before the `{stop.found}` on line {stop.span.line}"
    return _fault(opener.span, f"this `{opener.text}` is never closed", f"add `{closer}` {where}")


def _bad_operator(stop: _Stop) -> Diagnostic | None:
    if stop.found in _COMPARISONS and "and" in stop.wanted and "==" not in stop.wanted:
        return _fault(
            stop.span, "comparisons do not chain", "write `a < b and b < c`, or `b between a and c`"
        )
    if stop.last.text == "not" and stop.found in _NOT_FIRST:
        span, text = stop.last.span.to(stop.span), _NOT_FIRST[stop.found]
        return _fault(span, f"`not {stop.found}` is no operator", f"write `{text}`", Edit(span, text))
    if stop.last.text in ("is", "not") and "WORD" in stop.wanted:
        return _fault(
            stop.span, "`is` takes a word such as `null` or `empty`", "to compare values, write `==`"
        )
    if stop.found in ("if", "not", "each") and stop.wants_value:
        return _fault(
            stop.span, f"`{stop.found}` cannot stand here", f"put the whole `{stop.found}` in parentheses"
        )
    return None


def _misspelled_keyword(stop: _Stop) -> Diagnostic | None:
    if not stop.found.isidentifier():
        return None
    keywords = [word for word in sorted(stop.wanted) if word.islower()]
    if stop.after_value:  # a unit or a short operator is close to too many names
        keywords = [word for word in keywords if len(word) > 3 or word in _STATEMENTS]
    exact = stop.found.lower() if stop.found.lower() in stop.wanted else None
    meant = exact or nearest(stop.found, keywords)
    if meant is None or (not exact and "," in stop.wanted and stop.span.line > stop.last.span.line):
        return None
    return _fault(stop.span, _unexpected(stop), f"did you mean `{meant}`?", Edit(stop.span, meant))


def _missing_word(stop: _Stop) -> Diagnostic | None:
    starts_value = bool(re.match(r"[\w`\"'{\[!]", stop.found))
    if "then" in stop.wanted:
        hint = "an arm here reads `when condition then value`; `to` belongs in a `route`"
        if stop.found != "to":
            hint = "write `then` between the condition and its value"
        return _fault(stop.span, f"`then` is missing before {_found(stop)}", hint, stop.insert(" then"))
    if stop.found == "then" and "to" in stop.wanted:
        hint = (
            "an arm of a `route` ends in `to port`, `discard`, `reject` or a block; for a value, use `case`"
        )
        return _fault(stop.span, "a `route` has no `then`", hint)
    if starts_value and stop.open and "," in stop.wanted and not {"when", "set"} & stop.wanted:
        before = [token.text for token in stop.tokens[max(stop.open[-1] - 2, 0) : stop.open[-1]]]
        items = f"the conditions of `{' '.join(before)}`" if before[-1:] == ["of"] else "items"
        return _fault(
            stop.span,
            f"a comma is missing before {_found(stop)}",
            f"separate {items} with commas",
            stop.insert(","),
        )
    if stop.last.text == "," and stop.found == "}" and stop.open:
        return _fault(stop.last.span, "nothing follows this comma", "remove it", Edit(stop.last.span, ""))
    return None


def _stray_name(stop: _Stop) -> Diagnostic | None:
    if not stop.found.isidentifier():
        return None
    if "set" in stop.wanted and re.match(r"\w+\s*=(?!=)", stop.rest) and stop.last.span.line < stop.span.line:
        return _fault(stop.span, _unexpected(stop), f"to write a field, start with `set {stop.found} =`")
    if stop.last.type in ("NAME", "WORD") and stop.last.span.line == stop.span.line and "." in stop.wanted:
        name = stop.last.span.to(stop.span).text
        return _fault(stop.span, _unexpected(stop), f"a field name with spaces goes in backticks: `{name}`")
    return None


def _found(stop: _Stop) -> str:
    if stop.at_end:
        return "the end"
    if len(stop.found) == 1 and not stop.found.isascii():
        return f"the character U+{ord(stop.found):04X} ({unicodedata.name(stop.found, 'unnamed').lower()})"
    return stop.span.quoted()


def _unexpected(stop: _Stop) -> str:
    wanted = set(stop.wanted)
    phrases = []
    if stop.wants_value:
        return f"expected a value, but found {_found(stop)}"
    if "set" in wanted:
        return (
            f"expected {'an operator or ' if stop.after_value else ''}a statement, but found {_found(stop)}"
        )
    if stop.after_value:
        phrases.append("an operator")
        wanted -= {*_OPERATOR_WORDS, *_COMPARISONS, *"in is not ? ?? + - * / % . [ (".split()}
        wanted = {word for word in wanted if f"{word.removesuffix('s')}s" not in wanted or word == "needs"}
    if {"NAME", "WORD"} & wanted:
        wanted = {word for word in wanted if not word.islower()}
    phrases += dict.fromkeys(phrase for name, phrase in _PHRASES.items() if name in wanted)
    phrases += [f"`{word}`" for word in sorted(wanted, reverse=True) if not word.isupper() and word != "."]
    phrases += ["the end"] if END in wanted else []
    return f"expected {joined(phrases)}, but found {_found(stop)}"


_SLIPS: tuple[Callable[[_Stop], Diagnostic | None], ...] = (
    _foreign_comment,
    _unclosed_literal,
    _keyword_as_name,
    _unclosed_bracket,
    _bad_operator,
    _misspelled_keyword,
    _missing_word,
    _stray_name,
)


def explain_slip(tokens: list[Token], token: Token, wanted: set[str]) -> Diagnostic:
    stop = _Stop(tokens, token, wanted)
    found = next(filter(None, (slip(stop) for slip in _SLIPS)), None)
    return found or _fault(stop.span, _unexpected(stop))
