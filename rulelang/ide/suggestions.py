"""Completion items, by kind: fields and names, functions, operators and keywords."""

from collections.abc import Iterable, Iterator

from msgspec import Struct

from rulelang.checker.scope import Scope
from rulelang.ide.hover_docs import HoverDoc, hover_doc
from rulelang.library import FUNCTIONS, OPERATORS, Function
from rulelang.syntax.words import written_name
from rulelang.values.types import ANY, BOOLEAN, NAMED, Type


class Suggestion(Struct, frozen=True):
    """One completion item."""

    text: str  # as it goes into the rules
    kind: str  # "field", "name", "function", "operator", "keyword", "option", "type", "port" or "column"
    detail: str = ""
    hover_doc: HoverDoc | None = None


def plain(kind: str, texts: Iterable[str]) -> list[Suggestion]:
    return [Suggestion(text, kind) for text in texts]


def keywords(texts: Iterable[str]) -> list[Suggestion]:
    return [Suggestion(text, "keyword", "", hover_doc(text)) for text in texts]


def functions() -> Iterator[Suggestion]:
    for name, function in FUNCTIONS.items():
        yield Suggestion(name, "function", function.signature, hover_doc(name))


def fields(types: Iterable[tuple[str, Type]], hidden: Iterable[str] = ()) -> Iterator[Suggestion]:
    """The fields, in backticks where another name shadows them."""
    for name, type in types:
        if type.kind != "dropped":
            yield Suggestion(
                f"`{name}`" if name in hidden else written_name(name), "field", _type_label(type)
            )


def names(scope: Scope) -> Iterator[Suggestion]:
    for name, named in scope.names.items():
        yield Suggestion(name, "name", _type_label(named.value.type))


def _type_label(type: Type) -> str:
    return str(ANY if type.kind in ("invalid", "null") else type)


def operators(left: Type, typed: str = "") -> Iterator[Suggestion]:
    """The operators that fit the left side. Of one whose first words are `typed`, only the rest."""
    for spelling, function in OPERATORS.items():
        if spelling.startswith(typed) and spelling != "shift" and operator_fits(function, left):
            yield Suggestion(spelling.removeprefix(typed), "operator", "", hover_doc(spelling))


def operator_fits(operator: Function, left: Type) -> bool:
    takes = operator.takes[0]
    if left.kind == "any":
        return True
    if operator.name.removeprefix("is ") in NAMED:  # `is number` asks how text can be read
        return left.kind == "text"
    if operator.returns != BOOLEAN:
        return left.kind in ("number", "text") or (operator.name in "+-" and left.kind in ("moment", "date"))
    return any(each.kind in ("any", left.kind) for each in (takes if isinstance(takes, tuple) else (takes,)))
