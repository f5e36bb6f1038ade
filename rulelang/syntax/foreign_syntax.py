"""Hints for syntax borrowed from SQL, Python, spreadsheets or plain English."""

from rulelang.diagnostics import Diagnostic, Edit
from rulelang.source import Span
from rulelang.syntax.error_context import ParseErrorContext, syntax_error

_ANYWHERE = ""

# What the parser must be able to take (or _ANYWHERE), the text around the error, and what to write.
_SPELLINGS = (
    ("then", r"=>", "then"),
    ("then", r":", "then"),
    ("=", r":=", "="),
    (_ANYWHERE, r"===|(?i:\bequals\b)", "=="),
    (_ANYWHERE, r"!==|≠", "!="),
    (_ANYWHERE, r"=<|≤|(?i:\b(is )?at most\b)", "<="),
    (_ANYWHERE, r"=>|≥|(?i:\b(is )?at least\b)", ">="),
    (_ANYWHERE, r"(?i)\b(is )?(greater|more) than\b(?! or)", ">"),
    (_ANYWHERE, r"(?i)\b(is )?less than\b(?! or)", "<"),
    ("or", r"\|", "or"),
    (_ANYWHERE, r"!~", "does not match"),
    (_ANYWHERE, r"=?~", "matches"),
    ("between", r"(?i)\bnot (null|empty)\b", r"is not \1"),
    (_ANYWHERE, r"\b(?:does not|doesn't|not) (contain|match)(?:e?s)?\b", r"does not \1"),
    (_ANYWHERE, r"\b(?:does not|doesn't|not) (start|end)s?(?: with)?\b", r"does not \1 with"),
    (_ANYWHERE, r"\b(start|end)s?[_ ]?[wW]ith\b", r"\1s with"),
    (_ANYWHERE, r"\bignore[_ ]case\b", "ignoring case"),
    ("else", r"\bels?e?if\b", "else if"),
    ("else", r"\b(?:otherwise|default)\b", "else"),
    ("when", r"\bif\b", "when"),
    ("discard", r"\belse (?:if|when)\b", "when"),
    (_ANYWHERE, r"\bnow\(\)", "now"),
    ("set", r"\bdate[_-]order\b", "date order"),
    ("set", r"\brepeated[_-]hour\b", "repeated hour"),
)


