"""The outcomes of one input. A batch that the engine cannot take goes whole to the interpreter."""

from collections import Counter
from collections.abc import Callable, Iterator

from rulelang.columnar.batches import BatchRun
from rulelang.columnar.sources.base import Unsupported
from rulelang.columnar.work import Plans
from rulelang.columnar.workers import side_by_side
from rulelang.dataflow.interpreting import Interpreting
from rulelang.dataflow.outcome import Outcome
from rulelang.formats.common.base import Batch

_Done = tuple[list[Outcome], Counter[str]] | str


class Columnar:
    """`handed_over` counts the records that went to the interpreter, by the rule or the reason."""

    def __init__(self, plans: Plans, interpreting: Interpreting, handed_over: Counter[str]) -> None:
        self._plans = plans
        self._interpreting = interpreting
        self._handed_over = handed_over

    def outcomes(self, errors_allowed: Callable[[], float], is_live: bool) -> Iterator[Outcome]:
        for batch, done in side_by_side(self._run, self._interpreting.feed.batches(), is_live):
            yield from self._finished(batch, done, errors_allowed)

    def _run(self, batch: Batch) -> _Done:
        if self._interpreting.feed.was_errors:
            return "the input is an errors file"
        try:
            run = BatchRun(self._plans, self._interpreting, batch)
            return run.outcomes(), run.handed_over
        except Unsupported as reason:
            return str(reason)
        except RecursionError:
            return "the rules are too long"

    def _finished(self, batch: Batch, done: _Done, errors_allowed: Callable[[], float]) -> Iterator[Outcome]:
        if not isinstance(done, str):
            failures = [failed.policy for outcome in done[0] for failed in outcome.failed]
            if "stop" not in failures and failures.count("send") <= errors_allowed():
                self._handed_over.update(done[1])
                yield from done[0]
                return
            done = "the run stops among them"
        for outcome in self._interpreting.of_batch(batch, errors_allowed):
            self._handed_over[done] += outcome.read
            yield outcome
