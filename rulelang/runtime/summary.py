"""The counts of one run."""

import warnings
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from msgspec import Struct

from rulelang.diagnostics import Diagnostic
from rulelang.formats.read_log import SHOWN_SKIPPED, DataWarning, ReadLog
from rulelang.ir.statements import Program
from rulelang.ir.tables import LARGE, Table
from rulelang.runtime.arm_hits import ArmHits, Ranking
from rulelang.runtime.binding import BoundInput
from rulelang.runtime.column_names import loose_write
from rulelang.runtime.field_watch import FieldWatch
from rulelang.runtime.places import Places
from rulelang.runtime.ports.ensures import Verdict
from rulelang.runtime.ports.reconciliation import Reconciliation
from rulelang.runtime.record import ErrorRecord
from rulelang.runtime.results import BatchResult
from rulelang.runtime.table_keys import TableKeys
from rulelang.syntax.words import text_literal
from rulelang.values.json_text import describe
from rulelang.wording import counted, cut

_MOST_CAUSES = 1_000
_MOST_OF_A_KIND = 10
_MOST_NOTES = 100
_BUSIEST_ROWS = 100


class Cause(Struct):
    """Records that failed for one reason."""

    first: ErrorRecord
    file: str
    row: int
    place: str  # as a message names it
    count: int = 0


def fix_for(failed: ErrorRecord) -> str | None:
    """The error's own hint, or one that fits any value that cannot be read."""
    fault = failed.fault
    if fault.hint or not (isinstance(fault.value, str) and fault.problem.startswith("is not ")):
        return fault.hint
    mark = text_literal(cut(fault.value.strip(), 60))
    return (
        "correct it in the errors file and run that; if it stands for no value, "
        f"write `nulls {mark}` at the top of the rules"
    )


def _arm_ids(table: Table) -> range:
    if isinstance(table.ids, range):
        return table.ids
    first = min(table.ids, default=0)
    return range(first, first + len(table.ids))


