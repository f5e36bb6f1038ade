"""The records of one result, held with their probes until their ports are settled."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from decimal import Decimal
from itertools import count
from operator import itemgetter
from typing import TYPE_CHECKING, Any, Protocol

from msgspec import Struct

from rulelang.formats.base import OutputChunk
from rulelang.interpreter.frame import EvalContext
from rulelang.ir.ports import Reconcile, Total, Unique
from rulelang.runtime.ports.key_set import KeySet
from rulelang.values.paths import Record

if TYPE_CHECKING:
    from rulelang.runtime.sinks import PortSink

# Of some records of a group: the first's position, the key, the `by` values and the aggregates.
Partial = tuple[int, str, Sequence[Any], Sequence[Any]]


class SomeGroups(ABC):
    """Groups to which nothing more is added, in an engine's own form."""

    size: int

    @abstractmethod
    def __iter__(self) -> Iterator[list[Any]]:
        """For each, its aggregates and then its `by` values."""

    @abstractmethod
    def encoded(self, sink: "PortSink") -> OutputChunk | None:
        """The total's records for them, unless it takes the interpreter to make one."""


class Partials(ABC):
    """Groups that an engine keeps in a form of its own, in which it adds them up more quickly."""

    @abstractmethod
    def absorb(self, later: "Partials") -> bool:
        """Add later groups to these, if that can be done in this form."""

    @abstractmethod
    def __iter__(self) -> Iterator[Partial]:
        """Each group once, in the order in which they first appeared."""

    @abstractmethod
    def pieces(self) -> Iterator[SomeGroups]:
        """The same groups, some thousands at a time."""


class Account(Struct):
    """What became of one input record's amount. `came` is None where it cannot be read."""

    position: int
    came: Decimal | None
    out: Decimal
    discarded: Decimal
    cause: str  # if they differ


class HeldRecord(Struct):
    """A record that the interpreter delivered."""

    position: int
    port: str
    probes: dict[int, Any]
    fields: Record
    input: Record


class HeldColumns(Protocol):
    """The records that the columnar engine delivered. Those of a port are in the order of the input."""

    has_diverted: bool

    def probe(self, port: str, slot: int) -> tuple[list[int], list[Any]]:
        """The position of each record of a port, and its value in a slot."""

    def field(self, port: str, name: str) -> list[Any]:
        """A field of each record of a port, as it will be written."""

    def divert(self, port: str, numbers: Sequence[int], other: str) -> None:
        """Move these records of a port to another."""

    def divert_repeats(
        self, port: str, unique: Unique, keys: KeySet, others: Sequence[HeldRecord]
    ) -> tuple[KeySet, list[HeldRecord]]:
        """Move a port's repeats. Gives the keys so far, and the repeats among the interpreter's records."""

    def partials(self, total: Total, others: Sequence[HeldRecord]) -> Iterable[Partial]:
        """Of these records and the interpreter's, in the order of the input."""

    def sums(self, reconcile: Reconcile) -> tuple[Decimal, Decimal, Decimal]:
        """What came in, went out and was discarded. A record that does not balance is the interpreter's."""


class Held:
    """What a result holds. `write_again` makes its chunks and the counts of its ports afresh."""

    def __init__(self, reconciles: int, write_again: Callable[[], None]) -> None:
        self.records: list[HeldRecord] = []
        self.columns: HeldColumns | None = None
        self.accounts: list[list[Account]] = [[] for _ in range(reconciles)]
        self.write_again = write_again

    def add(self, deliveries: Sequence[tuple[str, Record]], input: Record, context: EvalContext) -> None:
        """Hold what the record that has just been run delivered."""
        probes = [each.values for each in context.probed if each.port is not None]
        self.records += [
            HeldRecord(context.position, port, values, fields, input)
            for (port, fields), values in zip(deliveries, probes, strict=True)
        ]

    def fields(
        self, port: str, names: Sequence[str], records: Sequence[HeldRecord | int]
    ) -> dict[str, list[Any]]:
        """These fields of the records that `probe` gave, as they will be written."""
        columns = {name: self.columns.field(port, name) if self.columns else [] for name in names}
        return {
            name: [column[each] if isinstance(each, int) else each.fields.get(name) for each in records]
            for name, column in columns.items()
        }

    def probe(self, port: str, slot: int) -> tuple[Sequence[int], Sequence[Any], Sequence[HeldRecord | int]]:
        """A port's records in order: positions, probes, and each record or its number in the columns."""
        positions, values = self.columns.probe(port, slot) if self.columns else ([], [])
        own = [(each.position, each.probes[slot], each) for each in self.records if each.port == port]
        if not own:
            return positions, values, range(len(values))
        both: list[tuple[int, Any, HeldRecord | int]] = [*zip(positions, values, count()), *own]
        both.sort(key=itemgetter(0))
        return [entry[0] for entry in both], [entry[1] for entry in both], [entry[2] for entry in both]
