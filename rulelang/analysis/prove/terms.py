"""Formulas as plain Python objects, which are far cheaper to build and to evaluate than Z3's own.

A term is a node or a constant: a truth value, a number, or a label (a string, which only `same` compares).
The builders fold constants, so that what is known never reaches the solver.
"""

import operator
from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from typing import Any, Literal

Sort = Literal["truth", "number", "whole", "label"]


class Node:
    __slots__ = ("operands", "operator")

    def __init__(self, operator: str, *operands: "Term") -> None:
        self.operator = operator
        self.operands = operands


Term = Node | bool | int | Fraction | str


class Variable(Node):
    """Something about a record that the solver may choose.

    `observe` gives its value for a real record. `facts` are true of every record, and join each formula that
    holds the variable. `hopes` are true of ordinary records: they steer examples, and prove nothing.
    """

    __slots__ = ("facts", "hopes", "observe", "owner", "sort")

    def __init__(self, sort: Sort, observe: Callable[[Any], Any] | None, owner: Any = None) -> None:
        super().__init__("variable")
        self.sort = sort
        self.observe = observe
        self.owner = owner
        self.facts: list[Term] = []
        self.hopes: list[Term] = []


def _joined(name: str, neutral: bool, terms: Iterable[Term]) -> Term:
    kept = [term for term in terms if term is not neutral]
    if (not neutral) in kept:
        return not neutral
    return Node(name, *kept) if len(kept) > 1 else kept[0] if kept else neutral


def all_of(*terms: Term) -> Term:
    return _joined("and", True, terms)


def any_of(*terms: Term) -> Term:
    return _joined("or", False, terms)


def no(term: Term) -> Term:
    if not isinstance(term, Node):
        return not term
    return term.operands[0] if term.operator == "not" else Node("not", term)


def implies(premise: Term, conclusion: Term) -> Term:
    return any_of(no(premise), conclusion)


def pick(condition: Term, then: Term, otherwise: Term) -> Term:
    if not isinstance(condition, Node):
        return then if condition else otherwise
    return then if then is otherwise else Node("if", condition, then, otherwise)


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
    if isinstance(left, Node) or isinstance(right, Node):
        return Node(name, left, right)
    folded: Term = _BINARY[name](left, right)
    return folded


def same(left: Term, right: Term) -> Term:
    return left is right or binary("=", left, right)


def less(left: Term, right: Term) -> Term:
    return binary("<", left, right)


def at_most(left: Term, right: Term) -> Term:
    return binary("<=", left, right)


def within(term: Term, lowest: Term, highest: Term) -> Term:
    return all_of(at_most(lowest, term), at_most(term, highest))


def plus(left: Term, right: Term) -> Term:
    return binary("+", left, right)


def minus(left: Term, right: Term) -> Term:
    return binary("-", left, right)


def times(left: Term, right: Term) -> Term:
    return binary("*", left, right)


def nodes_in(terms: Iterable[Term], seen: Any) -> list[Node]:
    """The nodes that are not `in seen`, operands first. No recursion: a long chain of arms is a deep term."""
    found: dict[Node, None] = {}
    pending = [(term, False) for term in terms if isinstance(term, Node)][::-1]
    while pending:
        node, is_ready = pending.pop()
        if is_ready:
            found[node] = None
        elif node not in found and node not in seen:
            pending.append((node, True))
            pending += [(operand, False) for operand in node.operands[::-1] if isinstance(operand, Node)]
    return list(found)


def variables_in(terms: Iterable[Term]) -> list[Variable]:
    return [node for node in nodes_in(terms, ()) if isinstance(node, Variable)]


def evaluate(nodes: Sequence[Node], answer: Callable[[Variable], Any], values: dict[Node, Any]) -> None:
    """Add the value of each node, operands first, to `values`. None stands for one that is still open."""
    for node in nodes:
        name = node.operator
        if isinstance(node, Variable):
            values[node] = answer(node)
            continue
        given = [values[operand] if isinstance(operand, Node) else operand for operand in node.operands]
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
