"""Typed statements, and the program that holds them. `Statement` is a closed union."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from typing import TYPE_CHECKING, Any, Literal, assert_never

from msgspec import Struct

from rulelang.ir.expressions import Call, Const, Expr, Logic, Now, OneOf, depth, walk
from rulelang.ir.hierarchies import Hierarchy
from rulelang.ir.tables import Table
from rulelang.library import OPERATORS
from rulelang.source import Span
from rulelang.values.paths import Path
from rulelang.values.patterns import Pattern
from rulelang.values.selectors import Selector
from rulelang.values.settings import Settings
from rulelang.values.types import BOOLEAN, Type

if TYPE_CHECKING:
    from rulelang.formats.options import ReadOptions
    from rulelang.ir.ports import PortPlan

Policy = Literal["send", "discard", "stop"]

DEFAULT_PORT = "output"
ERRORS_PORT = "errors"


class Site(Struct, frozen=True, gc=False):
    """Where a statement or an arm stands, and what becomes of a record that fails there."""

    span: Span
    stage: str | None
    policy: Policy

    @property
    def rule(self) -> str:
        return self.span.place if self.stage is None else f"{self.span.place} ({self.stage})"


class _Located(Struct, frozen=True):
    """What every statement has."""

    site: Site


class Write(Struct, frozen=True, gc=False):
    """A field, and the value that it is given."""

    path: Path
    value: Expr


# The values that the work across records needs of a record where its way ends, each with its slot.
Probes = tuple[tuple[int, Expr], ...]


class Arm(Struct, frozen=True, gc=False):
    """An arm, or a row of a rule table. It matches if all its keys do and its condition is true."""

    id: int | None  # its place in `Program.arms`; None for the implied arm of a spawn with no arms
    site: Site
    condition: Expr
    keys: tuple[tuple[Const, ...] | None, ...] = ()  # for each of the choice's keys: the values, or any
    writes: tuple[Write, ...] = ()  # case and spawn: the target first. All see the record as it was before.
    body: Block = ()  # route
    rank: int = 0  # arms are in order of rank, and none is tried once one of a lower rank has matched


class Choice(Struct, frozen=True):
    """The arms of a route, a case or a spawn. `keys` let an engine find the few that can match."""

    arms: Sequence[Arm]  # those of a table are made when they are asked for
    otherwise: Arm | None
    every: bool  # every arm that matches is taken, not only the first
    keys: tuple[Expr, ...] = ()
    table: Table | None = None
    results: Sequence[Arm] = ()  # templates of what the table's rows write

    @property
    def all_arms(self) -> Sequence[Arm]:
        return (*self.arms, self.otherwise) if self.otherwise else self.arms

    @property
    def templates(self) -> tuple[Arm, ...]:
        """Arms whose writes stand for those of all. A table's read its cells from slots."""
        arms = self.results if self.table else self.arms
        return (*arms, self.otherwise) if self.otherwise else tuple(arms)

    @property
    def is_unique(self) -> bool:
        """Whether a record that several arms match fails."""
        return self.table is not None and self.table.match == "one"

    @property
    def tries_all(self) -> bool:
        """Whether an arm that matches leaves those after it still to be tried."""
        return self.every or self.is_unique or (self.table is not None and self.table.ranks_by_items)

    def arm_at(self, position: int) -> Arm:
        """The position after the last arm is that of `else`."""
        return self.otherwise if self.otherwise and position == len(self.arms) else self.arms[position]

    def whole_condition(self, arm: Arm) -> Expr:
        """The arm's keys and condition as the one expression that they mean."""
        tests: list[Expr] = [
            Call(BOOLEAN, values[0].span, OPERATORS["in"], (values[0], key))
            if self.table and at in self.table.listed
            else OneOf(BOOLEAN, values[0].span.to(values[-1].span), key, values)
            for at, (key, values) in enumerate(zip(self.keys, arm.keys, strict=False))
            if values is not None
        ]
        if not tests or not (isinstance(arm.condition, Const) and arm.condition.value is True):
            tests.append(arm.condition)
        return tests[0] if len(tests) == 1 else Logic(BOOLEAN, arm.site.span, True, tuple(tests))


class Assign(_Located, frozen=True):
    """`set`."""

    write: Write


class Bind(_Located, frozen=True):
    """`let`: a value in a slot, for the rest of the block."""

    slot: int
    value: Expr


class Drop(_Located, frozen=True):
    """`drop`."""

    paths: tuple[Path, ...]


class Update(_Located, frozen=True):
    """`update`, with each present value in `slot`; or, with no `value`, a `drop` that needs selectors.

    Every value sees the record as it was before. A null is left alone, and no field is added.
    """

    selectors: tuple[Selector, ...]
    slot: int
    value: Expr | None


