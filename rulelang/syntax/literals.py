"""The values of text and number literals."""

import re

from rulelang import limits
from rulelang.diagnostics import Diagnostic, Edit, Message
from rulelang.source import Span
from rulelang.syntax import nodes, words
from rulelang.values.errors import EvalError
from rulelang.values.numbers import from_digits, normalize

BAD_ESCAPE = Message(
    "bad-escape",
    "`{escape}` is no escape in text",
    "for a pattern, write a regex literal such as `/\\d+/`; for a backslash itself, write `\\\\`",
)
TOO_LARGE = Message(
    "limit",
    f"this number is past the limit of {limits.DIGITS:,} digits, or of an exponent of {limits.EXPONENT:,}",
)
SUFFIX = Message(
    "syntax", "a number takes no `m` here", "numbers are exact decimals already: write `{digits}`"
)
THOUSANDS = Message("syntax", "this comma makes two numbers", "write thousands with no comma, as in `1000`")
BARE_DATE = Message("syntax", "without quotes, `{date}` is arithmetic", 'write a date as "{example}"')

_bare_date = re.compile(
    r"(?:19|2\d)\d\d([-/])[01]\d\1[0-3]\d\b|[0-3]?\d([-/])[0-3]?\d\2(?:19|20)\d\d\b"
).match


def text(span: Span, errors: list[Diagnostic]) -> nodes.Text:
    value = words.text_value(span.text)
    if isinstance(value, words.BadEscape):
        escape = Span(span.source, span.start + value.start, span.start + value.end)
        errors.append(BAD_ESCAPE.at(escape, escape=escape.excerpt()))
        return nodes.Text(span, span.text[1:-1])
    return nodes.Text(span, value)


def number(span: Span, errors: list[Diagnostic]) -> nodes.Expression:
    digits = span.text.rstrip("mM")
    if span.source.cell is None and digits != span.text:
        errors.append(SUFFIX.at(span, digits=digits, fix=Edit(span, digits)))
    before = span.source.text[max(span.start - 2, 0) : span.start]
    if digits.partition(".")[0] == "000" and re.fullmatch(r"\d,", before):
        comma = Span(span.source, span.start - 1, span.start)
        errors.append(THOUSANDS.at(comma, fix=Edit(comma, "")))
    try:
        return nodes.Literal(span, normalize(from_digits(digits)))
    except EvalError:
        errors.append(TOO_LARGE.at(span))
        return nodes.Invalid(span)


def refuse_bare_date(arithmetic: Span, errors: list[Diagnostic]) -> None:
    """`placed < 2026-03-05` would compare with the number 2018, and never say so."""
    if found := _bare_date(arithmetic.source.text, arithmetic.start, arithmetic.end):
        span, year_first = Span(arithmetic.source, *found.span()), bool(found[1])
        example, fix = (found[0], Edit(span, f'"{found[0]}"')) if year_first else ("2026-03-05", None)
        errors.append(BARE_DATE.at(span, date=found[0], example=example, fix=fix))
