"""The one entry of every run: a Job takes the records of its sources to a destination."""

from collections.abc import Callable, Generator, Hashable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from copy import copy
from itertools import groupby

from msgspec import Struct

from rulelang.diagnostics import Refused, RulesError
from rulelang.formats.base import HeaderOnly
from rulelang.formats.errors import FileError, changed
from rulelang.formats.read_log import DataWarning
from rulelang.interpreter import Interpreter
from rulelang.interpreter.frame import EvalContext
from rulelang.io.base import Destination, Input, Source
from rulelang.io.manifest import Entry
from rulelang.runtime.binding import BoundInput, wanted_fields
from rulelang.runtime.engines import EngineUse, choose_engine
from rulelang.runtime.pipeline import Pipeline, RunOptions
from rulelang.runtime.ports.ensures import failure_text
from rulelang.runtime.ports.stage import PortStage
from rulelang.runtime.results import BatchResult
from rulelang.runtime.shared_batches import SharedReader, likeness
from rulelang.runtime.summary import Summary
from rulelang.wording import counted

_LEAST_INPUT_BYTES = 32 << 10
_LEAST_TELLING_ERRORS = 10


class Failed(Refused):
    """A run that has read records, and must change no output: under --strict, or for its share of errors."""


class EnsureFailed(Failed):
    """A run for which an `ensure` does not hold. Its summary has the verdicts."""


class MostlyErrors(Failed):
    """A run in which most records failed. Its causes are to be shown, whatever else is."""


class _Header(Struct, frozen=True):
    """A source whose header has been read. Unless `is_open`, its input has been closed again."""

    source: Source
    input: Input
    bound: BoundInput
    is_open: bool


