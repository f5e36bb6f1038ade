"""Typed expressions. A value has the node's type or is null; a null condition is false.

`Expr` is a closed union. `children`, `with_children` and `attributes` take a node apart, and every
generic walk is built on them.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import Any, Literal, assert_never

from msgspec import Struct
from msgspec.structs import replace

from rulelang.library import Function
from rulelang.source import Span
from rulelang.values.paths import Path
from rulelang.values.types import Type


class _Typed(Struct, frozen=True, gc=False):
    """What every expression has."""

    type: Type
    span: Span


class Const(_Typed, frozen=True):
    """A scalar, or a compiled Pattern."""

    value: Any


class Field(_Typed, frozen=True):
    """A top-level field, as the rules see it at this point."""

    name: str


class Local(_Typed, frozen=True):
    """The value of a `let`, a loop's variable, or a spawn's `value` or `source`."""

    slot: int


class Param(_Typed, frozen=True):
    """The value of a param in this run."""

    name: str


class Now(_Typed, frozen=True):
    """The moment of the run."""


class Position(_Typed, frozen=True):
    """The name of the input record's file, or its number there."""

    part: Literal["file", "row"]


class Member(_Typed, frozen=True):
    """A field of a record, by its name."""

    base: Expr
    name: str


class Item(_Typed, frozen=True):
    """A list's item by number, or a record's field by text."""

    base: Expr
    index: Expr


class Convert(_Typed, frozen=True):
    """The operand, read as this node's type."""

    operand: Expr


class Call(_Typed, frozen=True):
    """A function or an operator. Every argument is evaluated, from left to right."""

    function: Function
    arguments: tuple[Expr, ...]
    ignoring_case: bool = False


class OneOf(_Typed, frozen=True):
    """Whether the subject is `==` to one of the constants, tried in order."""

    subject: Expr
    constants: tuple[Const, ...]
    ignoring_case: bool = False


class Not(_Typed, frozen=True):
    """Whether the operand is false or null."""

    operand: Expr


class Try(_Typed, frozen=True):
    """The operand, or null if it fails."""

    operand: Expr


class Logic(_Typed, frozen=True):
    """Whether all of the operands are true, or any. It stops as soon as that is known."""

    all: bool
    operands: tuple[Expr, ...]


class If(_Typed, frozen=True):
    """One of two values. The other is not evaluated."""

    condition: Expr
    then: Expr
    otherwise: Expr


class Coalesce(_Typed, frozen=True):
    """The first operand that is not null. Later ones are not evaluated."""

    operands: tuple[Expr, ...]


class MakeList(_Typed, frozen=True):
    """A list literal."""

    items: tuple[Expr, ...]


class MakeRecord(_Typed, frozen=True):
    """A record literal."""

    names: tuple[str, ...]
    values: tuple[Expr, ...]


class Loop(_Typed, frozen=True):
    """`any`, `every` or `each`, with each item in `slot`. Only `each` has a result."""

    keyword: str
    slot: int
    items: Expr
    where: Expr
    result: Expr | None


class Let(_Typed, frozen=True):
    """The value of `body`, once each of `values` has been put in its slot, in order.

    A value sees the slots before it. A slot can be bound again, which keeps a very long sum flat.
    """

    slots: tuple[int, ...]
    values: tuple[Expr, ...]
    body: Expr
    function: str | None = None  # whose call it is


Expr = (
    Const | Field | Local | Param | Now | Member | Item | Convert | Call | OneOf | Not | Logic | If | Coalesce
    | MakeList | MakeRecord | Loop | Let | Try | Position
)  # fmt: skip


