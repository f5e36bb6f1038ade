"""The counts of one run."""

import warnings
from collections import Counter
from typing import Any

from msgspec import Struct

from rulelang.diagnostics import Diagnostic, Message
from rulelang.ir.statements import Program
from rulelang.runtime.binding import BoundInput
from rulelang.runtime.record import ErrorRecord
from rulelang.runtime.results import BatchResult
from rulelang.runtime.table_keys import TableKeys
from rulelang.values.json_text import describe
from rulelang.values.paths import Path
from rulelang.wording import did_you_mean_field

NEVER_SEEN = Message(
    "missing-field", "no record had the field `{name}`, so it was always null", severity="warning"
)

_MOST_CAUSES = 1_000
_MOST_PATHS = 10_000


class Cause(Struct):
    """Records that failed for one reason."""

    first: ErrorRecord
    file: str
    row: int
    count: int = 0


class Summary:
    """The counts, causes and notes of a run so far."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self.read = self.delivered = self.discarded = self.errors = 0
        self.ports = dict.fromkeys(program.ports, 0)
        self.hits: Counter[int] = Counter()
        self.unmatched: Counter[str] = Counter()
        self.causes: dict[object, Cause] = {}
        self.table_keys = TableKeys(program)
        self.notes: list[str] = []
        self.engine_fault: str | None = None
        # Replaced and never changed, as workers read it.
        self.unseen = frozenset(path for path, read in program.reads.items() if read.required)
        self._seen: dict[Path, None] = {}

    def unseen_holders(self) -> frozenset[Path]:
        """The records in which a field that the rules read has not been seen yet."""
        return frozenset(path[:-1] for path in self.unseen if len(path) > 1)

    def add_input(self, bound: BoundInput) -> None:
        self.notes += bound.reader.notes
        if bound.columns:
            self.unseen = frozenset()

    def add(self, result: BatchResult) -> None:
        for failed in result.failed:
            self._add_failed(failed, *result.places.of(failed.position))
        self.read += result.read
        self.delivered += result.delivered
        self.discarded += result.discarded
        for port, count in result.ports.items():
            self.ports[port] += count
        self.hits.update(result.counters.hits)
        self.unmatched.update(result.counters.unmatched)
        self.table_keys.add(result.counters, result.ends_batch)
        if self.unseen:
            seen = [*((key,) for key in result.keys), *sorted(result.paths)]
            self.unseen = self.unseen.difference(seen)
            self._seen |= dict.fromkeys(seen[: max(0, _MOST_PATHS - len(self._seen))])

    def _add_failed(self, failed: ErrorRecord, file: str, row: int) -> None:
        if failed.policy == "discard":
            self.discarded += 1
        else:
            self.errors += 1
        key = (failed.site and failed.site.span, failed.fault.subject, failed.fault.problem)
        if key in self.causes or len(self.causes) < _MOST_CAUSES:
            self.causes.setdefault(key, Cause(failed, file, row)).count += 1

    def commonest_causes(self) -> list[Cause]:
        return sorted(self.causes.values(), key=lambda cause: -cause.count)

    def never_seen(self) -> list[Diagnostic]:
        """A warning for each field that the rules read and no record had."""
        found = []
        for path, read in self.program.reads.items():
            if self._seen and path in self.unseen and path[:-1] not in self.unseen:
                hint = did_you_mean_field(path, self._seen)
                found.append(NEVER_SEEN.at(read.span, name=".".join(path), hint=hint))
        return found

    def warn(self) -> None:
        """Raise the run's warnings through `warnings`, for a Python caller."""
        if self.engine_fault:
            warnings.warn(self.engine_fault, RuntimeWarning, stacklevel=4)

    def to_dict(self) -> dict[str, Any]:
        """As `--summary` writes it. The keys after `arms` stand only where there is something to tell."""
        counts = {name: getattr(self, name) for name in ("read", "delivered", "discarded", "errors")}
        arms = [{"rule": site.span.place, "hits": self.hits[id]} for id, site in enumerate(self.program.arms)]
        causes = [
            {
                "rule": cause.first.rule,
                "count": cause.count,
                "policy": cause.first.policy,
                "example": describe(cause.first.fault),
                "hint": cause.first.fault.hint,
            }
            for cause in self.commonest_causes()
        ]
        unmatched = [{"rule": rule, "count": count} for rule, count in sorted(self.unmatched.items())]
        more = {"causes": causes, "unmatched": unmatched, "tables": self.table_keys.to_list()}
        return (
            counts
            | {"ports": dict(self.ports), "arms": arms}
            | {key: part for key, part in more.items() if part}
        )
