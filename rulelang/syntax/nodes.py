"""The syntax tree. Every node has the span it was read from, and keeps what a formatter needs."""

from collections.abc import Iterator
from decimal import Decimal

from msgspec import Struct
from msgspec.structs import astuple

from rulelang.source import Span


class Node(Struct, frozen=True):
    span: Span


class Word(Node, frozen=True):
    """A name that is not an expression: a port, a `let`, a type, a function."""

    text: str


# Expressions


class Expression(Node, frozen=True):
    pass


class Invalid(Expression, frozen=True):
    """A literal whose fault has been reported."""


class Literal(Expression, frozen=True):
    value: str | Decimal | bool | None


class Text(Literal, frozen=True):
    value: str


class Regex(Expression, frozen=True):
    source: str
    flags: str


class Now(Expression, frozen=True):
    pass


class Name(Expression, frozen=True):
    text: str
    backticks: bool


class Member(Node, frozen=True):
    name: str


class Index(Node, frozen=True):
    index: Expression


class Method(Node, frozen=True):
    name: str
    arguments: tuple[Expression, ...]


class Path(Expression, frozen=True):
    base: Expression
    steps: tuple[Member | Index | Method, ...]


class Call(Expression, frozen=True):
    function: Word
    arguments: tuple[Expression, ...]


class Group(Expression, frozen=True):
    """Parentheses: around one expression, or around the items after `in`."""

    items: tuple[Expression, ...]


class ListLiteral(Expression, frozen=True):
    items: tuple[Expression, ...]


class Entry(Node, frozen=True):
    key: Word
    value: Expression


class RecordLiteral(Expression, frozen=True):
    entries: tuple[Entry, ...]


class Negate(Expression, frozen=True):
    operand: Expression


class Term(Node, frozen=True):
    operator: str
    operand: Expression
    unit: str | None = None  # in the plural


class Arithmetic(Expression, frozen=True):
    """A flat run of `+ -`, or of `* / %`."""

    first: Expression
    terms: tuple[Term, ...]


class Fallback(Expression, frozen=True):
    """`a ?? b ?? c`."""

    operands: tuple[Expression, ...]


class Comparison(Expression, frozen=True):
    """Any operator that gives a boolean: `is null` has one operand, `between` has three."""

    operator: Word  # in its own spelling: "==", "does not start with", "is not null"
    operands: tuple[Expression, ...]
    ignoring_case: bool = False


class Not(Expression, frozen=True):
    operand: Expression


class Logic(Expression, frozen=True):
    operator: str  # "and" or "or"
    operands: tuple[Expression, ...]
    braces: bool  # written as `all of` or `any of`


class Conditional(Expression, frozen=True):
    condition: Expression
    then: Expression
    otherwise: Expression


class Loop(Expression, frozen=True):
    keyword: str  # "any", "every" or "each"
    variable: Word
    items: Expression
    where: Expression | None
    result: Expression | None


# Parts of statements


class Target(Node, frozen=True):
    """A field that a statement declares, writes or removes."""

    path: tuple[str, ...]
    backticks: bool


class TypeName(Node, frozen=True):
    lists: int  # how many times `list of` stands before the name
    name: Word
    exact: bool = False
    format: Text | None = None


class Declaration(Node, frozen=True):
    target: Target
    type: TypeName


class Kept(Node, frozen=True):
    source: Target
    alias: Target | None


class Assignment(Node, frozen=True):
    target: Target
    value: Expression


class With(Node, frozen=True):
    assignments: tuple[Assignment, ...]


class ValueArm(Node, frozen=True):
    """An arm of `case` or `spawn`. `else` has no tests."""

    tests: tuple[Expression, ...]
    value: Expression
    extras: tuple[With, ...] = ()


class OptionValue(Node, frozen=True):
    word: Word
    kind: str  # "word", "field", "text" or "number"
    expression: Expression | None = None  # keys: column = expression


class ListOption(Node, frozen=True):
    target: Target


class Option(Node, frozen=True):
    name: Word
    values: tuple[OptionValue | ListOption, ...]


class Body(Node, frozen=True):
    """The braces of `case`, `split` or `spawn`. A `With` here follows no arm."""

    items: tuple[ValueArm | With | Option, ...]


class SourceField(Node, frozen=True):
    field: Target
    type_id: Word | None


class NamedSources(Node, frozen=True):
    fields: tuple[SourceField, ...]


class MatchingSources(Node, frozen=True):
    pattern: Expression


class EachSource(Node, frozen=True):
    items: Expression


# Statements


class Statement(Node, frozen=True):
    pass


class Block(Node, frozen=True):
    statements: tuple[Statement, ...]


class Input(Statement, frozen=True):
    declarations: tuple[Declaration, ...]


class Param(Statement, frozen=True):
    name: Word
    type: TypeName
    default: Expression | None


class Include(Statement, frozen=True):
    path: Text


class Setting(Statement, frozen=True):
    name: str  # as written: "date order"
    value: Text


class OnError(Statement, frozen=True):
    policy: Word


class Set(Statement, frozen=True):
    target: Target
    value: Expression


class Let(Statement, frozen=True):
    name: Word
    value: Expression


class Drop(Statement, frozen=True):
    targets: tuple[Target, ...]


class Keep(Statement, frozen=True):
    fields: tuple[Kept, ...]


class Rename(Statement, frozen=True):
    old: Target
    new: Target


class Require(Statement, frozen=True):
    condition: Expression
    message: Text | None


class Needs(Statement, frozen=True):
    fields: tuple[Expression, ...]


class Stage(Statement, frozen=True):
    name: Text
    block: Block


class Deliver(Statement, frozen=True):
    port: Word


class Discard(Statement, frozen=True):
    pass


class Reject(Statement, frozen=True):
    message: Text


class RouteArm(Node, frozen=True):
    condition: Expression | None  # None for `else`
    action: Statement | Block


class Route(Statement, frozen=True):
    all: bool
    arms: tuple[RouteArm, ...]


class Case(Statement, frozen=True):
    all: bool
    target: Target
    subject: Expression | None
    table: Text | None
    body: Body


class Split(Statement, frozen=True):
    source: Expression
    pattern: Expression
    targets: tuple[Target, ...] | None  # None for `matching`
    body: Body | None


class Spawn(Statement, frozen=True):
    target: Target
    sources: NamedSources | MatchingSources | EachSource
    table: Text | None
    body: Body | None


class TestNow(Node, frozen=True):
    moment: Text


class TestParam(Node, frozen=True):
    name: Word
    value: Expression


class Given(Node, frozen=True):
    record: RecordLiteral


class Expect(Node, frozen=True):
    port: Word
    detail: RecordLiteral | Text | None


class Test(Statement, frozen=True):
    name: Text
    lines: tuple[TestNow | TestParam | Given | Expect, ...]


class File(Node, frozen=True):
    statements: tuple[Statement, ...]
    comments: tuple[Span, ...] = ()


def children(node: Node) -> Iterator[Node]:
    for part in astuple(node):
        if isinstance(part, Node):
            yield part
        elif isinstance(part, tuple):
            yield from (item for item in part if isinstance(item, Node))