class Keep(_Located, frozen=True):
    """`keep`."""

    moves: tuple[tuple[Path, Path], ...]  # from, to


class Rename(_Located, frozen=True):
    """`rename`."""

    old: Path
    new: Path


class Require(_Located, frozen=True):
    """`require` or `needs`."""

    condition: Expr
    message: str | None


class Deliver(_Located, frozen=True):
    """`to PORT`."""

    port: str
    probes: Probes = ()
    repeats: str | None = None  # the port that takes the record if it is a repeat


class Discard(_Located, frozen=True):
    """`discard`."""

    probes: Probes = ()


class Reject(_Located, frozen=True):
    """`reject`."""

    message: str


class Route(_Located, frozen=True):
    """`route`."""

    choice: Choice


class Case(_Located, frozen=True):
    """`case`. It writes null where no arm matches; under `every`, the list of the values of those that do."""

    target: Path
    type: Type
    choice: Choice
    must_match: bool = False  # a record with no arm fails


class Split(_Located, frozen=True):
    """`split`."""

    source: Expr
    separator: Pattern | str
    by_groups: bool  # `matching`: the targets are the pattern's named groups
    targets: tuple[Path, ...]
    allow_few: bool
    too_many: Literal["last", "list", "error"]
    rest: Path | None  # for "list"
    removed: Path | None
    trim: bool


class SpawnSource(Struct, frozen=True):
    """A field that a spawn makes records from."""

    name: str
    type_id: str
    value: Expr
    path: Path | None


# What becomes of a source that spawns nothing. The last fails its record unless it is null or zero.
Unmatched = Literal["discard", "keep", "error", "error for an amount"]


class SpawnStep(Struct, frozen=True):
    """The place of a spawn among those that `steps:` makes. A record with no row passes through it."""

    slot: int  # whether the record has had a row in any of them
    is_first: bool
    needs_a_row: bool  # it is the last, and a record that has had none fails


class Spawn(_Located, frozen=True):
    """`spawn`."""

    sources: tuple[SpawnSource, ...]
    pattern: Pattern | None  # `fields matching`, in place of `sources`
    each: bool  # the one source is a list, and each of its items is a source
    value_slot: int
    source_slot: int
    type_slot: int
    choice: Choice
    keep_parent: bool
    remove_sources: bool
    unmatched: Unmatched
    balance: int | None
    carries: bool = False  # a source that is no number is no error
    weighted: bool = False  # a row's value is its weight, and the rows share the source
    step: SpawnStep | None = None


Statement = (
    Assign
    | Bind
    | Drop
    | Update
    | Keep
    | Rename
    | Require
    | Deliver
    | Discard
    | Reject
    | Route
    | Case
    | Split
    | Spawn
)
Block = tuple[Statement, ...]


class Declared(Struct, frozen=True):
    """A field of the `input` block."""

    site: Site
    path: Path
    type: Type
    formats: tuple[str, ...]
    exact: bool
    other_names: tuple[str, ...] = ()
    optional: bool = False


class Parameter(Struct, frozen=True):
    """The declaration of a param."""

    span: Span
    type: Type
    required: bool
    default: Any


class InputRead(Struct, frozen=True):
    """The first place where the rules read a field of the input."""

    span: Span
    required: bool  # false where the rules may have written it themselves


class FieldWrite(Struct, frozen=True):
    """The first place where the rules write a top-level field."""

    span: Span
    exact: bool  # it is a new name, from `rename` or `as`, and so finds no column by another spelling


class Expectation(Struct, frozen=True):
    """One `expect` of a test."""

    span: Span
    port: str  # a port, a total, "errors" or "nothing"
    fields: Expr | None
    cause: str | None


class Test(Struct, frozen=True):
    """A `test` block."""

    span: Span
    name: str
    now: datetime | None
    params: Mapping[str, Any]
    givens: tuple[Expr, ...]
    expectations: tuple[Expectation, ...]
    failures: tuple[str, ...] = ()  # for each `expect failure`, what a failed `ensure` must say


