"""The syntax tree. Every node has the span it was read from, and keeps what a formatter needs.

`Expression` and `Statement` are closed unions.
"""

from __future__ import annotations

from collections.abc import Iterator
from decimal import Decimal

from msgspec import Struct
from msgspec.structs import astuple

from rulelang.source import Span


class Node(Struct, frozen=True):
    """The base of every node of the syntax tree."""

    span: Span


class Word(Node, frozen=True):
    """A name that is not an expression: a port, a `let`, a type, a function."""

    text: str


# Expressions


class Invalid(Node, frozen=True):
    """A literal whose error has been reported."""


class Literal(Node, frozen=True):
    """A number, text, boolean or `null`."""

    value: str | Decimal | bool | None


class Text(Literal, frozen=True):
    """Text in quotes."""

    value: str


class Regex(Node, frozen=True):
    """`/source/flags`."""

    source: str
    flags: str


class Now(Node, frozen=True):
    """`now`."""


class Name(Node, frozen=True):
    """A field, a `let` or a param, by name."""

    text: str
    backticks: bool


class Member(Node, frozen=True):
    """The step `.name` of a path."""

    name: str


class Index(Node, frozen=True):
    """The step `[index]` of a path."""

    index: Expression


class Method(Node, frozen=True):
    """The step `.name(arguments)` of a path, as C# writes it."""

    name: str
    arguments: tuple[Expression, ...]


class Path(Node, frozen=True):
    """An expression followed by steps: `a.b[0]`."""

    base: Expression
    steps: tuple[Member | Index | Method, ...]


class Call(Node, frozen=True):
    """`function(arguments)`."""

    function: Word
    arguments: tuple[Expression, ...]


class Group(Node, frozen=True):
    """Parentheses: around one expression, or around the items after `in`."""

    items: tuple[Expression, ...]


class ListLiteral(Node, frozen=True):
    """`[a, b]`."""

    items: tuple[Expression, ...]


class Entry(Node, frozen=True):
    """One `key: value` of a record literal."""

    key: Word
    value: Expression


class RecordLiteral(Node, frozen=True):
    """`{ a: 1, b: 2 }`."""

    entries: tuple[Entry, ...]


class Negate(Node, frozen=True):
    """`-a`."""

    operand: Expression


class Term(Node, frozen=True):
    """An operator with its right operand, in a run of arithmetic."""

    operator: str
    operand: Expression
    unit: str | None = None  # in the plural


class Arithmetic(Node, frozen=True):
    """A flat run of `+ -`, or of `* / %`."""

    first: Expression
    terms: tuple[Term, ...]


class Fallback(Node, frozen=True):
    """`a ?? b ?? c`."""

    operands: tuple[Expression, ...]


class Comparison(Node, frozen=True):
    """Any operator that gives a boolean: `is null` has one operand, `between` has three."""

    operator: Word  # in its own spelling: "==", "does not start with", "is not null"
    operands: tuple[Expression, ...]
    ignoring_case: bool = False
    alphabetically: bool = False


class Not(Node, frozen=True):
    """`not a`."""

    operand: Expression


class Logic(Node, frozen=True):
    """A run of `and` or of `or`, or an `all of` or `any of`."""

    operator: str  # "and" or "or"
    operands: tuple[Expression, ...]
    braces: bool  # written as `all of` or `any of`


class Conditional(Node, frozen=True):
    """`if c then a else b`, or `c ? a : b`."""

    condition: Expression
    then: Expression
    otherwise: Expression


class Loop(Node, frozen=True):
    """A quantifier (`any`, `every`) or a comprehension (`each`) over a list."""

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
    """A type as it is written in a declaration or a param."""

    lists: int  # how many times `list of` stands before the name
    name: Word
    exact: bool = False
    formats: tuple[Text, ...] = ()


class Declaration(Node, frozen=True):
    """One field of an `input` block."""

    target: Target
    type: TypeName
    other_names: tuple[Text, ...] = ()
    optional: bool = False


class ItemsTarget(Node, frozen=True):
    """A path through the items of a list: `commits[*].url`. None stands for `[*]`."""

    path: tuple[str | None, ...]
    backticks: bool


class MatchingFields(Node, frozen=True):
    """`fields matching /regex/`, perhaps `everywhere`."""

    pattern: Regex
    everywhere: bool


