"""Old rules, new rules and an input in; what the change would move or alter, out. The input is read once."""

from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from functools import cached_property
from itertools import repeat
from typing import TYPE_CHECKING, Any, NamedTuple

from rulelang.analysis.diff.changes import EXAMPLES, Changes, RecordResult
from rulelang.analysis.diff.ensures import EnsureChange, ensure_changes
from rulelang.analysis.diff.groups import GroupChange, GroupedShifts, group_changes
from rulelang.diagnostics import Diagnostic
from rulelang.formats.base import BadRecord, Batch, HeaderOnly, Reader
from rulelang.interpreter.binder import headed, headings_of, without_error_fields
from rulelang.interpreter.frame import EvalContext
from rulelang.io.base import Input
from rulelang.ir.expressions import Position, walk
from rulelang.ir.statements import Program, expressions_of, statements_in
from rulelang.runtime.binding import BoundInput
from rulelang.runtime.compiled import CompiledRules
from rulelang.runtime.engines import INTERNAL_ERROR, EngineChoice, choose_engine, fault_warning
from rulelang.runtime.field_watch import FieldWatch
from rulelang.runtime.ports.stage import PortStage
from rulelang.runtime.record import ErrorRecord, run_record
from rulelang.runtime.schemas import OutputSchemas
from rulelang.values.json_text import error_text
from rulelang.values.paths import Record
from rulelang.values.settings import Settings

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
    """The old rules or the new, with the input that is being read."""

    bound: BoundInput

    def __init__(self, compiled: CompiledRules, params: Mapping[str, Any], now: datetime) -> None:
        self.program = compiled.program
        self.interpreter = compiled.interpreter
        self.tables = compiled.files.used_tables
        self.now, self.params = now, compiled.params(params)
        self.ports = PortStage(self.program)
        self.errors = 0  # as an `ensure` counts them
        self.inputs: list[BoundInput] = []
        self._spellings: dict[str, str] = {}
        self._names: dict[str, str] = {}  # as these rules spell a field, by the other rules' spelling
        self._headings: dict[str, str] = {}

    @cached_property
    def schemas(self) -> OutputSchemas:
        """Once every input has been read."""
        return OutputSchemas(self.program, self.interpreter.layout, self.inputs)

    def columns(self, port: str) -> list[str]:
        return [self.schemas.key_spellings.get(name, heading) for name, heading in self.schemas.names(port)]

    def bind(self, name: str, reader: Reader, constants: Mapping[str, str | None] | None) -> None:
        """Raises RulesError."""
        self.bound = BoundInput(self.program, name, reader, False, constants, self._spellings)
        self.inputs.append(self.bound)
        self.ports.start_input()
        self.forget()

    def meet(self, reader: "Side", other: "Side") -> None:
        """Take records in the spelling of `reader`, and give fields in one that `other` gives too."""
        pairs = zip(reader.bound.names, self.bound.names, strict=True)
        self._names = {theirs: own for theirs, own in pairs if theirs != own}
        self._headings = self.bound.headings if self.bound.names != other.bound.names else {}

    def result(self, record: Record | BadRecord, row: int) -> RecordResult:
        if self._names and not isinstance(record, BadRecord):
            record = respelled(record, self._names)
        if self.bound.adapts:
            record = self.bound.adapted(record)
        deliveries = run_record(self.interpreter, record, self.context, row)
        if isinstance(deliveries, ErrorRecord):
            self.errors += deliveries.policy != "discard"
            return RecordResult((), error_text(deliveries.fault), deliveries.policy)
        deliveries = self.ports.settled(deliveries, self.context)
        if self._headings:
            deliveries = [(port, respelled(fields, self._headings)) for port, fields in deliveries]
        if headings := headings_of(record):
            deliveries = [(port, headed(fields, headings)) for port, fields in deliveries]
        return RecordResult(deliveries)

    def note_keys(self, keys: Iterable[str]) -> None:
        """Take these as the fields of records that each have their own."""
        for key in keys:
            name = self.bound.bind.renames((key,)).get(key, key)
            self.schemas.add_keys({name: None if name == key else key}, self.bound)

    def forget(self) -> None:
        """The counters of a run grow with the keys that miss a table, and nobody reads them here."""
        self.context = EvalContext(self.now, self.params, self.bound.reader.cells)
        self.context.places = lambda row: (self.bound.name, row)


def settings_for_now(old: Program, new: Program) -> Settings:
    """The settings to read a `now` with: if it has no zone, either of the rules may give one."""
    return new.settings if new.settings.timezone else old.settings


def respelled(record: Record, names: Mapping[str, str]) -> Record:
    """The record with these names changed, unless that would put two fields under one."""
    return {
        name if (other := names.get(name, name)) in record else other: value for name, value in record.items()
    }


