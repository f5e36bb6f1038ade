"""A condition as a tree of groups and comparisons, and the operators in words."""

from collections.abc import Iterator, Sequence
from typing import Literal, TypedDict

from msgspec import Struct

from rulelang.diagnostics import Refused
from rulelang.ide.forms import values
from rulelang.ide.forms.names import Names
from rulelang.ide.forms.values import Value, value_of
from rulelang.ide.suggestions import operator_fits
from rulelang.library import OPERATORS
from rulelang.source import Span
from rulelang.syntax import nodes
from rulelang.values.types import BOOLEAN, NAMED, REGEX

GroupKind = Literal["all", "any", "not"]

IS_TRUE = "is true"  # stands for a condition that is only a value
_WORDS = {
    "==": "is",
    "!=": "is not",
    "<": "is less than",
    "<=": "is at most",
    ">": "is more than",
    ">=": "is at least",
    "between": "is between",
    "not between": "is not between",
    "in": "is one of",
    "not in": "is none of",
    "is null": "has no value",
    "is not null": "has a value",
    "is truthy": "means yes",
    "is not truthy": "does not mean yes",
    "like": "fits the wildcards",
    "not like": "does not fit the wildcards",
    "matches": "matches the regex",
    "does not match": "does not match the regex",
} | {
    f"is {denial}{type}": f"is {denial}{label}"
    for denial in ("", "not ")
    for type, label in {
        "number": "a number",
        "moment": "a moment",
        "date": "a date",
        "boolean": "yes or no",
    }.items()
}
_TIME_WORDS = {"<": "is before", "<=": "is no later than", ">": "is after", ">=": "is no earlier than"}
_CONDITIONS = {spelling: each for spelling, each in OPERATORS.items() if each.returns == BOOLEAN}


class Comparison(Struct, frozen=True):
    """A leaf of a condition. The first operand is its subject."""

    operator: str
    operands: tuple[Value, ...]
    ignoring_case: bool = False


class Condition:
    """A node of a condition. `span` is None once an edit has changed it or anything below it."""

    def __init__(
        self,
        kind: GroupKind | None,
        children: Sequence["Condition"] = (),
        node: nodes.Expression | None = None,
    ) -> None:
        self.id = ""
        self.kind = kind  # None for a comparison
        self.children = list(children)
        self.parent: Condition | None = None
        self.node = node
        self.span: Span | None = node.span if node else None
        self.outer = self.span  # with its parentheses
        self.has_braces = isinstance(node, nodes.Logic) and node.braces
        self.is_tall = bool(node and "\n" in node.span.text)
        self.above: list[str] = []  # the comments on the lines before it
        self.beside: list[str] = []  # the one after it
        self.last: list[str] = []  # of a group: those after its last child
        for child in children:
            child.parent = self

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
    if not (isinstance(node, nodes.Comparison) and node.operator.text in _CONDITIONS):
        return Comparison(IS_TRUE, (value_of(node),))
    operands = [value_of(each) for each in node.operands]
    if node.operator.text in ("in", "not in") and isinstance(node.operands[1], nodes.Group):
        operands[1] = Value("list", parts=tuple(map(value_of, node.operands[1].items)))
    return Comparison(node.operator.text, tuple(operands), node.ignoring_case)


def written(comparison: Comparison, names: Names) -> str:
    """Raises Refused."""
    operator, operands = _CONDITIONS.get(comparison.operator), comparison.operands
    if len(operands) != (len(operator.takes) if operator else 1):
        raise Refused("this comparison is not complete")
    if operator is None:
        return values.written(operands[0], names)
    subject, *others = (values.written(each, names, is_operand=True) for each in operands)
    ending = "ignoring case" * (comparison.ignoring_case and operator.folds)
    return " ".join(filter(None, (subject, comparison.operator, " and ".join(others), ending)))


def _in_words(operator: str, type: str) -> str:
    return (_TIME_WORDS.get(operator) if type in ("moment", "date") else None) or _WORDS.get(
        operator, operator
    )


def phrase(condition: Condition, types: dict[str, str], is_inner: bool = False) -> str:
    """The condition as a sentence. `types` are those of the fields, by their labels."""
    if condition.kind is None:
        assert condition.node is not None
        found = comparison_of(condition.node)
        subject, *others = map(values.phrase, found.operands)
        words = _in_words(found.operator, types.get(found.operands[0].text, ""))
        return f"{subject} {words} {' and '.join(others)}".strip() + ", ignoring case" * found.ignoring_case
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
        wanted = _CONDITIONS[spelling].takes[1:]
        return [
            "regex" if each == REGEX else "list" if getattr(each, "item", None) else "same" for each in wanted
        ]

    shapes: dict[str, OperatorShape] = {
        spelling: {"takes": takes(spelling), "folds": each.folds} for spelling, each in _CONDITIONS.items()
    }
    by_type = {
        name: [(IS_TRUE, IS_TRUE)] * (name == "boolean")
        + [
            (spelling, _in_words(spelling, name))
            for spelling, each in _CONDITIONS.items()
            if operator_fits(each, type)
        ]
        + [(IS_TRUE, IS_TRUE)] * (name == "any")
        for name, type in NAMED.items()
    }
    shapes[IS_TRUE] = {"takes": [], "folds": False}
    return {"shapes": shapes, "byType": by_type}