class EveryText(Node, frozen=True):
    """`every text`."""


Selector = Target | ItemsTarget | MatchingFields | EveryText


class Parameter(Node, frozen=True):
    """One parameter of a function."""

    name: Word
    type: TypeName | None


class ItemGrouping(Node, frozen=True):
    """`name in list` after `by`."""

    name: Target
    items: Expression


class TotalField(Node, frozen=True):
    """One `name = value` of a total."""

    name: Word
    value: Expression


class Kept(Node, frozen=True):
    """One field of `keep`, perhaps with `as`."""

    source: Target
    alias: Target | None


class Assignment(Node, frozen=True):
    """One `target = value` of a `with`."""

    target: Target
    value: Expression


class With(Node, frozen=True):
    """`with a = 1, b = 2`."""

    assignments: tuple[Assignment, ...]


class ValueArm(Node, frozen=True):
    """An arm of `case` or `spawn`. `else` has no tests."""

    tests: tuple[Expression, ...]
    value: Expression
    extras: tuple[With, ...] = ()


class OptionValue(Node, frozen=True):
    """One value of an option."""

    word: Word
    kind: str  # "word", "field", "text", "number" or "regex"
    expression: Expression | None = None  # keys: column = expression
    alias: Word | None = None  # copy: column as alias
    steps: tuple[str, ...] = ()  # the rest of a path
    in_list: bool = False  # keys: column in expression


class Where(Node, frozen=True):
    """The option `where: condition` of a rule table."""

    name: Word
    condition: Expression


class ListOption(Node, frozen=True):
    """The option value `list FIELD`."""

    target: Target


class Option(Node, frozen=True):
    """`name: value, ...`."""

    name: Word
    values: tuple[OptionValue | ListOption, ...]


class Body(Node, frozen=True):
    """The braces of `case`, `split` or `spawn`. A `With` here follows no arm."""

    items: tuple[ValueArm | With | Option | Where, ...]


class SourceField(Node, frozen=True):
    """One source of `spawn`, perhaps with `as`."""

    field: Target
    type_id: Word | None


class NamedSources(Node, frozen=True):
    """The sources `a, b` of `spawn`."""

    fields: tuple[SourceField, ...]


class MatchingSources(Node, frozen=True):
    """The sources `fields matching /regex/` of `spawn`."""

    pattern: Expression


class EachSource(Node, frozen=True):
    """The sources `each list` of `spawn`."""

    items: Expression


# Statements


class Block(Node, frozen=True):
    """Statements in braces."""

    statements: tuple[Statement, ...]


class Input(Node, frozen=True):
    """`input { ... }`."""

    declarations: tuple[Declaration, ...]


class Param(Node, frozen=True):
    """`param name: type = default`."""

    name: Word
    type: TypeName
    default: Expression | None


class Include(Node, frozen=True):
    """`include "path"`."""

    path: Text


class Setting(Node, frozen=True):
    """A setting, such as `timezone "UTC"`."""

    name: str  # as written: "date order"
    value: Text


class Nulls(Node, frozen=True):
    """`nulls "NULL", "n/a"`."""

    texts: tuple[Text, ...]


class FileOptions(Node, frozen=True):
    """`file { ... }`."""

    options: tuple[Option, ...]


class Function(Node, frozen=True):
    """`function name(parameters) = body`."""

    name: Word
    parameters: tuple[Parameter, ...]
    body: Expression


class Hierarchy(Node, frozen=True):
    """`hierarchy name using "table" { ... }`."""

    name: Word
    table: Text
    options: tuple[Option, ...]


class PortOptions(Node, frozen=True):
    """`port name { ... }`."""

    port: Word
    options: tuple[Option, ...]


class Total(Node, frozen=True):
    """`total name from ports by fields { ... }`."""

    name: Word
    ports: tuple[Word, ...]
    by: tuple[Target | ItemGrouping, ...]
    fields: tuple[TotalField, ...]


class Ensure(Node, frozen=True):
    """`ensure condition from ports by fields else "message"`."""

    condition: Expression
    ports: tuple[Word, ...]
    by: tuple[Target | ItemGrouping, ...]
    message: Text | None


class Reconcile(Node, frozen=True):
    """`reconcile before with after`."""

    before: Target
    after: Target