class Program(Struct, frozen=True):
    """A checked rules file."""

    span: Span
    settings: Settings
    policy: Policy
    params: Mapping[str, Parameter]
    declared: tuple[Declared, ...] | None  # None without an `input` block
    reads: Mapping[Path, InputRead]
    body: Block  # every path through it ends: a last `to output` is explicit
    ports: tuple[str, ...]
    arms: Sequence[Site]
    tables: tuple[Choice, ...]
    tests: tuple[Test, ...]
    writes: Mapping[str, FieldWrite]
    file: ReadOptions | None
    plan: PortPlan | None  # None where nothing is done across records
    nested: frozenset[Path] = frozenset()  # the paths into records that the rules spell out
    hierarchies: tuple[Hierarchy, ...] = ()
    masks: bool = False  # the rules hide values, so no report of a run may quote one
    trace: str | None = None  # under `--trace`, the version of the rules
    blank_tests: Mapping[str, Span] = {}  # by field: where it is compared with `""`, and never with null
    table_files: frozenset[str] = frozenset()  # the absolute paths of its rule tables
    short_errors: bool = False  # an error record has its cause and its place, and none of the input's fields

    @property
    def conceals(self) -> bool:
        """Whether the causes, messages and summary of a run leave out the values of the data."""
        return self.masks or self.short_errors

    @property
    def outputs(self) -> tuple[str, ...]:
        """The ports that are written, and then the totals."""
        if self.plan is None:
            return self.ports
        written = [port for port in self.ports if port not in self.plan.unwritten]
        return (*written, *(total.name for total in self.plan.totals))

    @property
    def visible_fields(self) -> list[str]:
        """The input's fields that expressions see. Any other is null to them until a rule writes it.

        A hidden field still comes out, and `fields matching` still finds it.
        """
        return [path[0] for path in self.reads if len(path) == 1]


def spawn_patterns(program: Program) -> dict[Site, Pattern]:
    """The pattern of each `spawn ... from fields matching`."""
    spawns = (each for each in statements_in(program.body) if isinstance(each, Spawn))
    return {spawn.site: spawn.pattern for spawn in spawns if spawn.pattern}


def field_patterns(body: Block) -> list[Pattern]:
    """The pattern of each `fields matching`."""
    found: list[Pattern | None] = []
    for each in statements_in(body):
        if isinstance(each, Update):
            found += [selector.pattern for selector in each.selectors]
        elif isinstance(each, Spawn):
            found.append(each.pattern)
    return list(filter(None, found))


def statements_in(block: Block) -> Iterator[Statement]:
    """Every statement, nested ones too, in the order of the source."""
    for statement in block:
        yield statement
        if isinstance(statement, Route):
            for arm in statement.choice.all_arms:
                yield from statements_in(arm.body)


def expressions_of(statement: Statement) -> list[Expr]:
    """The expressions of a statement and of its arms, but not those of the statements nested in it."""
    match statement:
        case Assign():
            return [statement.write.value]
        case Bind():
            return [statement.value]
        case Update():
            return [statement.value] if statement.value else []
        case Deliver() | Discard():
            return [probe for _, probe in statement.probes]
        case Require():
            return [statement.condition]
        case Split():
            return [statement.source]
        case Route() | Case() | Spawn():
            found = [source.value for source in statement.sources] if isinstance(statement, Spawn) else []
            found += statement.choice.keys
            if table := statement.choice.table:
                found += [each for test in table.tests for each in test.templates if each]
            for arm in statement.choice.templates:
                found += [arm.condition, *[write.value for write in arm.writes]]
            return found
        case Drop() | Keep() | Rename() | Reject():
            return []
        case _:
            assert_never(statement)


def reads_now(block: Block) -> bool:
    """Whether an expression in the block has `now`."""
    expressions = (expr for each in statements_in(block) for expr in expressions_of(each))
    return any(isinstance(part, Now) for expr in expressions for part in walk(expr))


def paths_written(statement: Statement) -> list[Path]:
    """The fields that a statement may give a value to, but not those of the statements nested in it."""
    match statement:
        case Assign():
            return [statement.write.path]
        case Keep():
            return [new for old, new in statement.moves if new != old]
        case Rename():
            return [statement.new]
        case Update():
            return [(name,) for each in statement.selectors for name in each.path[:1] if name is not None]
        case Split():
            return [*statement.targets, statement.rest] if statement.rest else [*statement.targets]
        case Case() | Spawn():
            return list({write.path: None for arm in statement.choice.templates for write in arm.writes})
        case Bind() | Drop() | Require() | Deliver() | Discard() | Reject() | Route():
            return []
        case _:
            assert_never(statement)


def nesting(block: Block) -> int:
    """How many levels of statements and expressions the block has at its deepest."""
    deepest, level, pending = 0, 0, list(block)
    while pending:
        level += 1
        depths = [depth(expr) for statement in pending for expr in expressions_of(statement)]
        deepest = max(deepest, level + max(depths, default=0))
        arms = [arm for each in pending if isinstance(each, Route) for arm in each.choice.all_arms]
        pending = [statement for arm in arms for statement in arm.body]
    return deepest
