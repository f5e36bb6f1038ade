"""Says what is wrong where a parse stops, in the author's terms. The likely slips come first."""

import re
from collections.abc import Callable

from rulelang.diagnostics import Diagnostic, Edit
from rulelang.source import Span
from rulelang.syntax import foreign_syntax, words
from rulelang.syntax.error_context import COMPARISONS, ParseErrorContext, fault
from rulelang.syntax.lexer import Token
from rulelang.syntax.words import CLOSERS
from rulelang.wording import nearest

_TYPOGRAPHIC = "“”„‟‘’‚«»"
_STATEMENTS = {"set", "let", "route", "case", "split", "spawn", "stage", "test", "input", "param", "require"}
_STATEMENTS |= {"drop", "keep", "rename", "include"}


def _foreign_comment(stop: ParseErrorContext) -> Diagnostic | None:
    start = stop.span.start
    if stop.last.text == "/" and stop.last.span.end == start:
        start -= 1
    span = Span(stop.span.source, start, start + 2)
    if span.text not in ("--", "//", "/*") or stop.last.text in ("matches", "match", "matching", "by"):
        return None
    return fault(span, f"`{span.text}` does not start a comment", "comments start with `#`", Edit(span, "#"))


def _unclosed_literal(stop: ParseErrorContext) -> Diagnostic | None:
    line = stop.ahead(len(stop.rest))
    if stop.found and stop.found in _TYPOGRAPHIC:
        straight = re.sub(f"[{_TYPOGRAPHIC}]", '"', stop.rest)
        hint = 'write straight quotes (") in place of the ones that word processors put in'
        return fault(stop.span, f"{stop.found} is a typographic quote", hint, Edit(line, straight))
    if stop.last.type == "TEXT" and stop.last.span.end == stop.span.start and stop.found.isidentifier():
        quote = stop.last.text[0]
        return stop.unexpected(f"the text ended at the {quote} before this; one inside it is `\\{quote}`")
    if stop.found in ('"', "'"):
        return fault(line, "this text is never closed", f"end it with {stop.found} on the same line")
    if stop.found == "`":
        return fault(line, "this field name is never closed", "end it with a backtick")
    if (
        stop.found == "/"
        and stop.wants_value
        and stop.last.text in ("matches", "match", "matching", "by", ",")
    ):
        hint = "end it with `/` on the same line; a slash inside it is `\\/`"
        return fault(line, "this regex is never closed", hint)
    return None


def _keyword_as_name(stop: ParseErrorContext) -> Diagnostic | None:
    after = stop.rest[len(stop.found) :].lstrip()
    used_as_name = re.match(r"[=<>*+.,:)\]}]|!=|is\b|in\b|$", after) or not stop.wants_value
    if stop.found in words.RESERVED and "NAME" in stop.wanted and "FIELD" not in stop.wanted:
        if stop.span.line != stop.last.span.line:
            return None
        return fault(stop.span, f"`{stop.found}` is a keyword, so it cannot be a name", "choose another name")
    if stop.found in words.RESERVED and "FIELD" in stop.wanted and used_as_name:
        span = stop.span
    elif stop.last.span.text in words.RESERVED and stop.found in {*COMPARISONS, "is", ",", "*", "+"}:
        span = stop.last.span
        if "FIELD" not in stop.wanted and stop.last.text != "each":
            return None
        if len(stop.tokens) > 1 and stop.last.text not in ("not", "if", "each"):
            return None
    else:
        return None
    hint = f"for a field of that name, put it in backticks: `{span.text}`"
    return fault(span, f"`{span.text}` is a keyword", hint, Edit(span, f"`{span.text}`"))


def _unclosed_bracket(stop: ParseErrorContext) -> Diagnostic | None:
    closers = [CLOSERS[stop.tokens[position].text] for position in stop.open]
    if stop.found in CLOSERS.values() and stop.found not in closers and set(closers) <= {"}"}:
        return fault(stop.span, f"this `{stop.found}` closes nothing", "remove it", Edit(stop.span, ""))
    if not stop.open:
        return None
    opener = stop.tokens[stop.open[-1]]
    closer = CLOSERS[opener.text]
    goes_on = stop.found in _STATEMENTS and stop.span.line > stop.last.span.line
    goes_on |= stop.found in ("to", "then", "when", "else", "discard", "reject") and "," in stop.wanted
    goes_on |= stop.found in ("when", "else") and "set" in stop.wanted and len(stop.open) > 1
    if closer not in stop.wanted or not (stop.at_end or stop.found in CLOSERS.values() or goes_on):
        return None
    where = "at the end" if stop.at_end else f"before the `{stop.found}` on line {stop.span.line}"
    return fault(opener.span, f"this `{opener.text}` is never closed", f"add `{closer}` {where}")