class OnError(Node, frozen=True):
    """`on error policy`, perhaps with `original` or `reference`."""

    policy: Word
    form: Word | None = None


class Set(Node, frozen=True):
    """`set target = value`."""

    target: Target
    value: Expression


class Let(Node, frozen=True):
    """`let name = value`."""

    name: Word
    value: Expression


class Drop(Node, frozen=True):
    """`drop a, b`."""

    targets: tuple[Selector, ...]


class Update(Node, frozen=True):
    """`update a, b to value`."""

    targets: tuple[Selector, ...]
    value: Expression


class Keep(Node, frozen=True):
    """`keep a, b as c`."""

    fields: tuple[Kept, ...]


class Rename(Node, frozen=True):
    """`rename old to new`."""

    old: Target
    new: Target


class Require(Node, frozen=True):
    """`require condition else "message"`."""

    condition: Expression
    message: Text | None


class Needs(Node, frozen=True):
    """`needs a, b`."""

    fields: tuple[Expression, ...]


class Stage(Node, frozen=True):
    """`stage "name" { ... }`."""

    name: Text
    block: Block


class Deliver(Node, frozen=True):
    """`to port`."""

    port: Word


class Discard(Node, frozen=True):
    """`discard`."""


class Reject(Node, frozen=True):
    """`reject "message"`."""

    message: Text


class RouteArm(Node, frozen=True):
    """One `when` or `else` of a `route`."""

    condition: Expression | None  # None for `else`
    action: Statement | Block


class Route(Node, frozen=True):
    """`route { ... }` or `route all { ... }`."""

    all: bool
    arms: tuple[RouteArm, ...]


class Case(Node, frozen=True):
    """`case target { ... }`, with `all`, `on` and `using`."""

    all: bool
    target: Target
    subject: Expression | None
    table: Text | None
    body: Body


class Split(Node, frozen=True):
    """`split ... by ... into ...` or `split ... matching ...`."""

    source: Expression
    pattern: Expression
    targets: tuple[Target, ...] | None  # None for `matching`
    body: Body | None


class Spawn(Node, frozen=True):
    """`spawn target from sources`."""

    target: Target
    sources: NamedSources | MatchingSources | EachSource
    table: Text | None
    body: Body | None


class TestNow(Node, frozen=True):
    """The line `now "..."` of a test."""

    moment: Text


class TestParam(Node, frozen=True):
    """The line `param name = value` of a test."""

    name: Word
    value: Expression


class Given(Node, frozen=True):
    """The line `given { ... }` of a test."""

    record: RecordLiteral


class Expect(Node, frozen=True):
    """The line `expect port ...` of a test."""

    port: Word
    detail: RecordLiteral | Text | None


class Test(Node, frozen=True):
    """`test "name" { ... }`."""

    name: Text
    lines: tuple[TestNow | TestParam | Given | Expect, ...]


Expression = (
    Invalid | Literal | Regex | Now | Name | Path | Call | Group | ListLiteral | RecordLiteral | Negate
    | Arithmetic | Fallback | Comparison | Not | Logic | Conditional | Loop
)  # fmt: skip
Statement = (
    Input | Param | Include | Setting | Nulls | FileOptions | Function | PortOptions | Total | Reconcile
    | Ensure
    | OnError | Set | Let | Drop | Update | Keep | Rename | Require | Needs | Stage | Deliver | Discard
    | Reject | Route | Case | Split | Spawn | Test | Hierarchy
)  # fmt: skip


class File(Node, frozen=True):
    """A whole rules file, with its comments."""

    statements: tuple[Statement, ...]
    comments: tuple[Span, ...] = ()


def children(node: Node) -> Iterator[Node]:
    for part in astuple(node):
        if isinstance(part, Node):
            yield part
        elif isinstance(part, tuple):
            yield from (item for item in part if isinstance(item, Node))


def walk(node: Node) -> Iterator[Node]:
    """The node and all inside it, in the order of the source."""
    pending = [node]
    while pending:
        yield (current := pending.pop())
        pending += reversed(list(children(current)))


def block_search_start(node: Node) -> int:
    """An offset from which the first brace opens a statement's block. A total's groups may hold braces."""
    return node.by[-1].span.end if isinstance(node, Total) and node.by else node.span.start