class RulesDiff:
    """The comparison of two programs: `read` each input, and then `finish`. `by` is the field of --by."""

    def __init__(self, old: Side, new: Side, by: str | None = None) -> None:
        self.old = old
        self.new = new
        self.shifts = GroupedShifts(by, old.program.settings, new.program.settings) if by else None
        self.engine_fault: str | None = None
        self.columns: list[ColumnChange] = []
        self.groups: list[GroupChange] = []
        self.ensures: list[EnsureChange] = []
        self._keys: dict[str, None] = {}  # of records that each have their own
        self._fields = FieldWatch(new.program)

    @cached_property
    def changes(self) -> Changes:
        return Changes(self.old.program.settings, self.new.program.settings, self._as_cells)

    @property
    def _as_cells(self) -> bool:
        return self.new.inputs[0].reader.delimiter is not None

    @property
    def differs(self) -> bool:
        return bool(
            self.changes.changed or self.columns or self.groups or any(each.differs for each in self.ensures)
        )

    @property
    def warnings(self) -> list[Diagnostic]:
        """For each field that the new rules read and no record had, as a run gives them."""
        return self._fields.diagnostics()

    def read(self, input: Input, engine: EngineChoice) -> Iterator[int]:
        """Compare one input, giving the count so far now and then. Raises FileError or RulesError."""
        name, reader, constants = input.name, input.reader, input.constants
        columnar = choose_engine(engine, name, input.volume, input.not_columnar).is_columnar
        old, new = self.old, self.new
        for side in (old, new):
            side.bind(name, reader, constants)
        old.meet(new, new)
        new.meet(new, old)
        bound, changes = new.bound, self.changes
        self._fields.add_input(bound)
        before, changes.file = changes.read, name if len(new.inputs) > 1 else None
        for batch, compared in (
            self._batch_diffs() if columnar and self._fits_columns() else zip(bound.batches(), repeat(None))
        ):
            self._fields.add_records(bound.records(batch))
            if self._fields.inner.is_looking():
                self._fields.inner.add_records(bound.records(batch))
            if compared is None or isinstance(compared, str):
                if compared and compared.startswith(INTERNAL_ERROR):
                    self.engine_fault = fault_warning(compared)
                yield from self._compare(enumerate(batch.records()), changes.read - before + 1)
                continue
            if bound.columns is None and len(self._keys) < _MOST_KEYS:
                self._keys |= dict.fromkeys(compared.names)
            yield from self._compare(compared.others, changes.read - before + 1)
            changes.add_unchanged(compared.unchanged, compared.ports, compared.discarded)
            for each in compared.alike:
                changes.add_alike(each)
            yield changes.read
        for side in (old, new):
            side.bound.reader = HeaderOnly(reader)

    def finish(self) -> None:
        """Raises Refused for a field of --by that no output has, and RulesError as a run does."""
        self._fields.refuse()
        sides = self.old, self.new
        for side in sides:
            side.note_keys(self._keys)
        self.columns = self._columns()
        totals = [side.ports.totals(side.context) for side in sides]
        self.groups = group_changes(self.old.program, self.new.program, *totals)
        self.ensures = ensure_changes(*(side.ports.verdicts(side.context, side.errors) for side in sides))
        if self.shifts:
            outputs = [side.schemas.names(port) for side in sides for port in side.program.ports]
            self.shifts.refuse_unknown([name for names in outputs for _, name in names])

    def _fits_columns(self) -> bool:
        """Columns count like records in bulk, so they cannot do what depends on a record's place."""
        sides = self.old, self.new
        if self.shifts or any(
            side.program.plan or side.bound.other_names or side.bound.constants for side in sides
        ):
            return False
        statements = [each for side in sides for each in statements_in(side.program.body)]
        parts = (part for each in statements for expr in expressions_of(each) for part in walk(expr))
        return (
            self.old.program.settings == self.new.program.settings
            and self.old.bound.names == self.new.bound.names
            and not self.new.bound.is_errors_file
            and not any(isinstance(part, Position) for part in parts)
        )

    def _batch_diffs(self) -> Iterator[tuple[Batch, "BatchDiff | str | None"]]:
        from rulelang.columnar.batch_diff import BatchDiffer
        from rulelang.columnar.batch_state import PlanCache

        old, new = (PlanCache(side.program, side.now, side.params) for side in (self.old, self.new))
        return BatchDiffer(old, new, self._as_cells, EXAMPLES).compared(self.new.bound.batches())

    def _compare(self, records: Iterable[tuple[int, Record | BadRecord]], first_row: int) -> Iterator[int]:
        """`records` are of one batch, each with its position there."""
        has_own_keys, keys = self.new.bound.columns is None, self._keys
        add, old, new = self.changes.add, self.old.result, self.new.result
        for position, record in records:
            own = without_error_fields(record) if isinstance(record, dict) else record
            fields, row = own.fields if isinstance(own, BadRecord) else own, first_row + position
            if has_own_keys and fields is own and not fields.keys() <= keys.keys() and len(keys) < _MOST_KEYS:
                keys |= dict.fromkeys(fields)
            before, after, changed = old(record, row), new(record, row), self.changes.changed
            add(row, fields, before, after)
            if self.shifts and self.changes.changed > changed:
                self.shifts.add(before.deliveries, after.deliveries)
            if not self.changes.read % _PROGRESS_RECORDS:
                self.old.forget()
                self.new.forget()
                yield self.changes.read

    def _columns(self) -> list[ColumnChange]:
        if not self.new.bound.reader.columns and not self._keys:  # nothing tells what the input's are
            return []
        shared = [port for port in self.new.program.outputs if port in self.old.program.outputs]
        changes = [ColumnChange(port, self.old.columns(port), self.new.columns(port)) for port in shared]
        return [change for change in changes if change.old != change.new]
