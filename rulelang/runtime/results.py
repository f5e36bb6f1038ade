"""The result that an engine gives for a batch, or for a slice of one."""

from collections import Counter

from rulelang.formats.base import Batch, OutputChunk
from rulelang.interpreter.binder import headings_of
from rulelang.interpreter.frame import Counters
from rulelang.ir.statements import Policy
from rulelang.runtime.arm_hits import BulkHits
from rulelang.runtime.field_watch import inner_paths
from rulelang.runtime.places import Places
from rulelang.runtime.ports.held import Held
from rulelang.runtime.record import ErrorRecord
from rulelang.runtime.sinks import Sink
from rulelang.values.paths import Path, Record


class BatchResult:
    """What became of some consecutive records of a batch: the counts, and a chunk for each sink."""

    def __init__(self, batch: Batch, places: Places, start: int = 0) -> None:
        self.batch = batch
        self.places = places
        self.start = start  # the position of its first record in the batch
        self.ends_batch = False
        self.read = self.delivered = self.discarded = 0  # `failed` holds the rest of those read
        self.ports: Counter[str] = Counter()
        self.chunks: dict[Sink, OutputChunk] = {}
        self.failed: list[ErrorRecord] = []
        self.counters = Counters()
        # Of records that each have their own fields: those in order, and the nested ones that are looked for.
        self.keys: dict[str, str | None] = {}  # each with its first spelling, if the rules have another
        self.paths: set[Path] = set()
        self.list_paths: set[Path] = set()  # where a record was looked for, and a list was found
        self.bulk_hits: BulkHits | None = None
        self.held: Held | None = None  # where the program has a plan

    def following(self) -> "BatchResult":
        """An empty result for the records after these."""
        return BatchResult(self.batch, self.places, self.start + self.read)

    def input_starts(self) -> list[int]:
        """The positions among its records at which an input begins."""
        starts = [] if self.places.rows_before else self.places.starts
        return [start for start in starts if self.start <= start < self.start + self.read]

    def count_failed(self, policy: Policy) -> int:
        return sum(failed.count for failed in self.failed if failed.policy == policy)

    def add_row(self, sink: Sink, row: object, position: int) -> None:
        if (chunk := self.chunks.get(sink)) is None:
            chunk = self.chunks[sink] = OutputChunk()
        chunk.rows.append(row)
        chunk.positions.append(position)

    def note_keys(self, record: Record, holders: frozenset[Path]) -> None:
        """Note a record's fields, and those of the records inside it at these paths."""
        if not record.keys() <= self.keys.keys():
            headings = headings_of(record)
            self.keys |= {name: headings.get(name) for name in record if name not in self.keys}
        inner_paths(record, holders, self.paths, self.list_paths)

    def add_passthrough_columns(self) -> None:
        for sink, chunk in self.chunks.items():
            if sink.wants_passthrough and chunk.encoded is None and chunk.deferred is None:
                chunk.passthrough_columns = self.batch.passthrough_columns(chunk.positions)