# As above, with a hint.
_HINTS = (
    (_ANYWHERE, r";", "statements and arms need no `;`, and items in brackets take commas"),
    (_ANYWHERE, r"\b(all|any) (?:of ?[(\[]|\{ *\S*)", r"write `\1 of { a, b }`"),
    ("REGEX", r"->", "write `then value` in a `case`, or `to port` in a `route`"),
    (_ANYWHERE, r"\bis ((?:not )?(?:in|like|between)) \S", r"write `\1`, with no `is`"),
    (_ANYWHERE, r"\bnone of\b", "write `not any of { a, b }`"),
    (_ANYWHERE, r"\ball (\w+) in\b", r"write `every \1 in`"),
    (
        _ANYWHERE,
        r"(?i)\bcase (\w+ )?when\b|\bcase \{",
        "write `case field { when c then a }`, or `if c then a else b`",
    ),
    (_ANYWHERE, r"(?i)\bilike\b", 'write `like "..." ignoring case`'),
    (_ANYWHERE, r"\*\*|\^", "there is no power operator: write `power(a, b)`"),
    ("and", r"(?<!&)&(?!&)", "to join text, write `concat(a, b)`; for two conditions, write `and`"),
    ("now", r"(?:^|(?<=[=(,])) *=(?!=)", "leave out the `=` that starts a spreadsheet's formula"),
    ("*", r"\b(?:drop|update) [^\n]*?\[[^*]", "for every item of a list, write `[*]`"),
    ("REGEX", r"\bfields matching [\"']", "write the pattern between slashes, as in `/email$/i`"),
    ("to", r"\bupdate [^=\n]+=", "write `update field to value`"),
    (_ANYWHERE, r"\b\d{4}-\d\d-\d\d\S*", r'a date or a moment goes in quotes: "\g<0>"'),
    (_ANYWHERE, r"\d[,_]\d|[$€£]\d", "a number in rules is plain digits and a point, as in `1234.5`"),
    (_ANYWHERE, r"\d%\s*\w*\s*\w*.?", "`%` gives a remainder: for 19%, write `0.19`"),
    (
        _ANYWHERE,
        r"\b\d+ ?(?:[smhdwy]|(?:second|minute|hour|day|week|month|year)s?)\b",
        "a time is added to a moment or taken from it, as in `placed < now - 3 days`",
    ),
    (_ANYWHERE, r"\b[^\W\d]\w*\.(\d+)\b", r"for an item of a list, write `[\1]`"),
    ("REGEX", r"\b(?:and|or) [<>=!]", "each side of `and` or `or` is a whole condition: `a > 1 and a < 5`"),
    ("REGEX", r"\bby [,|]", 'a separator goes in quotes: `by ","`'),
    ("when", r"\bto \w+[-. ]\w", "a port's name has only letters, digits and `_`"),
    ("true", r"\bto [\"'`\d]", "a port's name is a plain word, as it becomes a file name"),
    ("to", r"\brename \S+ \w", "write `rename old to new`"),
    ("by", r"\bsplit \S+ into\b", 'write `split field by "," into a, b`'),
    ("OPTION", r"\b\w+ ?=(?!=)|\btoo (?:few|many) \w", "an option reads `name: value`"),
    ("OPTION", r", ?(?:too )?\w+:", "options take no commas between them"),
    (_ANYWHERE, r"\blist ?[<\[(]", "write `list of text`"),
    (":", r"\bparam (\w+) ?=", r"a param has a type, as in `param \1: number = 5`"),
    ("TEXT", r"\breject\b.*", 'write `reject "why"`, or `require condition else "why"`'),
    (
        "TEXT",
        r"\b(timezone|decimal|currency|language|nulls|order|include|stage|test) *[=:]? *\S",
        r'write `\1 "..."`',
    ),
    ("set", r"(?m)^ *(?:when|else|if)\b", "arms stand inside `route { ... }` or `case field { ... }`"),
    ("set", r", ?(\w+) ?=(?!=)", r"each field takes its own `set`: `set \1 = ...`"),
    ("=", r"\bset \S+?\[", "`set` writes a field, not one item of a list"),
    ("FIELD", r"\b(?:set|drop|keep|rename|case) [\"'\d]", "such a field name goes in backticks"),
    ("FIELD", r"(?:(?<=from )|(?<=into )|(?<=, ))[\"'\d]", "such a field name goes in backticks"),
    (".", r"\b(keep|drop|rename) [\w., ]+\[", r"`\1` takes fields: first `set` one to the list's item"),
    (
        _ANYWHERE,
        r"\broute (?:all )?using\b",
        "only `case` and `spawn` take a table: route on what they write",
    ),
    ("=", r"\bset (\w+(?:-\w+)+)", r"such a field name goes in backticks: `\1`"),
    (":", r"(\w+) (text|number|boolean|moment|date|list|record)\b(?! ?:)", r"write `\1: \2`"),
    (":", r"(\w+(?:-\w+)+) ?:", r"such a field name goes in backticks: `\1`"),
)


def other_spelling(context: ParseErrorContext) -> Diagnostic | None:
    for wanted, pattern, template in _SPELLINGS:
        if wanted in {_ANYWHERE, *context.wanted} and (found := context.within(pattern)):
            span, meant = Span(context.span.source, *found.span()), found.expand(template)
            if meant != found[0]:
                apart = " " * (meant[0].isalpha() and found.string[: found.start()][-1:].strip() != "")
                return syntax_error(
                    span, f"`{found[0]}` means nothing here", f"write `{meant}`", Edit(span, apart + meant)
                )
    return None


def other_form(context: ParseErrorContext) -> Diagnostic | None:
    for wanted, pattern, hint in _HINTS:
        if wanted in {_ANYWHERE, *context.wanted} and (found := context.within(pattern)):
            return context.unexpected(found.expand(hint))
    return None
