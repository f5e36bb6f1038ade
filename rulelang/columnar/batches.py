"""One batch from end to end: the easy records as columns, the hard ones through the interpreter."""

from collections import Counter

from polars import Series

from rulelang import limits
from rulelang.columnar.encoding import Encoder, merged
from rulelang.columnar.entry import Entry
from rulelang.columnar.rows import Rows
from rulelang.columnar.series import counting, joined, mask_of, where
from rulelang.columnar.sources import source_of
from rulelang.columnar.sources.jsonl import JsonSource
from rulelang.columnar.statements import Statements
from rulelang.columnar.work import MOST_ROWS, Plans, TooMany, Unsupported, Work
from rulelang.dataflow.interpreting import Interpreting, note_keys
from rulelang.dataflow.outcome import Outcome
from rulelang.formats.common.base import BadRecord, Batch
from rulelang.program.statements import Spawn, statements_in


class BatchRun:
    """Raises Unsupported."""

    def __init__(self, plans: Plans, interpreting: Interpreting, batch: Batch) -> None:
        self.handed_over: Counter[str] = Counter()
        self._plans = plans
        self._interpreting = interpreting
        self._batch = batch
        self._source = source_of(batch)
        self._entry = Entry(plans, self._source, interpreting.feed.typed)

    def outcomes(self) -> list[Outcome]:
        outcomes: list[Outcome] = []
        start, size = 0, self._source.size
        step = size
        while start < size:
            end = min(start + step, size)
            try:
                outcomes.append(self._slice(start, end))
                start = end
            except TooMany as error:
                if end - start == 1:
                    raise Unsupported("one record fans out too far") from None
                step = max(1, (end - start) * MOST_ROWS // error.count * 3 // 4)
        outcomes = outcomes or [Outcome(self._batch)]
        self._note_keys(outcomes[0])
        outcomes[-1].ends_batch = True
        return outcomes

    def _slice(self, start: int, end: int) -> Outcome:
        source, work = self._source, Work(self._plans, self._source.size)
        inside = mask_of(origins := counting(start, end), source.size)
        rows = Rows(self._entry, origins, is_whole_batch=end - start == source.size)
        if self._plans.of(self._plans, "matches fields", self._matches_fields):
            rows.key_orders = [dict.fromkeys(order) for order in source.key_orders()[0]]
        noted = self._note_hard(work, inside, 0)
        statements = Statements(work)
        statements.block(self._plans.program.body, rows)
        if sum(map(len, work.spawned)) > limits.SPAWNED:
            origin, count = joined(work.spawned).value_counts()
            work.give_up(origin.filter(count > limits.SPAWNED), "too many spawned records")

        outlets = dict.fromkeys(self._interpreting.outlets[port] for port in statements.deliveries)
        while True:  # writing can show that more records are hard, and then it is done again without them
            noted, before = self._note_hard(work, inside, noted), work.hard.sum()
            encoders = {
                outlet: Encoder(work, source, self._entry, outlet, statements.deliveries)
                for outlet in outlets
            }
            pieces = {
                outlet: encoder.piece(self._batch)
                for outlet, encoder in encoders.items()
                if len(encoder.rows)
            }
            noted = self._note_hard(work, inside, noted)
            if work.hard.sum() == before:
                break

        outcome = Outcome(self._batch, start)
        hard, take = where(work.hard), self._interpreting.taker(outcome)
        for position, record in zip(hard.to_list(), source.records(hard) if len(hard) else (), strict=True):
            take(position, record)
        for outlet, piece in pieces.items():
            own, origins = outcome.pieces.get(outlet), encoders[outlet].rows.origins
            outcome.pieces[outlet] = merged(outlet, piece, origins, own, self._batch) if own else piece
            outcome.ports.update(encoders[outlet].port_counts())
        delivered = (
            joined(encoder.rows.origins for encoder in encoders.values()) if encoders else origins.clear()
        )
        count = int(mask_of(delivered, source.size).sum())
        outcome.delivered += count
        outcome.discarded += end - start - len(hard) - count
        outcome.read = end - start
        work.add_counts(outcome.tally)
        self.handed_over += work.causes
        return self._interpreting.with_natives(outcome)

    def _note_hard(self, work: Work, inside: Series, noted: int) -> int:
        """Fields are read when first used, so the source can find hard records at any time."""
        for positions, cause in self._source.hard[noted:]:
            if len(positions):
                work.give_up(positions.filter(inside.gather(positions)), cause)
        return len(self._source.hard)

    def _matches_fields(self) -> bool:
        return any(
            isinstance(each, Spawn) and each.pattern for each in statements_in(self._plans.program.body)
        )

    def _note_keys(self, outcome: Outcome) -> None:
        source = self._source
        if not isinstance(source, JsonSource):
            return
        holders = self._interpreting.unseen_holders()
        outcome.keys = {} if source.odd else dict.fromkeys(source.names)
        if source.odd or holders:
            records = source.records_decoded.copy()
            for at, record in zip(source.odd, source.records(Series(source.odd, dtype=int)), strict=True):
                records[at] = {} if isinstance(record, BadRecord) else record
            for record in records:
                note_keys(outcome, record, holders)
