"""Counting how two sets of rules differ, from each record's old and new result. Its memory stays flat."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

from rulelang.analysis.diff.pairing import Delivery, Pair, Pairing, spelling
from rulelang.analysis.diff.totals import SumShift
from rulelang.analysis.phrases import NOTHING
from rulelang.ir.statements import ERRORS_PORT, Policy
from rulelang.values.paths import Path, Record
from rulelang.values.settings import Settings

if TYPE_CHECKING:
    from rulelang.columnar.batch_diff import DiffGroup

CAUSE: Path = ("_error",)
EXAMPLES = 3

_MOST_FIELDS = 1_000


class RecordResult(NamedTuple):
    """What became of one record: its deliveries, or else the cause and the policy of its error."""

    deliveries: Sequence[Delivery] = ()
    cause: str | None = None
    policy: Policy | None = None

    @property
    def place(self) -> str:
        """Where it went if nothing was delivered."""
        return NOTHING if self.policy in (None, "discard") else ERRORS_PORT


class DiffExample(NamedTuple):
    """A record that shows one kind of change."""

    row: int
    record: Record
    old: Any  # of a move: the record's places; of a field: its value
    new: Any
    cause: str | None = None
    file: str | None = None  # of an input after the first


@dataclass(slots=True)
class ChangeKind:
    """One kind of difference, and how many input records show it."""

    count: int = 0
    examples: list[DiffExample] = field(default_factory=list)


class Changes:
    """The counts and examples of each kind of change.

    `as_cells` says that the output is CSV, where a value is only its text.
    """

    def __init__(self, old: Settings, new: Settings, as_cells: bool) -> None:
        self.read = self.changed = 0
        self.old_places: Counter[str] = Counter()  # the records that come out, by port
        self.new_places: Counter[str] = Counter()
        self.moves: dict[tuple[str, str], ChangeKind] = defaultdict(ChangeKind)
        # Of the moves from or to nothing: those where the input record is delivered under both rules.
        self.partial: Counter[tuple[str, str]] = Counter()
        self.fields: dict[Path, ChangeKind] = defaultdict(ChangeKind)
        self.totals: dict[Path, SumShift] = {}
        self.reordered = ChangeKind()
        self.stops = ChangeKind()  # records that stop the run under the new rules or the old, but not both
        self.failing = ChangeKind()  # records that fail under both, and so say nothing about the change
        self.has_more_fields = False
        self.file: str | None = None  # that is being read, after the first
        self._settings = old, new
        self._pairing = Pairing(spelling(as_cells, old.decimal), spelling(as_cells, new.decimal))

    def add(self, row: int, record: Record, old: RecordResult, new: RecordResult) -> None:
        self.read += 1
        before, after = old.deliveries, new.deliveries
        for counts, result in ((self.old_places, old), (self.new_places, new)):
            for place in _places(result):
                counts[place] += 1
        if not before and not after:
            self._add_failures(row, record, old, new)
        elif pairs := self._pairing.pairs(before, after):
            self._add_pairs(row, record, old, new, pairs)

    def add_unchanged(self, count: int, ports: Mapping[str, int], discarded: int) -> None:
        self.read += count
        for places in (self.old_places, self.new_places):
            places.update({**ports, NOTHING: discarded} if discarded else ports)

    def add_alike(self, alike: "DiffGroup") -> None:
        """More records of a kind of change that `add` has already seen."""
        self.read += alike.count
        self.changed += alike.count
        self.old_places.update(alike.ports[0])
        self.new_places.update(alike.ports[1])
        if alike.move:
            self.moves[alike.move].count += alike.count
        for name, (old, new) in alike.fields.items():
            if kind := self.fields.get((name,)):
                kind.count += alike.count
            if total := self.totals.get((name,)):
                total.add_sums(old.total, new.total, old.numbers + new.numbers, old.others + new.others)

    def _add_pairs(
        self, row: int, record: Record, old: RecordResult, new: RecordResult, pairs: list[Pair]
    ) -> None:
        moves: dict[tuple[str, str], None] = {}
        fields: dict[Path, tuple[Any, Any]] = {}
        for before, after, changes in pairs:
            move = before[0] if before else old.place, after[0] if after else new.place
            if move[0] != move[1]:
                moves[move] = None
            for path, old_value, new_value in changes:
                if total := self.totals.get(path) or self._new_total(path):
                    total.add(old_value, new_value)
                if before and after:
                    fields.setdefault(path, (old_value, new_value))
        self._count(row, record, old, new, list(moves), fields)
        if moves and old.deliveries and new.deliveries:
            self.partial.update(move for move in moves if NOTHING in move)
        if not moves and not fields:
            self._note(self.reordered, row, record, _places(old), _places(new))

    def _add_failures(self, row: int, record: Record, old: RecordResult, new: RecordResult) -> None:
        if old.cause and new.cause:
            self._note(self.failing, row, record, [old.place], [new.place], new.cause)
        if old.place != new.place:
            self._count(row, record, old, new, [(old.place, new.place)], {})
        elif old.place == ERRORS_PORT and old != new:
            causes = {CAUSE: (old.cause, new.cause)} if old.cause != new.cause else {}
            self._count(row, record, old, new, [], causes)

    def _count(
        self,
        row: int,
        record: Record,
        old: RecordResult,
        new: RecordResult,
        moves: list[tuple[str, str]],
        fields: dict[Path, tuple[Any, Any]],
    ) -> None:
        self.changed += 1
        for move in moves:
            self._note(self.moves[move], row, record, _places(old), _places(new), new.cause or old.cause)
        for path, values in fields.items():
            if path in self.fields or len(self.fields) < _MOST_FIELDS:
                self._note(self.fields[path], row, record, *values)
            else:
                self.has_more_fields = True
        if (old.policy == "stop") != (new.policy == "stop"):
            cause = new.cause if new.policy == "stop" else old.cause
            self._note(self.stops, row, record, old.policy, new.policy, cause)

    def _note(
        self, kind: ChangeKind, row: int, record: Record, old: Any, new: Any, cause: str | None = None
    ) -> None:
        """Count a record, and keep the first few as examples."""
        kind.count += 1
        if kind.count <= EXAMPLES:
            kind.examples.append(DiffExample(row, record, old, new, cause, self.file))

    def _new_total(self, path: Path) -> SumShift | None:
        if len(self.totals) < _MOST_FIELDS:
            self.totals[path] = SumShift(*self._settings)
        return self.totals.get(path)


def _places(result: RecordResult) -> list[str]:
    return [port for port, _ in result.deliveries] or [result.place]
