"""The work across records: repeats, a file for each value, totals, checks and reconciliations.

It happens after the rules. What it needs of a record are probes, which `to` and `discard` put in slots.
"""

from collections.abc import Mapping
from typing import Literal

from msgspec import Struct

from rulelang.ir.expressions import Expr
from rulelang.source import Span
from rulelang.values.paths import Path
from rulelang.values.types import Type

AggregateName = Literal["sum", "min", "max", "count"]


class Unique(Struct, frozen=True):
    """A port's `unique`. The slot holds the record's key, or null if it is never a repeat."""

    slot: int
    repeats: str
    fields: tuple[tuple[Path, Type], ...]
    keeps_same_input: bool


class Aggregate(Struct, frozen=True):
    """A `sum`, `min`, `max` or `count`. The slot holds a record's value, and in the end the result."""

    name: AggregateName
    slot: int


class Total(Struct, frozen=True):
    """`total`."""

    span: Span
    name: str
    ports: tuple[str, ...]
    key_slot: int
    by: tuple[tuple[Path, int], ...]  # each field with its slot
    aggregates: tuple[Aggregate, ...]
    fields: tuple[tuple[str, Expr], ...]
    listed: tuple[int, ...] = ()  # the places in `by` of lists, each of whose items names a group


class Ensure(Struct, frozen=True):
    """`ensure`: a total that is judged, and not written.

    Its first field is the condition. The others are the aggregates in that, named as they are written.
    """

    span: Span
    total: Total
    condition: Span
    message: str | None


class Reconcile(Struct, frozen=True):
    """`reconcile`. The slot holds a record's OUT; at a `discard`, null stands for its IN."""

    span: Span
    field: Path
    against: Path
    slot: int


class PortPlan(Struct, frozen=True):
    """All that a program does across records."""

    unique: Mapping[str, Unique]
    files_by: Mapping[str, int]  # by port: the slot of the text that names the file
    unwritten: frozenset[str]
    totals: tuple[Total, ...]
    reconciles: tuple[Reconcile, ...]
    ensures: tuple[Ensure, ...] = ()

    @property
    def needs_records(self) -> bool:
        """Whether the port stage looks at single records, and not only at groups and sums."""
        return bool(self.unique or self.files_by)

    def trial_port(self, port: str) -> str | None:
        """The port in which a record is first written, which shows whether its output can hold it."""
        if port in self.unwritten and port in self.unique:
            port = self.unique[port].repeats
        return None if port in self.unwritten else port
