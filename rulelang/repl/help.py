"""What `:help` says."""

import textwrap
from collections.abc import Iterator, Mapping

from rulelang.diagnostics import Refused, Styled
from rulelang.ide.hover_docs import KEYWORD_TOPICS, OPTION_TOPICS, documented_words, hover_doc
from rulelang.library import FUNCTIONS, OPERATORS
from rulelang.wording import nearest

_INTRODUCTION = (
    "An expression shows its value for the current record, and a condition also the records for which it "
    "holds. A statement joins the working program and shows what it does. Tab completes."
)
_LISTS: dict[str, Mapping[str, object]] = {
    "keywords": KEYWORD_TOPICS,
    "options": OPTION_TOPICS,
    "operators": OPERATORS,
    "functions": FUNCTIONS,
}


def about(name: str, commands: Mapping[str, str], width: int) -> Iterator[list[Styled]]:
    """`commands` holds what each does, by its usage. Raises Refused."""
    name = " ".join(name.removesuffix("()").split())
    usages = [usage for usage in commands if usage.split()[0] == f":{name.removeprefix(':')}"]
    if not name:
        yield from _wrapped(_INTRODUCTION, width)
        yield []
        yield from _commands(commands)
        yield []
        yield from _wrapped(
            "See also `:help keywords`, `:help options`, `:help operators` and `:help functions`.", width
        )
    elif name in _LISTS:
        yield from _wrapped(", ".join(each for each in _LISTS[name] if each in documented_words()), width)
    elif found := hover_doc(name):
        yield [("message", found.form)]
        yield from _wrapped(found.text, width, "  ")
        for expression, value in found.examples:
            yield [("", f"  {expression}"), ("frame", " gives "), ("", value)]
    elif usages:
        yield from _commands({usages[0]: commands[usages[0]]})
    else:
        starting = [each for each in documented_words() if each.startswith(name)]
        meant = starting[0] if starting else nearest(name, [*documented_words(), *_LISTS])
        raise Refused(f"there is no help on `{name}`", f"did you mean `{meant}`?" if meant else "see `:help`")


def _commands(commands: Mapping[str, str]) -> Iterator[list[Styled]]:
    widest = max(map(len, commands))
    for usage, text in commands.items():
        yield [("message", f"  {usage:<{widest}}"), ("", f"  {text}")]


def _wrapped(text: str, width: int, indent: str = "") -> Iterator[list[Styled]]:
    for line in textwrap.wrap(text, max(width, 20), initial_indent=indent, subsequent_indent=indent):
        yield [("", line)]
