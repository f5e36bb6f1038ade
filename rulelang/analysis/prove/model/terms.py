"""Formulas as plain Python objects, which are far cheaper to build and to evaluate than Z3's own.

A term is a node or a constant: a truth value, a number, or a label (a string, which only `eq` compares).
The builders fold constants, so that what is known never reaches the solver.
"""

import operator
from collections.abc import Callable, Iterable
from fractions import Fraction
from functools import partial, reduce
from typing import Any, Literal

# A "fine" variable is whole too, but counts steps so small that Z3 would lose itself in searching among them.
Sort = Literal["truth", "number", "whole", "fine", "label"]


class TermNode:
    """An operator applied to terms."""

    __slots__ = ("operands", "operator", "parents")

    def __init__(self, operator: str, *operands: "Term") -> None:
        self.operator = operator
        self.operands = operands
        # Hash-consing: the nodes whose first non-constant operand is this one.
        self.parents: dict[tuple[Any, ...], TermNode] = {}


Term = TermNode | bool | int | Fraction | str
Binary = Callable[[Term, Term], Term]
NodeValues = dict[TermNode, Any]


class Variable(TermNode):
    """A solver variable: one property of a record.

    `observe` gives its value for a real record. `facts` are true of every record, and join each formula that
    has the variable. `soft_constraints` are true of ordinary records: they steer examples, and prove nothing.
    """

    __slots__ = ("facts", "observe", "owner", "soft_constraints", "sort")

    def __init__(self, sort: Sort, observe: Callable[[Any], Any] | None, owner: Any = None) -> None:
        super().__init__("variable")
        self.sort = sort
        self.observe = observe
        self.owner = owner
        self.facts: list[Term] = []
        self.soft_constraints: list[Term] = []


def _node(first: TermNode, *parts: Any) -> TermNode:
    """The one node of this operator and these operands, so that similar arms share most of their terms."""
    if (node := first.parents.get(parts)) is None:
        node = first.parents[parts] = TermNode(*parts)
    return node


def _joined(name: str, neutral: bool, terms: Iterable[Term]) -> Term:
    kept: dict[Any, None] = dict.fromkeys(terms)
    if (not neutral) in kept:
        return not neutral
    kept.pop(neutral, None)
    first: Term = next(iter(kept), neutral)
    return _node(first, name, *kept) if isinstance(first, TermNode) and len(kept) > 1 else first


def all_of(*terms: Term) -> Term:
    return _joined("and", True, terms)


def any_of(*terms: Term) -> Term:
    return _joined("or", False, terms)


def not_(term: Term) -> Term:
    if not isinstance(term, TermNode):
        return not term
    return term.operands[0] if term.operator == "not" else _node(term, "not", term)


def implies(premise: Term, conclusion: Term) -> Term:
    return any_of(not_(premise), conclusion)


def ite(condition: Term, then: Term, otherwise: Term) -> Term:
    if not isinstance(condition, TermNode):
        return then if condition else otherwise
    if isinstance(then, bool) or isinstance(otherwise, bool):
        return any_of(all_of(condition, then), all_of(not_(condition), otherwise))
    return then if then is otherwise else _node(condition, "if", condition, then, otherwise)


_BINARY: dict[str, Callable[[Any, Any], Any]] = {
    "=": operator.eq,
    "<": operator.lt,
    "<=": operator.le,
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": lambda top, bottom: Fraction(top) / bottom if bottom else 0,
}


def binary(name: str, left: Term, right: Term) -> Term:
    if isinstance(first := left if isinstance(left, TermNode) else right, TermNode):
        return _node(first, name, left, right)
    folded: Term = _BINARY[name](left, right)
    return folded


def eq(left: Term, right: Term) -> Term:
    return left is right or binary("=", left, right)


lt: Binary = partial(binary, "<")
le: Binary = partial(binary, "<=")
plus: Binary = partial(binary, "+")
minus: Binary = partial(binary, "-")
times: Binary = partial(binary, "*")


def within(term: Term, lowest: Term, highest: Term) -> Term:
    return all_of(le(lowest, term), le(term, highest))


def total(terms: Iterable[Term]) -> Term:
    return reduce(plus, [0, *terms])


def nodes_in(terms: Iterable[Term], seen: Any) -> list[TermNode]:
    """The nodes that are not `in seen`, operands first. No recursion: a long chain of arms is a deep term."""
    found: dict[TermNode, None] = {}
    pending = [(term, False) for term in terms if isinstance(term, TermNode)][::-1]
    while pending:
        node, is_ready = pending.pop()
        if is_ready:
            found[node] = None
        elif node not in found and node not in seen:
            pending.append((node, True))
            pending += [(operand, False) for operand in node.operands[::-1] if isinstance(operand, TermNode)]
    return list(found)


def variables_in(terms: Iterable[Term]) -> list[Variable]:
    return [node for node in nodes_in(terms, ()) if isinstance(node, Variable)]


def evaluate(nodes: Iterable[TermNode], answer: Callable[[Any], Any], values: NodeValues) -> NodeValues:
    """Add the value of each node, operands first, to `values`. None stands for one that is still open."""
    known: Callable[[Any, Any], Any] = values.get
    for node in nodes:
        name = node.operator
        if not (operands := node.operands):
            values[node] = answer(node)
            continue
        given = [*map(known, operands, operands)]  # a constant stands for itself
        if name == "and":
            values[node] = False if False in given else None if None in given else True
        elif name == "or":
            values[node] = True if True in given else None if None in given else False
        elif given[0] is None:
            values[node] = None
        elif name == "not":
            values[node] = not given[0]
        elif name == "if":
            values[node] = given[1] if given[0] else given[2]
        else:
            values[node] = None if given[1] is None else _BINARY[name](*given)
    return values
