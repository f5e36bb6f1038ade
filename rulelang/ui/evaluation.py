"""What the rules do to a sample: the counts at each card, the flows to the ports, and the records."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import datetime
from itertools import islice
from typing import Any

from rulelang.analysis.explain import Explained
from rulelang.analysis.phrases import plain
from rulelang.analysis.sample import Sample
from rulelang.analysis.sample_run import SampleResult, SampleRun
from rulelang.diagnostics import Refused
from rulelang.formats.base import BadRecord
from rulelang.ide.forms.cards import Card
from rulelang.ide.forms.document import Document
from rulelang.ir.statements import ERRORS_PORT, Choice, Deliver
from rulelang.runtime.record import ErrorRecord, run_record
from rulelang.runtime.table_keys import TableKeys
from rulelang.source import Span
from rulelang.syntax import nodes
from rulelang.ui.counting import Counts, counting_interpreter
from rulelang.ui.replies import Count, Misses, Pieces
from rulelang.values.json_text import to_text
from rulelang.values.paths import Record

# The tables of the data besides the ports'. No port can have these names.
INPUT, DISCARDED = "(input)", "(discarded)"
_SHOWN_MISSES = 10


class Superseded(Exception):
    """Raised when nobody waits for an evaluation any more."""


class Evaluation:
    """A run over the samples, or over their first `most` records. Raises RulesError or Superseded."""

    def __init__(
        self,
        document: Document,
        samples: Sequence[Sample],
        now: datetime,
        params: Mapping[str, Any],
        is_stale: Callable[[], bool],
        most: int | None = None,
    ) -> None:
        assert document.program is not None
        self.document, self.program = document, document.program
        self.now, self.params = now, params
        self.results: list[SampleResult] = []
        self.flows = Counter[tuple[Span | None, str]]()  # by the place where a way ended, and its port
        self.sources = Counter[tuple[Span | None, str]]()  # likewise: the records that those came from
        self.node_hits = Counter[tuple[str, str]]()  # by hierarchy and node: the records at it or below it
        self._counts = self._new_counts()
        self._table_keys = TableKeys(self.program)
        self.run = SampleRun(
            self.program, samples, now, params, counting_interpreter(self.program, self._counts)
        )
        for result in islice(self.run, most):
            if is_stale():
                raise Superseded
            self.results.append(result)
            self._add(result)
        self.totals = self.run.ports.totals(self.run.new_context())
        self.verdicts = self.run.verdicts()

    def _new_counts(self) -> Counts:
        conditions = (
            card.condition for card in self.document.cards if card.condition and card.form != "ensure"
        )
        return Counts([node.outer for root in conditions for node in root.walk() if node.outer])

    def _add(self, result: SampleResult) -> None:
        endings, flows = self._counts.endings, Counter[tuple[Span | None, str]]()
        self._counts.arms.update(result.counters.hits)
        self._table_keys.add(result.counters, ends_batch=False)
        if failed := result.failed:
            flows[
                failed.site.span if failed.site else None,
                DISCARDED if failed.policy == "discard" else ERRORS_PORT,
            ] += 1
        elif not endings:
            flows[None, DISCARDED] += 1
        else:
            delivered = iter(result.delivered)
            for ending in endings:
                flows[ending.site.span, next(delivered)[0] if isinstance(ending, Deliver) else DISCARDED] += 1
        endings.clear()
        self.flows.update(flows)
        self.sources.update(flows.keys())
        self.node_hits.update(self._counts.nodes)
        self._counts.nodes.clear()
        if failed and failed.site:
            self._counts.failures[failed.site.span] += 1

    def counts(self) -> dict[str, Count]:
        """By id. A figure is None where it has no meaning."""
        return dict(self._by_id(self._counts))

    def _by_id(self, counts: Counts) -> Iterator[tuple[str, Count]]:
        taken = {
            self.program.arms[arm].span: count for arm, count in counts.arms.items() if self._is_own(arm)
        }
        for card in self.document.cards:
            span, root = card.node.span, card.condition_span
            if isinstance(card.node, nodes.Ensure):  # its condition is of groups, and no record meets it
                continue
            if isinstance(card.node, nodes.RouteArm | nodes.ValueArm):
                reached = counts.conditions[root].reached if root else None
                yield card.id, (reached, taken.get(span, 0), counts.failures[span])
            elif span in counts.statements or span in counts.failures:
                count = counts.statements.get(span)
                yield card.id, (count.reached if count else None, None, counts.failures[span])
            for node in card.condition.walk() if card.condition else ():
                assert node.outer is not None
                count = counts.conditions[node.outer]
                yield node.id, (count.reached, count.held, count.failed)

    def _is_own(self, arm: int) -> bool:
        is_row = any(choice.table and arm in choice.table.ids for choice in self.program.tables)
        return not is_row and self.program.arms[arm].span.source is self.document.source

    def splits(self) -> dict[str, Pieces]:
        """By card: some texts, each with its pieces or with why it fails."""
        return {
            card.id: [
                (
                    text,
                    pieces if isinstance(pieces, str) else [(name, to_text(piece)) for name, piece in pieces],
                )
                for text, pieces in self._counts.splits[card.node.span].items()
            ]
            for card in self.document.cards
            if card.node.span in self._counts.splits
        }

    def rule_of(self, span: Span | None) -> Card | None:
        """The card that a flow is named for: the arm around an ending, or else the statement."""
        is_own = span and span.source is self.document.source and span.text
        card = self.document.card_at(span.start) if span and is_own else None
        return (card.parent.owner or card) if card and card.form == "ending" else card

    def _choices_of(self, card: Card) -> Iterator[Choice]:
        """That of the card's rule table, or one for each of its steps."""
        for choice in self.program.tables:
            cell = choice.arms[0].site.span.source.cell if len(choice.arms) else None
            if cell and cell.named_at == getattr(card.node, "table", card.node).span:
                yield choice

    def table_hits(self, card: Card) -> dict[int, int]:
        """For the rule table of a card, by the number of a row."""
        return {
            line: self._counts.arms[arm]
            for choice in self._choices_of(card)
            if choice.table
            for line, arm in zip(choice.table.lines, choice.table.ids, strict=True)
        }

    def misses(self, card: Card) -> Misses | None:
        """What found no row in the rule table of a card. It is usual to find none in one of several steps."""
        choices = list(self._choices_of(card))
        choice = choices[0] if len(choices) == 1 else None
        if not (choice and choice.table and (counts := self._counts.misses[choice.table.id])):
            return None
        return {
            "count": counts.total(),
            "distinct": len(counts),
            "commonest": [(list(values), count) for values, count in counts.most_common(_SHOWN_MISSES)],
            "near": [str(each).replace("`", "") for each in self._table_keys.near_misses(choice)],
        }

    def rows(self, table: str) -> list[tuple[SampleResult | None, Record]]:
        """The records of a port, a total, the errors, the input or what was discarded."""
        if table in self.totals:
            return [(None, record) for record in self.totals[table]]
        if table in (INPUT, ERRORS_PORT, DISCARDED):
            return [(each, each.record) for each in self.results if table in (INPUT, _fate(each))]
        return [(each, fields) for each in self.results for port, fields in each.delivered if port == table]

    def columns(self, table: str, rows: list[tuple[SampleResult | None, Record]]) -> list[str]:
        if table not in self.program.ports:
            return list({name: None for _, record in rows for name in record})
        shapes = {tuple(result.record): None for result, _ in rows if result}
        return list(
            {name: None for shape in shapes for name in self.run.interpreter.layout.names(shape)[table]}
        )

    def result(self, number: int) -> SampleResult:
        if not 0 < number <= len(self.results):
            raise Refused(f"the sample has no record {number:,}")
        return self.results[number - 1]

    def explained(self, number: int) -> tuple[str, dict[str, Count]]:
        """What `explain` says of a record, and its own counts, which mark its path."""
        self.result(number)
        record: Record | BadRecord = next(islice(self.run.records(), number - 1, None))
        headings = self.run.input_of(number).headings
        lines = Explained(self.program, record, self.run.new_context(number), headings, number).lines
        counts, context = self._new_counts(), self.run.new_context(number)
        result = run_record(counting_interpreter(self.program, counts), record, context, number)
        counts.arms.update(context.counters.hits)
        if isinstance(result, ErrorRecord) and result.site:
            counts.failures[result.site.span] += 1
        file, row = self.run.place_of(number)
        title = f"Record {number:,}" + (f" (record {row:,} of {file})" if len(self.run.inputs) > 1 else "")
        return plain(lines(title)), dict(self._by_id(counts))


def _fate(result: SampleResult) -> str | None:
    if result.failed and result.failed.policy != "discard":
        return ERRORS_PORT
    return None if result.delivered else DISCARDED
