"""Messages for syntax errors, in the author's terms. The likeliest mistakes are tried first."""

import re
from collections.abc import Callable

from rulelang.diagnostics import Diagnostic, Edit
from rulelang.source import Span
from rulelang.syntax import foreign_syntax, words
from rulelang.syntax.error_context import COMPARISONS, ParseErrorContext, syntax_error
from rulelang.syntax.lexer import Token
from rulelang.syntax.words import CLOSERS
from rulelang.wording import nearest

_TYPOGRAPHIC = "“”„‟‘’‚«»"
_STATEMENTS = {"set", "let", "route", "case", "split", "spawn", "stage", "test", "input", "param", "require"}
_STATEMENTS |= {"drop", "keep", "rename", "include", "update", "function", "reconcile", "ensure"}
_TAKE_TEXT = {
    "timezone",
    "decimal",
    "currency",
    "language",
    "nulls",
    "include",
    "stage",
    "test",
    "set",
    "let",
}


def _foreign_comment(context: ParseErrorContext) -> Diagnostic | None:
    start = context.span.start
    if context.last.text == "/" and context.last.span.end == start:
        start -= 1
    span = Span(context.span.source, start, start + 2)
    if span.text not in ("--", "//", "/*") or context.last.text in ("matches", "match", "matching", "by"):
        return None
    return syntax_error(
        span, f"`{span.text}` does not start a comment", "comments start with `#`", Edit(span, "#")
    )


def _unclosed_literal(context: ParseErrorContext) -> Diagnostic | None:
    line = context.ahead(len(context.rest))
    if context.found and context.found in _TYPOGRAPHIC:
        straight = re.sub(f"[{_TYPOGRAPHIC}]", '"', context.rest)
        hint = 'write straight quotes (") in place of the ones that word processors put in'
        return syntax_error(
            context.span, f"{context.found} is a typographic quote", hint, Edit(line, straight)
        )
    if (
        context.last.type == "TEXT"
        and context.last.span.end == context.span.start
        and context.found.isidentifier()
    ):
        quote = context.last.text[0]
        return context.unexpected(f"the text ended at the {quote} before this; one inside it is `\\{quote}`")
    if context.found in ('"', "'"):
        return syntax_error(
            line, "this text is never closed", f"end it with {context.found} on the same line"
        )
    if context.found == "`":
        return syntax_error(line, "this field name is never closed", "end it with a backtick")
    if (
        context.found == "/"
        and context.wants_value
        and context.last.text in ("matches", "match", "matching", "by", ",")
    ):
        hint = "end it with `/` on the same line; a slash inside it is `\\/`"
        return syntax_error(line, "this regex is never closed", hint)
    return None


def _keyword_as_name(context: ParseErrorContext) -> Diagnostic | None:
    after = context.rest[len(context.found) :].lstrip()
    used_as_name = re.match(r"[=<>*+.,:)\]}]|!=|is\b|in\b|$", after) or not context.wants_value
    if context.found in words.RESERVED and "NAME" in context.wanted and "FIELD" not in context.wanted:
        if context.span.line != context.last.span.line:
            return None
        return syntax_error(
            context.span, f"`{context.found}` is a keyword, so it cannot be a name", "choose another name"
        )
    if context.found in words.RESERVED and "FIELD" in context.wanted and used_as_name:
        span = context.span
    elif context.last.span.text in words.RESERVED and context.found in {*COMPARISONS, "is", ",", "*", "+"}:
        span = context.last.span
        if "FIELD" not in context.wanted and context.last.text != "each":
            return None
        if len(context.tokens) > 1 and context.last.text not in ("not", "if", "each"):
            return None
    else:
        return None
    hint = f"for a field of that name, put it in backticks: `{span.text}`"
    return syntax_error(span, f"`{span.text}` is a keyword", hint, Edit(span, f"`{span.text}`"))


def _unclosed_bracket(context: ParseErrorContext) -> Diagnostic | None:
    closers = [CLOSERS[context.tokens[position].text] for position in context.open]
    if context.found in CLOSERS.values() and context.found not in closers and set(closers) <= {"}"}:
        return syntax_error(
            context.span, f"this `{context.found}` closes nothing", "remove it", Edit(context.span, "")
        )
    if not context.open:
        return None
    opener = context.tokens[context.open[-1]]
    closer = CLOSERS[opener.text]
    goes_on = context.found in _STATEMENTS and context.span.line > context.last.span.line
    goes_on |= context.found in ("to", "then", "when", "else", "discard", "reject") and "," in context.wanted
    goes_on |= context.found in ("when", "else") and "set" in context.wanted and len(context.open) > 1
    if closer not in context.wanted or not (context.at_end or context.found in CLOSERS.values() or goes_on):
        return None
    where = "at the end" if context.at_end else f"before the `{context.found}` on line {context.span.line}"
    return syntax_error(opener.span, f"this `{opener.text}` is never closed", f"add `{closer}` {where}")


