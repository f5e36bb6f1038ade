"""The quick way from CSV to CSV: rows go in and out in blocks, and only the rules run for each record."""

from collections.abc import Iterator, Sequence
from itertools import chain, count, repeat
from operator import itemgetter
from typing import Any, TypeVar

from rulelang.formats.base import OutputChunk
from rulelang.formats.delimited.csv import CsvWriter
from rulelang.formats.delimited.reader import CellBlock
from rulelang.interpreter.cell_blocks import BlockEntry
from rulelang.interpreter.frame import RecordFailure
from rulelang.runtime.engines import EngineContext
from rulelang.runtime.record import Deliveries, ErrorRecord, failure_of, run_record
from rulelang.runtime.result_builder import ResultBuilder
from rulelang.runtime.results import BatchResult
from rulelang.runtime.schemas import PORT_FIELD
from rulelang.runtime.sinks import PortSink
from rulelang.values.paths import Record

_Item = TypeVar("_Item")


def block_entry(engine: EngineContext) -> BlockEntry | None:
    """None unless a BlockBuilder can run this input."""
    program, bound = engine.interpreter.program, engine.bound
    if program.plan or bound.adapts or bound.typed or not BlockEntry.suits(program):
        return None
    for sink in (engine.sinks[port] for port in program.outputs):
        if not (sink.names and isinstance(sink.writer, CsvWriter)) or sink.is_partitioned:
            return None
        if not (headings := _names_by_heading(sink)) or (sink.with_port and PORT_FIELD in headings):
            return None
    return BlockEntry(program, bound.names)


def _names_by_heading(sink: PortSink) -> dict[str, str]:
    return {heading: name for names in (sink.names or {}).values() for name, heading in names}


class BlockBuilder(ResultBuilder):
    """A builder for the rows of a block.

    `finish` raises UnicodeEncodeError if a record cannot be written. The result is then of no use.
    """

    def __init__(
        self, engine: EngineContext, result: BatchResult, entry: BlockEntry, block: CellBlock
    ) -> None:
        super().__init__(engine, result)
        self._entry = entry
        self._block = block
        self._by_row: list[Deliveries] = []

    def counts(self) -> Iterator[int | None]:
        """Run a row for each value that is asked for: what `add` gives for it."""
        block, context, run = self._block, self._context, self._interpreter.run
        frames, unreadable = self._entry.frames(block.columns, block.size, context)
        odd, start = unreadable.union(block.bad), self.result.start
        self._by_row = [frame.delivered for frame in frames]
        for at, frame in enumerate(frames):
            if at in odd:  # run by itself, it gives the error
                failed = run_record(self._interpreter, block.record(at), context, start + at)
                assert isinstance(failed, ErrorRecord)
            else:
                context.position = start + at
                try:
                    yield len(run(frame))
                    continue
                except RecordFailure as failure:
                    frame.delivered.clear()
                    failed = failure_of(failure, block.fields(at), start + at)
            self.fail(failed, failed.fields)
            yield None

    def finish(self, size: int) -> None:
        result, by_row = self.result, self._by_row[:size]
        counts = list(map(len, by_row))
        result.read, result.delivered = size, size - counts.count(0)
        result.discarded = size - result.delivered - len(result.failed)
        if not result.delivered:
            return
        ports, records = zip(*chain.from_iterable(by_row), strict=True)
        result.ports.update(ports)
        is_one_each = len(ports) == result.delivered == size
        rows = range(size) if is_one_each else list(chain.from_iterable(map(repeat, count(), counts)))
        by_sink: dict[PortSink, list[int]] = {self._sinks[port]: [] for port in result.ports}
        by_port = {port: by_sink[self._sinks[port]] for port in result.ports}
        for at, port in enumerate(ports):
            by_port[port].append(at)
        for sink, own in by_sink.items():
            lines = self._lines(sink, _picked(ports, own), _picked(records, own), _picked(rows, own))
            result.chunks[sink] = OutputChunk(encoded=lines)

    def _lines(
        self, sink: PortSink, ports: Sequence[str], records: Sequence[Record], rows: Sequence[int]
    ) -> bytes:
        writer = sink.writer
        assert isinstance(writer, CsvWriter)
        names = _names_by_heading(sink)

        def column(name: str | None) -> Sequence[Any]:
            if name is None:
                return ports
            if name in self._entry.untouched:
                return _picked(self._block.columns[name], rows)
            return list(map(dict.get, records, repeat(name)))

        return writer.lines([column(names.get(field.heading)) for field in writer.schema.fields])


def _picked(items: Sequence[_Item], positions: Sequence[int]) -> Sequence[_Item]:
    return itemgetter(*positions)(items) if len(positions) > 1 else [items[at] for at in positions]