class Summary:
    """The counts, causes and notes of a run so far."""

    def __init__(self, program: Program, reconciliations: Sequence[Reconciliation] = ()) -> None:
        self.program = program
        self.read = self.delivered = self.discarded = self.errors = 0
        self.ports = dict.fromkeys(program.ports, 0)
        self.skipped = 0
        self.skipped_rows: list[str] = []  # the first few
        self.totals: dict[str, int] = {}  # how many groups each has
        self.reconciliations = reconciliations
        self.verdicts: Sequence[Verdict] = ()  # once the input has ended
        self.empty: Counter[str] = Counter()
        self.hits = ArmHits(len(program.arms))
        self._warnings: dict[DataWarning, None] = {}
        self._more: Counter[str] = Counter()  # warnings, by code
        self.unmatched: Counter[str] = Counter()
        self.causes: dict[object, Cause] = {}
        self.table_keys = TableKeys(program)
        self.notes: list[str] = []
        self.rule_warnings: list[DataWarning] = []  # the checker's, where the terminal shows them
        self.engine_fault: str | None = None
        self.fields = FieldWatch(program)

    @property
    def reconciles(self) -> bool:
        return not any(each.records for each in self.reconciliations)

    def add_input(self, bound: BoundInput) -> None:
        self.add_warnings(bound.warnings)
        self.fields.add_input(bound)

    def add_log(self, log: ReadLog) -> None:
        """Of an input that has been read, as far as it has."""
        self.skipped += log.skipped
        if not self.program.conceals:
            self.skipped_rows += log.examples[: SHOWN_SKIPPED - len(self.skipped_rows)]
        self.notes += log.notes[: max(_MOST_NOTES - len(self.notes), 0)]

    def add_warnings(self, found: Iterable[DataWarning]) -> None:
        for warning in found:
            self._more[warning.code] += warning not in self._warnings
            if self._more[warning.code] <= _MOST_OF_A_KIND:
                self._warnings[warning] = None

    @property
    def data_warnings(self) -> list[DataWarning]:
        """Those that are known before the input ends."""
        more = [
            (code, count - _MOST_OF_A_KIND) for code, count in self._more.items() if count > _MOST_OF_A_KIND
        ]
        return [
            *self._warnings,
            *(DataWarning(code, f"and {count:,} more of the kind `{code}`") for code, count in more),
        ]

    def all_warnings(self) -> list[DataWarning]:
        """Every warning about the data."""
        unseen = [
            DataWarning(each.code, f"{each.message} ({each.span.place})", each.hint)
            for each in self.never_seen()
        ]
        return [*self.data_warnings, *unseen]

    def all_notes(self) -> list[str]:
        empty = [
            f"{counted(count, 'source')} at {rule} had no amount, and gave records with empty shares"
            for rule, count in sorted(self.empty.items())
        ]
        return [*self.notes, *empty]

    def add(self, result: BatchResult) -> None:
        for failed in result.failed:
            self._add_failed(failed, result.places)
        self.read += result.read
        self.delivered += result.delivered
        self.discarded += result.discarded
        for port, count in result.ports.items():
            self.ports[port] += count
        self.hits.add(result.counters.hits)
        if result.bulk_hits:
            self.hits = result.bulk_hits.added_to(self.hits)
        self.empty.update(result.counters.empty)
        self.unmatched.update(result.counters.unmatched)
        if not self.program.conceals:
            self.table_keys.add(result.counters, result.ends_batch)
        self.add_warnings(
            loose_write(self.program, result.places.of(result.start)[0], name, key)
            for name, key in result.keys.items()
            if key and (name,) not in self.program.reads
        )
        self.fields.add(result.keys, result.paths, result.list_paths)

    def _add_failed(self, failed: ErrorRecord, places: Places) -> None:
        if failed.policy == "discard":
            self.discarded += failed.count
        else:
            self.errors += failed.count
        key = (failed.site and failed.site.span, failed.fault.subject, failed.fault.problem)
        if key not in self.causes and len(self.causes) < _MOST_CAUSES:
            self.causes[key] = Cause(failed, *places.of(failed.position), places.shown(failed.position))
        if key in self.causes:
            self.causes[key].count += failed.count

    def commonest_causes(self) -> list[Cause]:
        return sorted(self.causes.values(), key=lambda cause: -cause.count)

    def never_seen(self) -> list[Diagnostic]:
        """A warning for each field that the rules read and no record had."""
        return [each for each in self.fields.diagnostics() if each.severity == "warning"]

    def warn(self) -> None:
        """Raise the run's warnings through `warnings`, for a Python caller."""
        if self.engine_fault:
            warnings.warn(self.engine_fault, RuntimeWarning, stacklevel=4)
        for warning in self.all_warnings():
            warnings.warn(str(warning), UserWarning, stacklevel=4)

    def table_hits(self, table: Table) -> Ranking:
        """Of the table's rows, each given by its number in the sheet."""
        # The ids follow the sheet's order, whatever the order in which the rows are tried.
        ids, lines = _arm_ids(table), table.lines if isinstance(table.ids, range) else sorted(table.lines)
        found = self.hits.ranking(ids, _BUSIEST_ROWS)
        busiest = [(lines[id - ids.start], count) for id, count in found.busiest]
        return Ranking(found.taken, busiest, [lines[id - ids.start] for id in found.idle])

    def _arms_and_tables(self) -> tuple[list[dict[str, Any]], list[dict[str, Any]]]:
        """Of a large table, `arms` has only the commonest rows."""
        ids, start, tables = list[int](), 0, []
        for choice in self.program.tables:
            table = choice.table
            assert table is not None
            found = self.table_keys.to_dict(choice)
            if len(table.ids) > LARGE:
                own = _arm_ids(table)
                hits = self.hits.ranking(own, _BUSIEST_ROWS)
                ids += [*range(start, own.start), *sorted(id for id, _ in hits.busiest)]
                start, found = own.stop, found | {"rows": len(own), "held": hits.taken}
            tables += [{"table": table.name, **found}] if any(found.values()) else []
        ids += range(start, len(self.program.arms))
        arms = zip(ids, self.hits.of(ids), strict=True)
        return [{"rule": self.program.arms[id].span.place, "hits": hits} for id, hits in arms], tables

    def to_dict(self) -> dict[str, Any]:
        """As `--summary` writes it. The keys after `arms` stand only where there is something to tell."""
        counts = {
            name: getattr(self, name) for name in ("read", "skipped", "delivered", "discarded", "errors")
        }
        arms, tables = self._arms_and_tables()
        causes = [
            {
                "rule": cause.first.rule,
                "count": cause.count,
                "policy": cause.first.policy,
                "example": describe(cause.first.fault),
                "hint": fix_for(cause.first),
            }
            for cause in self.commonest_causes()
        ]
        unmatched = [{"rule": rule, "count": count} for rule, count in sorted(self.unmatched.items())]
        shown = [
            *self.all_warnings(),
            *([DataWarning("engine", self.engine_fault)] if self.engine_fault else []),
        ]
        more = {
            "causes": causes,
            "unmatched": unmatched,
            "tables": tables,
            "totals": self.totals,
            "reconciled": [each.to_dict() for each in self.reconciliations],
            "ensured": [each.to_dict() for each in self.verdicts],
            "skipped_rows": self.skipped_rows,
            "notes": self.all_notes(),
            "warnings": [
                {"code": each.code, "message": each.message, "hint": each.hint}
                for each in (*self.rule_warnings, *shown)
            ],
        }
        return (
            counts
            | {"ports": dict(self.ports), "arms": arms}
            | {key: part for key, part in more.items() if part}
        )
