"""Typed expressions. A value has the node's type or is null; a null condition is false."""

from collections.abc import Iterator
from typing import Any

from msgspec import Struct
from msgspec.structs import astuple

from rulelang.library import Function
from rulelang.source import Span
from rulelang.values.paths import Path
from rulelang.values.types import Type


class Expr(Struct, frozen=True, gc=False):
    type: Type
    span: Span


class Const(Expr, frozen=True):
    """A scalar, or a compiled Pattern."""

    value: Any


class Field(Expr, frozen=True):
    """A top-level field, as the rules see it at this point."""

    name: str


class Local(Expr, frozen=True):
    """The value of a `let`, a loop's variable, or a spawn's `value` or `source`."""

    slot: int


class Param(Expr, frozen=True):
    name: str


class Now(Expr, frozen=True):
    pass


class Member(Expr, frozen=True):
    base: Expr
    name: str


class Item(Expr, frozen=True):
    """A list's item by number, or a record's field by text."""

    base: Expr
    index: Expr


class Convert(Expr, frozen=True):
    """The operand, read as this node's type."""

    operand: Expr


class Call(Expr, frozen=True):
    """A function or an operator. Every argument is evaluated, from left to right."""

    function: Function
    arguments: tuple[Expr, ...]
    ignoring_case: bool = False


class OneOf(Expr, frozen=True):
    """Whether the subject is `==` to one of the constants, tried in order."""

    subject: Expr
    constants: tuple[Const, ...]
    ignoring_case: bool = False


class Not(Expr, frozen=True):
    operand: Expr


class Logic(Expr, frozen=True):
    """Whether all of the operands hold, or any. It stops as soon as that is known."""

    all: bool
    operands: tuple[Expr, ...]


class If(Expr, frozen=True):
    condition: Expr
    then: Expr
    otherwise: Expr


class Coalesce(Expr, frozen=True):
    """The first operand that is not null. Later ones are not evaluated."""

    operands: tuple[Expr, ...]


class MakeList(Expr, frozen=True):
    items: tuple[Expr, ...]


class MakeRecord(Expr, frozen=True):
    names: tuple[str, ...]
    values: tuple[Expr, ...]


class Loop(Expr, frozen=True):
    """`any`, `every` or `each`, with each item in `slot`. Only `each` has a result."""

    keyword: str
    slot: int
    items: Expr
    where: Expr
    result: Expr | None


class Steps(Expr, frozen=True):
    """A very long sum or product, kept flat: each step finds the value of the one before in `slot`."""

    slot: int
    steps: tuple[Expr, ...]


def operands_of(expr: Expr) -> list[Expr]:
    if isinstance(expr, Const):
        return []
    found: list[Expr] = []
    for part in astuple(expr)[2:]:
        if isinstance(part, Expr):
            found.append(part)
        elif isinstance(part, tuple):
            found += [item for item in part if isinstance(item, Expr)]
    return found


def walk(expr: Expr) -> Iterator[Expr]:
    """The expression and all inside it, in the order of the source."""
    pending = [expr]
    while pending:
        yield (current := pending.pop())
        pending += reversed(operands_of(current))


def field_path(expr: Expr) -> Path | None:
    """The path, if the expression only reads a field or one nested in it."""
    if isinstance(expr, Field):
        return (expr.name,)
    base = field_path(expr.base) if isinstance(expr, Member) else None
    return (*base, expr.name) if base and isinstance(expr, Member) else None
