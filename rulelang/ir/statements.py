"""Typed statements, and the program that holds them."""

from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import Any, Literal

from msgspec import Struct

from rulelang.ir.expressions import Const, Expr, Logic, OneOf
from rulelang.source import Span
from rulelang.values.paths import Path
from rulelang.values.patterns import Pattern
from rulelang.values.settings import Settings
from rulelang.values.types import BOOLEAN, Type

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


class Statement(Struct, frozen=True):
    site: Site


Block = tuple[Statement, ...]


class Write(Struct, frozen=True, gc=False):
    path: Path
    value: Expr


class Arm(Struct, frozen=True, gc=False):
    """An arm, or a row of a rule table. It holds where all its keys match and its condition is true."""

    id: int | None  # its place in `Program.arms`; None for the implied arm of a spawn with no arms
    site: Site
    condition: Expr
    keys: tuple[tuple[Const, ...] | None, ...] = ()  # for each of the choice's keys: the values, or any
    writes: tuple[Write, ...] = ()  # case and spawn: the target first. All see the record as it was before.
    body: Block = ()  # route
    rank: int = 0  # arms are in order of rank, and none is tried once one of a lower rank has held


class Table(Struct, frozen=True):
    """The rule table that a choice's arms came from."""

    id: int  # its place in `Program.tables`
    name: str
    key_columns: tuple[str, ...]  # of the first keys; a last one beyond these is a spawn's type id


class Choice(Struct, frozen=True):
    """The arms of a route, a case or a spawn. `keys` let an engine find the few that can hold."""

    arms: tuple[Arm, ...]
    otherwise: Arm | None
    every: bool  # every arm that holds is taken, not only the first
    keys: tuple[Expr, ...] = ()
    table: Table | None = None

    @property
    def all_arms(self) -> tuple[Arm, ...]:
        return (*self.arms, self.otherwise) if self.otherwise else self.arms

    def whole_condition(self, arm: Arm) -> Expr:
        """The arm's keys and condition as the one expression that they mean."""
        tests: list[Expr] = [
            OneOf(BOOLEAN, values[0].span.to(values[-1].span), key, values)
            for key, values in zip(self.keys, arm.keys, strict=False)
            if values is not None
        ]
        if not tests or not (isinstance(arm.condition, Const) and arm.condition.value is True):
            tests.append(arm.condition)
        return tests[0] if len(tests) == 1 else Logic(BOOLEAN, arm.site.span, True, tuple(tests))


class Assign(Statement, frozen=True):
    write: Write


class Bind(Statement, frozen=True):
    slot: int
    value: Expr


class Drop(Statement, frozen=True):
    paths: tuple[Path, ...]


class Keep(Statement, frozen=True):
    moves: tuple[tuple[Path, Path], ...]  # from, to


class Rename(Statement, frozen=True):
    old: Path
    new: Path


class Require(Statement, frozen=True):
    condition: Expr
    message: str | None


class Deliver(Statement, frozen=True):
    port: str


class Discard(Statement, frozen=True):
    pass


class Reject(Statement, frozen=True):
    message: str


class Route(Statement, frozen=True):
    choice: Choice


class Case(Statement, frozen=True):
    """Writes null where no arm holds; under `every`, the list of the values of those that do."""

    target: Path
    type: Type
    choice: Choice


class Split(Statement, frozen=True):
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
    name: str
    type_id: str
    value: Expr
    path: Path | None


class Spawn(Statement, frozen=True):
    sources: tuple[SpawnSource, ...]
    pattern: Pattern | None  # `fields matching`, in place of `sources`
    each: bool  # the one source is a list, and each of its items takes a turn
    value_slot: int
    source_slot: int
    type_slot: int
    choice: Choice
    keep_parent: bool
    remove_sources: bool
    unmatched: Literal["discard", "keep", "error"]
    balance: int | None


class Declared(Struct, frozen=True):
    """A field of the `input` block."""

    site: Site
    path: Path
    type: Type
    format: str | None
    exact: bool


class Parameter(Struct, frozen=True):
    span: Span
    type: Type
    required: bool
    default: Any


class InputRead(Struct, frozen=True):
    """The first place where the rules read a field of the input."""

    span: Span
    required: bool  # false where the rules may have written it themselves


class Expectation(Struct, frozen=True):
    span: Span
    port: str  # a port, "errors" or "nothing"
    fields: Expr | None
    cause: str | None


class Test(Struct, frozen=True):
    span: Span
    name: str
    now: datetime | None
    params: Mapping[str, Any]
    given: Expr
    expectations: tuple[Expectation, ...]


class Program(Struct, frozen=True):
    span: Span
    settings: Settings
    policy: Policy
    params: Mapping[str, Parameter]
    declared: tuple[Declared, ...] | None  # None without an `input` block
    reads: Mapping[Path, InputRead]
    body: Block  # every way through it ends: a last `to output` is explicit
    ports: tuple[str, ...]
    arms: tuple[Site, ...]
    tables: tuple[Choice, ...]
    tests: tuple[Test, ...]


def spawn_patterns(program: Program) -> dict[Site, Pattern]:
    """The pattern of each `spawn ... from fields matching`."""
    spawns = (each for each in statements_in(program.body) if isinstance(each, Spawn))
    return {spawn.site: spawn.pattern for spawn in spawns if spawn.pattern}


def statements_in(block: Block) -> Iterator[Statement]:
    """Every statement, nested ones too, in the order of the source."""
    for statement in block:
        yield statement
        if isinstance(statement, Route):
            for arm in statement.choice.all_arms:
                yield from statements_in(arm.body)
