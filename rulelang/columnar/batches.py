"""One batch from end to end: the easy records as columns, the hard ones through the interpreter."""

from collections import Counter

from rulelang.columnar.encoders import Delivered, encoded, merged
from rulelang.columnar.entry import Entry
from rulelang.columnar.series import joined, mask_of, where
from rulelang.columnar.sources import source_of
from rulelang.columnar.sources.base import Unsupported
from rulelang.columnar.sources.json_lines import JsonLinesSource
from rulelang.columnar.statements import run_rules
from rulelang.columnar.work import Plans, TooMany, Work
from rulelang.dataflow.interpreting import Interpreting, note_keys
from rulelang.dataflow.outcome import Outcome
from rulelang.formats.common.base import Batch, Piece


class BatchRun:
    """Raises Unsupported."""

    def __init__(self, plans: Plans, interpreting: Interpreting, batch: Batch) -> None:
        self.handed_over: Counter[str] = Counter()
        self._plans = plans
        self._interpreting = interpreting
        self._batch = batch
        self._source = source_of(batch, [path[0] for path in plans.program.reads])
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
                step = max(1, int((end - start) / error.times * 0.75))
        outcomes = outcomes or [Outcome(self._batch)]
        self._note_keys(outcomes[0])
        outcomes[-1].ends_batch = True
        return outcomes

    def _slice(self, start: int, end: int) -> Outcome:
        work = Work(self._plans, self._source, start, end)
        deliveries = run_rules(work, self._entry)
        outlets = dict.fromkeys(self._interpreting.outlets[port] for port in deliveries)
        hard_count = None
        while hard_count != work.hard.sum():  # writing can find more records hard, and is then done again
            hard_count = work.hard.sum()
            outputs = [Delivered(work, self._entry, outlet, deliveries) for outlet in outlets]
            pieces = {output: encoded(output, self._batch) for output in outputs if len(output.rows)}
            work.note_hard_in_source()
        return self._outcome(work, pieces)

    def _outcome(self, work: Work, pieces: dict[Delivered, Piece]) -> Outcome:
        outcome, hard, count = Outcome(self._batch, work.start), where(work.hard), work.end - work.start
        take = self._interpreting.taker(outcome)
        for position, record in zip(
            hard.to_list(), self._source.records(hard) if len(hard) else (), strict=True
        ):
            take(position, record)
        for output, piece in pieces.items():
            interpreted = outcome.pieces.get(output.outlet)
            outcome.pieces[output.outlet] = (
                merged(output, piece, interpreted, self._batch) if interpreted else piece
            )
            outcome.ports.update(output.port_counts())
        delivered = (
            int(mask_of(joined(output.rows.origins for output in pieces), work.size).sum()) if pieces else 0
        )
        outcome.delivered += delivered
        outcome.discarded += count - len(hard) - delivered
        outcome.read = count
        work.add_counts(outcome.tally)
        self.handed_over += work.causes
        return self._interpreting.with_natives(outcome)

    def _note_keys(self, outcome: Outcome) -> None:
        source = self._source
        if not isinstance(source, JsonLinesSource):
            return
        outcome.keys = dict.fromkeys(source.names)
        if holders := self._interpreting.unseen_holders():
            for record in source.nested_records():
                note_keys(outcome, record, holders)
