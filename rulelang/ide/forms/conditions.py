"""A condition as a tree of groups and comparisons, and the operators that a comparison offers."""

from collections.abc import Iterator, Sequence
from typing import Literal, TypedDict

from msgspec import Struct

from rulelang.ide.forms import values
from rulelang.ide.forms.names import Names
from rulelang.ide.forms.operators import COMPARISONS, IS_TRUE, in_words
from rulelang.ide.forms.values import Value, value_of
from rulelang.ide.suggestions import operator_fits
from rulelang.source import Span
from rulelang.syntax import nodes
from rulelang.values.types import NAMED, REGEX

GroupKind = Literal["all", "any", "not"]


class Comparison(Struct, frozen=True):
    """A leaf of a condition. The first operand is its subject."""

    operator: str
    operands: tuple[Value, ...]
    ignoring_case: bool = False


class Condition:
    """A node of a condition."""

    def __init__(
        self,
        kind: GroupKind | None,
        children: Sequence["Condition"] = (),
        node: nodes.Expression | None = None,
    ) -> None:
        self.id = ""
        self.kind = kind  # None for a comparison
        self.children = list(children)
        self.node = node
        self.span: Span | None = node.span if node else None
        self.outer = self.span  # with its parentheses

    def walk(self) -> Iterator["Condition"]:
        yield self
        for child in self.children:
            yield from child.walk()


def condition_of(node: nodes.Expression, id: str) -> Condition:
    outer = node.span
    while isinstance(node, nodes.Group) and len(node.items) == 1:
        node = node.items[0]
    kind: GroupKind | None = None
    operands: Sequence[nodes.Expression] = ()
    if isinstance(node, nodes.Logic):
        kind, operands = "all" if node.operator == "and" else "any", node.operands
    elif isinstance(node, nodes.Not):
        kind, operands = "not", [node.operand]
    found = Condition(kind, [condition_of(each, f"{id}.{at}") for at, each in enumerate(operands)], node)
    found.id, found.outer = id, outer
    return found


def comparison_of(node: nodes.Expression) -> Comparison:
    found = value_of(node)
    if found.kind != "comparison":
        return Comparison(IS_TRUE, (found,))
    return Comparison(found.text, found.parts, "i" in found.flags)


def written(comparison: Comparison, names: Names) -> str:
    """Raises Refused."""
    flags = "i" * comparison.ignoring_case
    return values.written(Value("comparison", comparison.operator, comparison.operands, flags=flags), names)


def phrase(condition: Condition, types: dict[str, str], is_inner: bool = False) -> str:
    """The condition as a sentence. `types` are those of the fields, by their labels."""
    if condition.kind is None:
        assert condition.node is not None
        found = value_of(condition.node)
        text = values.phrase(found, types)
        if found.kind == "construct":
            return f"({text})" if is_inner else text
        return text if found.kind == "comparison" else f"{text} {IS_TRUE}"
    if condition.kind == "not":
        return f"not ({phrase(condition.children[0], types)})"
    joint = " and " if condition.kind == "all" else " or "
    text = joint.join(phrase(child, types, is_inner=True) for child in condition.children)
    empty = "always" if condition.kind == "all" else "never"
    return f"({text})" if is_inner and len(condition.children) > 1 else text or empty


class OperatorShape(TypedDict):
    takes: list[Literal["same", "regex", "list"]]
    folds: bool


class OperatorTable(TypedDict):
    shapes: dict[str, OperatorShape]
    byType: dict[str, list[tuple[str, str]]]


def operator_table() -> OperatorTable:
    """What each operator takes after its subject; and for each type, the operators that fit, in words."""

    def takes(spelling: str) -> list[Literal["same", "regex", "list"]]:
        wanted = COMPARISONS[spelling].takes[1:]
        return [
            "regex" if each == REGEX else "list" if getattr(each, "item", None) else "same" for each in wanted
        ]

    shapes: dict[str, OperatorShape] = {
        spelling: {"takes": takes(spelling), "folds": each.folds} for spelling, each in COMPARISONS.items()
    }
    by_type = {
        name: [(IS_TRUE, IS_TRUE)] * (name == "boolean")
        + [
            (spelling, in_words(spelling, name))
            for spelling, each in COMPARISONS.items()
            if operator_fits(each, type)
        ]
        + [(IS_TRUE, IS_TRUE)] * (name == "any")
        for name, type in NAMED.items()
    }
    shapes[IS_TRUE] = {"takes": [], "folds": False}
    return {"shapes": shapes, "byType": by_type}