def children(expr: Expr) -> tuple[Expr, ...]:
    """The expressions directly inside this one, in the order of evaluation."""
    match expr:
        case Const() | Field() | Local() | Param() | Now() | Position():
            return ()
        case Call():
            return expr.arguments
        case Convert() | Not() | Try():
            return (expr.operand,)
        case Logic() | Coalesce():
            return expr.operands
        case Member():
            return (expr.base,)
        case Item():
            return expr.base, expr.index
        case OneOf():
            return expr.subject, *expr.constants
        case If():
            return expr.condition, expr.then, expr.otherwise
        case MakeList():
            return expr.items
        case MakeRecord():
            return expr.values
        case Loop():
            return (expr.items, expr.where, expr.result) if expr.result else (expr.items, expr.where)
        case Let():
            return *expr.values, expr.body
        case _:
            assert_never(expr)


def with_children(expr: Expr, new: Sequence[Expr]) -> Expr:
    """The same node over other children. Those for the constants of a `OneOf` must be constants."""
    match expr:
        case Const() | Field() | Local() | Param() | Now() | Position():
            return expr
        case Call():
            return replace(expr, arguments=tuple(new))
        case Convert() | Not() | Try():
            return replace(expr, operand=new[0])
        case Logic() | Coalesce():
            return replace(expr, operands=tuple(new))
        case Member():
            return replace(expr, base=new[0])
        case Item():
            return replace(expr, base=new[0], index=new[1])
        case OneOf():
            return replace(expr, subject=new[0], constants=tuple(new[1:]))
        case If():
            return replace(expr, condition=new[0], then=new[1], otherwise=new[2])
        case MakeList():
            return replace(expr, items=tuple(new))
        case MakeRecord():
            return replace(expr, values=tuple(new))
        case Loop():
            return replace(expr, items=new[0], where=new[1], result=new[2] if expr.result else None)
        case Let():
            return replace(expr, values=tuple(new[:-1]), body=new[-1])
        case _:
            assert_never(expr)


def attributes(expr: Expr) -> Hashable:
    """What a node means besides its class, its children, its slots and a constant's value."""
    match expr:
        case Field() | Param() | Member():
            return expr.name
        case Call():
            return expr.function, expr.ignoring_case
        case Convert():
            return expr.type
        case OneOf():
            return expr.ignoring_case
        case Logic():
            return expr.all
        case MakeRecord():
            return expr.names
        case Loop():
            return expr.keyword
        case Position():
            return expr.part
        case Const() | Local() | Now() | Item() | Not() | If() | Coalesce() | MakeList() | Let() | Try():
            return None
        case _:
            assert_never(expr)


def bound_slots(expr: Expr) -> tuple[int, ...]:
    """The slots that this node gives a value to."""
    return expr.slots if isinstance(expr, Let) else (expr.slot,) if isinstance(expr, Loop) else ()


def walk(expr: Expr) -> Iterator[Expr]:
    """The expression and all inside it, in the order of the source."""
    pending = [expr]
    while pending:
        yield (current := pending.pop())
        pending += reversed(children(current))


def transform(expr: Expr, rewrite: Callable[[Expr], Expr | None]) -> Expr:
    """The expression with each node that `rewrite` answers for replaced whole, from the top down."""
    return rewrite(expr) or with_children(expr, [transform(child, rewrite) for child in children(expr)])


def free_names(expr: Expr) -> list[Field | Local | Param | Now | Position]:
    """The nodes that get their values from outside the expression."""
    parts = list(walk(expr))
    bound = {slot for part in parts for slot in bound_slots(part)}
    return [
        part
        for part in parts
        if isinstance(part, Field | Param | Now | Position)
        or (isinstance(part, Local) and part.slot not in bound)
    ]


def depth(expr: Expr) -> int:
    """How many levels the tree has."""
    level, levels = [expr], 0
    while level:
        level, levels = [child for each in level for child in children(each)], levels + 1
    return levels


def field_path(expr: Expr) -> Path | None:
    """The path, if the expression only reads a field or one nested in it."""
    if isinstance(expr, Field):
        return (expr.name,)
    base = field_path(expr.base) if isinstance(expr, Member) else None
    return (*base, expr.name) if base and isinstance(expr, Member) else None
