"""A report as Markdown. All data stands in code, where nothing becomes a link, a mention or HTML."""

import re
from collections.abc import Sequence

from rulelang.analysis.phrases import Line, plain
from rulelang.diagnostics import printable

# Our own words in code, or any other word.
_words = re.compile(r"(?<!\S)(\(?`[a-z ]+`[).]?(?!\S))|\S+").sub
_is_plain = re.compile(r"\(?(?:[A-Za-z]+|[0-9][0-9.,]*%?)\)?[.,]?").fullmatch


def as_markdown(headline: Line, sections: Sequence[Sequence[Line]]) -> str:
    """The first line of each section is its title."""
    parts = [f"**{_inline(headline)}**"]
    for title, *lines in sections:
        body = "\n".join(printable(plain([line])).removeprefix("  ") for line in lines)
        fence = _fence(body, 3)
        parts += [f"#### {_inline(title)}", f"{fence}text\n{body}\n{fence}"]
    return "\n\n".join(parts)


def _inline(line: Line) -> str:
    def shown(word: re.Match[str]) -> str:
        if word[1] or _is_plain(word[0]):
            return word[0]
        fence = _fence(word[0], 1)
        return f"`{word[0]}`" if fence == "`" else f"{fence} {word[0]} {fence}"

    return _words(shown, printable(plain([line])))


def _fence(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])