def _bad_operator(stop: ParseErrorContext) -> Diagnostic | None:
    if stop.found == "==" and "=" in stop.wanted:
        return stop.unexpected("`==` compares, and `=` gives a value", Edit(stop.span, "="))
    if stop.found in COMPARISONS and "and" in stop.wanted and "==" not in stop.wanted:
        return fault(stop.span, "comparisons do not chain", "write `a < b and b < c`, or `b between a and c`")
    if stop.last.text in ("is", "not") and "WORD" in stop.wanted:
        return fault(
            stop.span, "`is` takes a word such as `null` or `empty`", "to compare values, write `==`"
        )
    if stop.found in ("if", "not", "each") and stop.wants_value:
        return fault(
            stop.span, f"`{stop.found}` cannot stand here", f"put the whole `{stop.found}` in parentheses"
        )
    return None


def _misspelled_keyword(stop: ParseErrorContext) -> Diagnostic | None:
    if not stop.found.isidentifier():
        return None
    keywords = [word for word in sorted(stop.wanted) if word.islower()]
    if stop.after_value:  # a unit or a short operator is close to too many names
        keywords = [word for word in keywords if len(word) > 3 or word in _STATEMENTS]
    exact = stop.found.lower() if stop.found.lower() in stop.wanted else None
    meant = exact or nearest(stop.found, keywords)
    if meant is None or (not exact and "," in stop.wanted and stop.span.line > stop.last.span.line):
        return None
    return stop.unexpected(f"did you mean `{meant}`?", Edit(stop.span, meant))


def _missing_word(stop: ParseErrorContext) -> Diagnostic | None:
    starts_value = bool(re.match(r"[\w`\"'{\[(!]", stop.found))
    if "then" in stop.wanted:
        hint = "an arm here reads `when condition then value`; `to` belongs in a `route`"
        fix = None
        if stop.last.text == ")" and re.search(r"\bif\(", stop.span.source.text[: stop.span.start][-200:]):
            hint = "`if` is no function: write `if c then a else b`"
        elif stop.found != "to":
            hint, fix = "write `then` between the condition and its value", stop.insert(" then")
        return fault(stop.span, f"`then` is missing before {stop.found_phrase}", hint, fix)
    if stop.found == "then" and "to" in stop.wanted:
        hint = (
            "an arm of a `route` ends in `to port`, `discard`, `reject` or a block; for a value, use `case`"
        )
        return fault(stop.span, "a `route` has no `then`", hint)
    if starts_value and stop.open and "," in stop.wanted and not {"when", "set"} & stop.wanted:
        before = [token.text for token in stop.tokens[max(stop.open[-1] - 2, 0) : stop.open[-1]]]
        items = f"the conditions of `{' '.join(before)}`" if before[-1:] == ["of"] else "items"
        return fault(
            stop.span,
            f"a comma is missing before {stop.found_phrase}",
            f"separate {items} with commas",
            stop.insert(","),
        )
    return None


def _stray_comma(stop: ParseErrorContext) -> Diagnostic | None:
    before_arm = stop.found == "," and re.compile(r",\s*(?:when\b|else\b|\})").match(
        stop.span.source.text, stop.span.start
    )
    if before_arm and "when" in stop.wanted:
        return fault(stop.span, "arms take no commas between them", "remove it", Edit(stop.span, ""))
    # Most keywords are also names, so the comma in `drop a, set x` shows only at the `x`.
    recent = stop.tokens[-2:]
    took_keyword = len(recent) == 2 and stop.last.text in {*_STATEMENTS, "to"} and not stop.starts_line
    comma = recent[0] if took_keyword else stop.last
    if comma.text == "," and (took_keyword or stop.at_end or stop.found in ("}", "when", "else", "then")):
        return fault(comma.span, "nothing follows this comma", "remove it", Edit(comma.span, ""))
    return None


def _stray_name(stop: ParseErrorContext) -> Diagnostic | None:
    if not stop.found.isidentifier() or stop.found in words.RESERVED:
        return None
    if "set" in stop.wanted and stop.starts_line and re.match(r"[\w.]+\s*=(?!=)", stop.rest):
        fix = Edit(stop.span, f"set {stop.found}")
        return stop.unexpected(f"to write a field, start with `set {stop.found}`", fix)
    if stop.found in _STATEMENTS and {"discard", "{"} <= stop.wanted:
        return stop.unexpected(f"an arm's statements go in braces: `{{ {stop.found} ... }}`")
    if stop.last.type in ("NAME", "WORD") and not stop.starts_line and "." in stop.wanted:
        name = stop.last.span.to(stop.span).text
        comma = "put a comma between two fields; " if "," in stop.wanted else ""
        return stop.unexpected(f"{comma}a field name with spaces goes in backticks: `{name}`")
    return None


_SLIPS: tuple[Callable[[ParseErrorContext], Diagnostic | None], ...] = (
    _foreign_comment,
    _unclosed_literal,
    foreign_syntax.other_spelling,
    _keyword_as_name,
    _unclosed_bracket,
    _stray_comma,
    foreign_syntax.other_form,
    _bad_operator,
    _misspelled_keyword,
    _missing_word,
    _stray_name,
)


def explain_parse_error(tokens: list[Token], token: Token, wanted: set[str]) -> Diagnostic:
    stop = ParseErrorContext(tokens, token, wanted)
    found = next(filter(None, (slip(stop) for slip in _SLIPS)), None)
    return found or stop.unexpected()