class Job:
    """One run of some rules. Its summary, its engines and its progress can be read at any time."""

    def __init__(self, interpreter: Interpreter, options: RunOptions) -> None:
        self.options = options
        self.ports = PortStage(interpreter.program)
        self.summary = Summary(interpreter.program, self.ports.reconciliations)
        self.inputs: list[BoundInput] = []
        self.read: list[Entry] = []  # one for each input
        self.engines: list[EngineUse] = []
        self.position = 0  # how much of `size` has been read
        self.size: int | None = None  # of all inputs; None if one does not tell
        self._interpreter = interpreter
        self._spellings: dict[str, str] = {}
        self._family: str | None = None
        self._ended = 0  # how many inputs have been read
        self._done = 0  # the size of the inputs that have been read

    def run(
        self,
        sources: Sequence[Source],
        destination: Destination,
        before_commit: Callable[[Sequence[Entry]], None] = lambda _: None,
    ) -> Generator[BatchResult, None, None]:
        """Give each result once it has been written, and commit the destination after the last.

        `before_commit` hears what the destination has written.
        If it raises, or is closed before its end, the destination is aborted. Raises RulesError if a
        source lacks a field, and Stopped, Failed or FileError.
        """
        self._family = destination.family
        with self._concealing(), ExitStack() as inputs, ExitStack() as undo:
            headers = [self._header(source, inputs, len(sources) > 1) for source in sources]
            undo.callback(destination.abort)
            destination.open([each.input for each in headers])
            self.inputs = [each.bound for each in headers]
            pipeline = Pipeline(
                self._interpreter, self.options, self.inputs, destination, self.ports, self.summary
            )
            undo.callback(pipeline.sinks.abandon)
            pipeline.sinks.open(self._interpreter.program)
            if destination.appends:
                pipeline.seed_keys(destination, any(each.reader.cells for each in self.inputs))
            for result in self._results(pipeline, headers):
                destination.flush()
                yield result
            self.summary.fields.refuse()
            pipeline.finish()
            self._judge()
            if destination.is_all_or_nothing and not self.summary.reconciles:
                raise Failed("nothing was written, as the amounts do not reconcile")
            if destination.is_all_or_nothing and self.summary.errors and not pipeline.sinks.errors:
                raise Failed("nothing was written, as some records failed", "give them a file with --errors")
            before_commit(destination.prepare(self.summary))
            destination.commit(self.summary)
            undo.pop_all()

    @contextmanager
    def _concealing(self) -> Iterator[None]:
        """Under rules that mask, the error of a file quotes nothing that is in it."""
        try:
            yield
        except FileError as error:
            if self._interpreter.program.conceals and (plain := error.concealed()) is not error:
                raise plain from None
            raise

    def _judge(self) -> None:
        summary, share = self.summary, self.options.max_error_share
        if not self.options.is_part:
            context = EvalContext(self.options.now, self.options.params)
            summary.verdicts = self.ports.verdicts(context, summary.errors, summary.program.conceals)
        if text := failure_text(summary.verdicts):
            raise EnsureFailed(text)
        self._refuse(summary.all_warnings())
        are_most = summary.errors >= _LEAST_TELLING_ERRORS and 2 * summary.errors > summary.read
        if are_most and self.options.refuses_most_errors:
            raise MostlyErrors(
                f"{summary.errors:,} of {counted(summary.read, 'record')} failed, which is more than half",
                "correct the rules or the input; to accept so many errors, pass --max-errors 100%",
            )
        if share is not None and summary.errors * 100 > share * summary.read:
            raise Failed(
                f"{summary.errors:,} of {counted(summary.read, 'record')} failed, "
                f"and --max-errors allows {share}%"
            )

    def _refuse(self, warnings: Sequence[DataWarning]) -> None:
        if self.options.strict and warnings:
            raise Failed(f"stopped under --strict: {warnings[0].message}", warnings[0].hint)

    def _open(self, source: Source) -> tuple[Input, BoundInput]:
        program = self._interpreter.program
        with ExitStack() as undo:
            input = undo.enter_context(source.open(wanted_fields(program)))
            if self.options.refuses_empty and input.is_empty():
                hint = (
                    "look whether the export, or the program before this one, failed; else pass --allow-empty"
                )
                raise FileError(f"{input.name} is empty", hint)
            typed = self._family not in (None, input.family)
            bound = BoundInput(program, input.name, input.reader, typed, input.constants, self._spellings)
            undo.pop_all()
        return input, bound

    def _header(self, source: Source, inputs: ExitStack, has_others: bool) -> _Header:
        """Every header is read before any record. A file is then let go, as there may be thousands."""
        input, bound = self._open(source)
        self.read.append(input.entry(None))
        if is_open := not (has_others and input.can_reopen):
            inputs.enter_context(input)
        else:
            input.close()
            input.reader = bound.reader = HeaderOnly(bound.reader)
        return _Header(source, input, bound, is_open)

    def _again(self, first: _Header) -> tuple[Input, BoundInput]:
        if first.is_open:
            return first.input, first.bound
        try:
            input, bound = self._open(first.source)
        except RulesError:
            raise changed(first.bound.name) from None
        same_types = bound.reader.native_types == first.bound.reader.native_types
        if bound.names != first.bound.names or not same_types or (input.size or 0) < (first.input.size or 0):
            input.close()
            raise changed(bound.name)
        return input, bound

    def _results(self, pipeline: Pipeline, headers: Sequence[_Header]) -> Iterator[BatchResult]:
        self.size = _sum([each.input.size for each in headers])
        whole = _sum([each.input.volume for each in headers])
        for group, is_shared in _groups(headers):
            input, bound = (None, self._shared(group)) if is_shared else self._again(group[0])
            name = bound.name + (f" and {len(group) - 1:,} more" if len(group) > 1 else "")
            # The inputs share the cost of loading the columnar engine, but a tiny batch is not worth it.
            own = _sum([each.input.volume for each in group])
            volume = whole if whole and own and own >= _LEAST_INPUT_BYTES else own
            engine = self.options.engine if self.options.backend else "interpreter"
            self.engines.append(choose_engine(engine, name, volume, group[0].input.not_columnar))
            with self._reading(input) if input else nullcontext():
                for result in pipeline.run_input(bound, self.engines[-1], input):
                    self._refuse(self.summary.data_warnings)
                    self.position = self._done + (input.position if input else 0)
                    yield result
            self._done += (group[0].input.size or 0) if input else 0

    @contextmanager
    def _reading(self, input: Input) -> Iterator[None]:
        """A run that fails still says what it read. One that is interrupted does not wait for that."""
        with input:
            try:
                yield
            except Exception:
                self._end(input, self.engines[-1].read)
                raise
            self._end(input, self.engines[-1].read)

    def _end(self, input: Input, rows: int) -> None:
        self.read[self._ended] = input.entry(rows)
        self._ended += 1

    def _shared(self, group: Sequence[_Header]) -> BoundInput:
        def on_end(input: Input, bound: BoundInput) -> None:
            self.summary.add_input(bound)
            self.summary.add_log(bound.reader.log)
            self._done += input.size or 0
            self._end(input, 0)  # only files share batches, and their entries count bytes

        bound = copy(group[0].bound)
        bound.reader = SharedReader(bound.reader, map(self._again, group), on_end)
        return bound


def _sum(amounts: Sequence[int | None]) -> int | None:
    return None if None in amounts else sum(filter(None, amounts))


def _groups(headers: Sequence[_Header]) -> Iterator[tuple[list[_Header], bool]]:
    """Neighbours that share batches, or else one input; with whether they do."""
    for sharing, each in groupby(headers, _sharing):
        group = list(each)
        yield from [(group, True)] if sharing else [([header], False) for header in group]


def _sharing(header: _Header) -> Hashable:
    return None if header.is_open else header.input.sharing and (header.input.sharing, likeness(header.bound))