def _bad_operator(context: ParseErrorContext) -> Diagnostic | None:
    if context.found == "==" and "=" in context.wanted:
        return context.unexpected("`==` compares, and `=` gives a value", Edit(context.span, "="))
    if context.found in COMPARISONS and "and" in context.wanted and "==" not in context.wanted:
        return syntax_error(
            context.span, "comparisons do not chain", "write `a < b and b < c`, or `b between a and c`"
        )
    if context.last.text in ("is", "not") and "WORD" in context.wanted:
        return syntax_error(
            context.span, "`is` takes a word such as `null` or `empty`", "to compare values, write `==`"
        )
    if context.found in ("if", "not", "each") and context.wants_value:
        return syntax_error(
            context.span,
            f"`{context.found}` cannot stand here",
            f"put the whole `{context.found}` in parentheses",
        )
    return None


def _misspelled_keyword(context: ParseErrorContext) -> Diagnostic | None:
    if not context.found.isidentifier():
        return None
    keywords = [word for word in sorted(context.wanted) if word.islower()]
    if context.after_value:  # a unit or a short operator is close to too many names
        keywords = [word for word in keywords if len(word) > 3 or word in _STATEMENTS]
    exact = context.found.lower() if context.found.lower() in context.wanted else None
    meant = exact or nearest(context.found, keywords)
    if meant is None or (not exact and "," in context.wanted and context.span.line > context.last.span.line):
        return None
    return context.unexpected(f"did you mean `{meant}`?", Edit(context.span, meant))


def _missing_word(context: ParseErrorContext) -> Diagnostic | None:
    starts_value = bool(re.match(r"[\w`\"'{\[(!]", context.found))
    if "then" in context.wanted:
        hint = "an arm here reads `when condition then value`; `to` belongs in a `route`"
        fix = None
        if context.last.text == ")" and re.search(
            r"\bif\(", context.span.source.text[: context.span.start][-200:]
        ):
            hint = "`if` is no function: write `if c then a else b`"
        elif context.found != "to":
            hint, fix = "write `then` between the condition and its value", context.insert(" then")
        return syntax_error(context.span, f"`then` is missing before {context.found_phrase}", hint, fix)
    if context.found == "then" and "to" in context.wanted:
        hint = (
            "an arm of a `route` ends in `to port`, `discard`, `reject` or a block; for a value, use `case`"
        )
        return syntax_error(context.span, "a `route` has no `then`", hint)
    if starts_value and context.open and "," in context.wanted and not {"when", "set"} & context.wanted:
        before = [token.text for token in context.tokens[max(context.open[-1] - 2, 0) : context.open[-1]]]
        items = f"the conditions of `{' '.join(before)}`" if before[-1:] == ["of"] else "items"
        return syntax_error(
            context.span,
            f"a comma is missing before {context.found_phrase}",
            f"separate {items} with commas",
            context.insert(","),
        )
    return None


def _stray_comma(context: ParseErrorContext) -> Diagnostic | None:
    before_arm = context.found == "," and re.compile(r",\s*(?:when\b|else\b|\})").match(
        context.span.source.text, context.span.start
    )
    if before_arm and "when" in context.wanted:
        return syntax_error(
            context.span, "arms take no commas between them", "remove it", Edit(context.span, "")
        )
    # Most keywords are also names, so the comma in `drop a, set x` shows only at the `x`.
    recent = context.tokens[-2:]
    took_keyword = len(recent) == 2 and context.last.text in {*_STATEMENTS, "to"} and not context.starts_line
    comma = recent[0] if took_keyword else context.last
    if comma.text == "," and (
        took_keyword or context.at_end or context.found in ("}", "when", "else", "then")
    ):
        return syntax_error(comma.span, "nothing follows this comma", "remove it", Edit(comma.span, ""))
    return None


def _missing_set(context: ParseErrorContext) -> Diagnostic | None:
    """`vat = x`, also where the field's name is a keyword, as in `total = x`."""
    span = context.span
    if (
        context.found == "="
        and context.last.text.isidentifier()
        and context.last.type not in ("NAME", "WORD")
    ):
        before = span.source.text[: context.last.span.start].rpartition("\n")[2]
        if before.strip() or context.last.text in words.RESERVED or context.last.text in _TAKE_TEXT:
            return None
        span = context.last.span
    elif (
        not ("set" in context.wanted and re.match(r"(?:[^\W\d][\w.]*|`[^`]+`)\s*=(?!=)", context.rest))
        or context.found in words.RESERVED
        or not (context.starts_line or context.last.text == "{")
    ):
        return None
    return context.unexpected(
        f"to write a field, start with `set {span.text}`", Edit(span, f"set {span.text}")
    )


def _stray_name(context: ParseErrorContext) -> Diagnostic | None:
    if not context.found.isidentifier() or context.found in words.RESERVED:
        return None
    if context.found in _STATEMENTS and {"discard", "{"} <= context.wanted:
        return context.unexpected(f"an arm's statements go in braces: `{{ {context.found} ... }}`")
    if context.last.type in ("NAME", "WORD") and not context.starts_line and "." in context.wanted:
        name = context.last.span.to(context.span).text
        comma = "put a comma between two fields; " if "," in context.wanted else ""
        return context.unexpected(f"{comma}a field name with spaces goes in backticks: `{name}`")
    return None


_RECOGNIZERS: tuple[Callable[[ParseErrorContext], Diagnostic | None], ...] = (
    _foreign_comment,
    _unclosed_literal,
    _missing_set,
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
    context = ParseErrorContext(tokens, token, wanted)
    found = next(filter(None, (recognize(context) for recognize in _RECOGNIZERS)), None)
    return found or context.unexpected()
