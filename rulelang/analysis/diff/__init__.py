"""Old rules, new rules and an input in; what the change would move or alter, out. The input is read once."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import datetime
from itertools import repeat
from typing import TYPE_CHECKING, Any, NamedTuple

from rulelang.analysis.diff.changes import EXAMPLES, Changes, RecordResult
from rulelang.diagnostics import Diagnostic
from rulelang.formats.common.base import BadRecord, Batch, Reader
from rulelang.interpreter.frame import EvalContext
from rulelang.interpreter.frame import RecordFailure as RecordFailure
from rulelang.ir.statements import Program
from rulelang.runtime.binding import BoundInput, wanted_fields
from rulelang.runtime.compiled import CompiledRules
from rulelang.runtime.engines import INTERNAL_ERROR, fault_warning
from rulelang.runtime.record import ErrorRecord, run_record
from rulelang.runtime.schemas import OutputSchemas
from rulelang.runtime.summary import NEVER_SEEN
from rulelang.values.json_text import error_text
from rulelang.values.paths import Record
from rulelang.values.settings import Settings
from rulelang.wording import did_you_mean

if TYPE_CHECKING:
    from rulelang.columnar.batch_diff import BatchDiff

_MOST_KEYS = 10_000
_PROGRESS_RECORDS = 5_000


class ColumnChange(NamedTuple):
    """The fields of a port whose output has other ones now, or the same in another order."""

    port: str
    old: list[str]
    new: list[str]


class Side:
    """The old rules or the new, bound to the input. Raises RulesError."""

    def __init__(
        self, compiled: CompiledRules, params: Mapping[str, Any], name: str, reader: Reader, now: datetime
    ) -> None:
        self.program = compiled.program
        self.bound = BoundInput(compiled.program, name, reader)
        self.schemas = OutputSchemas(compiled.program, compiled.interpreter.layout, [self.bound])
        self._interpreter = compiled.interpreter
        self.now, self.params = now, compiled.params(params)
        self._run = EvalContext(now, self.params, reader.cells)
        self._names: dict[str, str] = {}  # as these rules spell a field, by the other rules' spelling
        self._headings: dict[str, str] = {}

    def meet(self, reader: "Side", other: "Side") -> None:
        """Take records in the spelling of `reader`, and give fields in one that `other` gives too."""
        pairs = zip(reader.bound.names, self.bound.names, strict=True)
        self._names = {theirs: own for theirs, own in pairs if theirs != own}
        if self.bound.names != other.bound.names:
            self._headings = self.bound.headings

    def result(self, record: Record | BadRecord) -> RecordResult:
        if self._names and not isinstance(record, BadRecord):
            record = respelled(record, self._names)
        deliveries = run_record(self._interpreter, record, self._run)
        if isinstance(deliveries, ErrorRecord):
            return RecordResult((), error_text(deliveries.fault), deliveries.policy)
        if self._headings:
            deliveries = [(port, respelled(fields, self._headings)) for port, fields in deliveries]
        return RecordResult(deliveries)

    def forget(self) -> None:
        """The counters of a run grow with the keys that miss a table, and nobody reads them here."""
        self._run = EvalContext(self.now, self.params, self._run.cells)


def settings_for_now(old: Program, new: Program) -> Settings:
    """The settings to read a `now` with: if it has no zone, either of the rules may give one."""
    return new.settings if new.settings.timezone else old.settings


def respelled(record: Record, names: Mapping[str, str]) -> Record:
    """The record with these names changed, unless that would put two fields under one."""
    return {
        name if (other := names.get(name, name)) in record else other: value for name, value in record.items()
    }


class RulesDiff:
    """The comparison of two programs over one input. Raises FileError.

    `progress` hears how many records have been read.
    """

    def __init__(
        self, old: Side, new: Side, progress: Callable[[int], None] = lambda _: None, columnar: bool = False
    ) -> None:
        self.old = old
        self.new = new
        old.meet(new, new)
        new.meet(new, old)
        self._as_cells = new.bound.reader.delimiter is not None
        self.changes = Changes(old.program.settings, new.program.settings, self._as_cells)
        self._keys: dict[str, None] = {}  # of records that each have their own
        self._progress = progress
        self.engine_fault: str | None = None
        self._read(columnar)
        self.columns = self._columns()

    @property
    def differs(self) -> bool:
        return bool(self.changes.changed or self.columns)

    @property
    def warnings(self) -> list[Diagnostic]:
        """For each field that the new rules read and no record had, as a run gives them."""
        keys, reads = self._keys, self.new.program.reads
        lacking = [name for name in wanted_fields(self.new.program) if name not in keys]
        return [
            NEVER_SEEN.at(reads[name,].span, name=name, hint=did_you_mean(name, map(str, keys)))
            for name in (lacking if 0 < len(keys) < _MOST_KEYS else ())
        ]

    def _read(self, columnar: bool) -> None:
        bound, changes = self.new.bound, self.changes
        alike = self.old.program.settings == self.new.program.settings and self.old.bound.names == bound.names
        for batch, compared in (
            self._batch_diffs()
            if columnar and alike and not bound.is_errors_file
            else zip(bound.batches(), repeat(None))
        ):
            if compared is None or isinstance(compared, str):
                if compared and compared.startswith(INTERNAL_ERROR):
                    self.engine_fault = fault_warning(compared)
                self._compare(enumerate(bound.records(batch)))
                continue
            if bound.columns is None and len(self._keys) < _MOST_KEYS:
                self._keys |= dict.fromkeys(compared.names)
            self._compare(compared.others)
            changes.add_unchanged(compared.unchanged, compared.ports, compared.discarded)
            for each in compared.alike:
                changes.add_alike(each)
            self._progress(changes.read)

    def _batch_diffs(self) -> Iterator[tuple[Batch, "BatchDiff | str | None"]]:
        from rulelang.columnar.batch_diff import BatchDiffer
        from rulelang.columnar.batch_state import PlanCache

        old, new = (PlanCache(side.program, side.now, side.params) for side in (self.old, self.new))
        return BatchDiffer(old, new, self._as_cells, EXAMPLES).compared(self.new.bound.batches())

    def _compare(self, records: Iterable[tuple[int, Record | BadRecord]]) -> None:
        """`records` are of one batch, each with its position there."""
        has_own_keys, keys, first_row = self.new.bound.columns is None, self._keys, self.changes.read + 1
        add, old, new = self.changes.add, self.old.result, self.new.result
        for position, record in records:
            if isinstance(record, BadRecord):
                fields = record.fields
            else:
                fields = record
                if has_own_keys and not record.keys() <= keys.keys() and len(keys) < _MOST_KEYS:
                    keys |= dict.fromkeys(record)
            add(first_row + position, fields, old(record), new(record))
            if not self.changes.read % _PROGRESS_RECORDS:
                self.old.forget()
                self.new.forget()
                self._progress(self.changes.read)

    def _columns(self) -> list[ColumnChange]:
        if not self.new.bound.reader.columns and not self._keys:  # nothing tells what the input's are
            return []
        for side in (self.old, self.new):
            side.schemas.add_keys(self._keys, side.bound)
        found = []
        for port in self.new.program.ports:
            if port in self.old.program.ports:
                old, new = (
                    [heading for _, heading in side.schemas.names(port)] for side in (self.old, self.new)
                )
                if old != new:
                    found.append(ColumnChange(port, old, new))
        return found
