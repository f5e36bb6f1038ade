"""One sitting: the working program, the data and the current record, and what typed rules do with them."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from typing import Any

from msgspec.structs import replace

from rulelang.analysis.sample import Sample, paths_in, read_sample, reading_of
from rulelang.analysis.sample_run import SampleResult, SampleRun
from rulelang.analysis.testing import run_tests
from rulelang.analysis.testing.report import file_lines
from rulelang.checker.params import complete_params, read_params
from rulelang.diagnostics import Diagnostic, Message, RulesError, Styled, printable
from rulelang.interpreter.expressions import ExprCompiler
from rulelang.interpreter.frame import EvalContext
from rulelang.io.sources import NamedSource, for_rules
from rulelang.ir import expressions as ex
from rulelang.ir.statements import Program
from rulelang.repl import reports
from rulelang.repl.screen import Screen
from rulelang.repl.tables import ROWS, shown_type
from rulelang.repl.working_program import AFTERWARDS, UNNAMED, VALUE, TentativeProgram, WorkingProgram
from rulelang.runtime.binding import BoundInput, wanted_fields
from rulelang.runtime.compiled import CompiledRules
from rulelang.source import Source
from rulelang.syntax import nodes
from rulelang.syntax.words import written_name
from rulelang.values.errors import EvalError
from rulelang.values.json_text import describe, to_json
from rulelang.values.paths import alike
from rulelang.values.settings import Settings
from rulelang.values.types import BOOLEAN, Type
from rulelang.wording import did_you_mean_field

NEVER_SEEN = Message(
    "missing-field", "no record here has a field `{name}`, so it is null", severity="warning"
)
NO_DATA_HINT = 'load records with `:data FILE`, or type one with `:record {"amount": 5}`'

_CHANGES_NO_FIELD = (
    nodes.Let
    | nodes.Param
    | nodes.Setting
    | nodes.OnError
    | nodes.FileOptions
    | nodes.Function
    | nodes.Hierarchy
)
_LONGEST_VALUE = 4_000
_NO_RECORD = Sample("", [{}])


class Session:
    """The state of the REPL: the rules so far, and the sample.

    `name_file` makes an input of what follows `:data`. `now` is None where it is the present.
    """

    def __init__(
        self,
        screen: Screen,
        settings: Settings,
        params: Mapping[str, str],
        now: datetime | None,
        name_file: Callable[[str, list[str]], NamedSource],
        tables: Mapping[str, str] | None = None,
    ) -> None:
        self.screen = screen
        self.name_file = name_file
        self.history = [
            WorkingProgram(Source(UNNAMED, ""), settings, tables=tables)
        ]  # the last is the working program
        self.file: NamedSource | None = None
        self.data: Sample | None = None
        self.current = _NO_RECORD
        self.own_files: list[str] = []  # those that `:save` may replace
        self.has_ended = False
        self._reading: object = None  # what the rules said of the file when it was read
        self._params = params
        self._now = now

    @property
    def working(self) -> WorkingProgram:
        return self.history[-1]

    @property
    def records(self) -> Sample | None:
        """What statements are tried on."""
        if self.data and self.data.records:
            return self.data
        return None if self.current is _NO_RECORD else self.current

    @property
    def is_typed_record(self) -> bool:
        return not (self.data and self.current.name == self.data.name)

    @property
    def record_name(self) -> str:
        return "the record" if self.is_typed_record else f"record {self.current.first:,}"

    @property
    def fields_type(self) -> Type:
        """The fields that the records at hand have."""
        fields = dict(self.data.type.fields if self.data else ())
        return Type("record", fields=tuple((dict(self.current.type.fields) | fields).items()))

    def params(self, program: Program) -> dict[str, Any]:
        """Raises RulesError."""
        given = {name: value for name, value in self._params.items() if name in program.params}
        return complete_params(program, read_params(program, given))

    def sample_run(self, program: Program, sample: Sample) -> SampleRun:
        return SampleRun(program, [sample], self._now or datetime.now(UTC), self.params(program))

    def open_data(self, file: NamedSource, program: Program, current: int | None = 1) -> None:
        """Raises FileError. With no number, the current record stays."""
        data = read_sample(file, program)
        self.file, self.data, self._reading = file, data, reading_of(program)
        if current and current > len(data.records) and not data.is_whole:
            later = read_sample(file, program, current, most=1)
            self.current = later if later.records else data.only(len(data.records))
        elif current:
            self.current = data.only(min(current, len(data.records))) if data.records else _NO_RECORD

    def fit_data(self, program: Program) -> None:
        """Read the data again where a run of these rules would read it otherwise."""
        if not (self.file and self.data and os.path.isfile(self.file.path)):
            return
        if reading_of(program) == self._reading:
            with suppress(RulesError):
                BoundInput(program, self.data.name, self.data)
                return
        with suppress(RulesError):  # the header that the rules need may stand below a title
            with for_rules([self.file], program)[0].open(wanted_fields(program)) as input:
                BoundInput(program, input.name, input.reader, constants=input.constants)
            self.open_data(self.file, program, None if self.is_typed_record else self.current.first)

    def evaluate(self, text: str) -> None:
        tentative = self.working.evaluating(text)
        self.fit_data(tentative.program)
        with _as_typed(tentative):
            self.params(tentative.program)
            is_constant = _is_constant(tentative.expression)
            result = None if is_constant else next(iter(self.sample_run(tentative.program, self.current)))
        self.screen.diagnostics(tentative.warnings + self._never_seen(tentative))
        if result is None:
            self._show_constant(tentative)
            return
        self._show_values(tentative, result)
        if self.records is None:
            self.screen.note(f"every field is null: {NO_DATA_HINT}")
        elif self.data and tentative.expression.type == BOOLEAN:
            with suppress(RulesError):  # a typed record may have fields that the data lacks
                run = self.sample_run(tentative.program, self.data)
                self.screen.lines(reports.matching(tentative, run, self.screen.width))

    def _show_constant(self, tentative: TentativeProgram) -> None:
        """It has its value whether or not the current record gets this far."""
        run = EvalContext(self._now or datetime.now(UTC), self.params(tentative.program))
        try:
            value = ExprCompiler(tentative.program.settings).value(tentative.expression, run)
        except EvalError as fault:
            self.screen.error(describe(fault), fault.hint)
        else:
            self._show_value([value], tentative.expression.type)
        fields = dict(self.fields_type.fields)
        literals = (part.span.text.strip("\"'") for part in ex.walk(tentative.expression))
        if name := next((text for text in literals if text in fields and written_name(text) != text), None):
            self.screen.note(f"for the field of that name, write it in backticks: {written_name(name)}")

    def _show_values(self, tentative: TentativeProgram, result: SampleResult) -> None:
        records = reports.onward(result)
        if records:
            # The count for all records follows a condition, so it must be clear whose value this is.
            whose = f", for {self.record_name}" if self.data and tentative.expression.type == BOOLEAN else ""
            self._show_value([record[VALUE] for record in records], tentative.expression.type, whose)
        if len(records) > 1:
            self.screen.say(
                f"one value for each of the {len(records):,} records that {self.record_name} makes"
            )
        if result.failed and reports.fails_in(tentative, result):
            self.screen.error(describe(result.failed.fault), result.failed.fault.hint)
        elif not records:
            self.screen.note(f"{self.record_name} does not get this far: {_destination(result)}")

    def _show_value(self, values: list[Any], type: Type, whose: str = "") -> None:
        text = ", ".join(map(to_json, values[:ROWS])) + ", …" * (len(values) > ROWS)
        text = text if len(text) <= _LONGEST_VALUE else f"{text[:_LONGEST_VALUE]}… ({len(text):,} characters)"
        self.screen.show([("message", text), ("frame", f" : {shown_type(type, values[0])}"), ("", whose)])

    def _never_seen(self, tentative: TentativeProgram) -> list[Diagnostic]:
        """A header is held against the rules before they run, but JSON has none."""
        if self.records is None or self.records.columns is not None:
            return []
        found = []
        for path, read in tentative.program.reads.items():
            holder = self.fields_type
            for name in path[:-1]:
                inner = dict(holder.fields)
                holder = inner.get(name) or next((inner[key] for key in alike(name, inner)), BOOLEAN)
            known = dict(holder.fields)
            if (
                holder.kind == "record"
                and not alike(path[-1], known)
                and read.required
                and tentative.is_typed(read.span)
            ):
                beside = [(*path[:-1], name) for name in known]
                hint = did_you_mean_field(path, [*beside, *dict(paths_in(self.fields_type))])
                found.append(NEVER_SEEN.at(read.span, hint=hint, name=".".join(path)))
        return tentative.as_typed(found)

    def add(self, typed: nodes.File) -> None:
        """Let statements join the working program. After a fault or Ctrl-C it is as it was."""
        old = self.working
        if all(isinstance(node, nodes.Test) for node in typed.statements):
            self._add_tests(typed)
            return
        if all(isinstance(node, AFTERWARDS) for node in typed.statements):
            self.history.append(old.joined(typed, ends=False))
            self.screen.say("added; `:run` shows what it gives")
            return
        tentative = old.trying(typed.span.text)
        new = old.joined(typed, tentative.ends)
        self.fit_data(tentative.program)
        changes_fields = not all(isinstance(node, _CHANGES_NO_FIELD) for node in typed.statements)
        with _as_typed(tentative):
            lines = self._effect(tentative, changes_fields)
        self.history.append(new)
        self.screen.diagnostics(tentative.warnings + self._never_seen(tentative))
        if self.records and not changes_fields and isinstance(last := typed.statements[-1], nodes.Let):
            self.evaluate(last.name.text)
        elif not (self.records and changes_fields):
            self.screen.say("added")
        self.screen.lines(lines)
        if old.ending and tentative.ends:
            replaced = old.ending.span.excerpt(30)
            self.screen.note(f"this takes the place of `{replaced}`; `:undo` brings that back")

    def _effect(self, tentative: TentativeProgram, changes_fields: bool) -> list[list[Styled]]:
        self.params(tentative.program)
        if self.records is None:
            return []
        before, after = (
            self.sample_run(self.working.onward, self.records),
            self.sample_run(tentative.program, self.records),
        )
        if changes_fields:
            return list(reports.effect(tentative, before, after, self.screen.width))
        return list(reports.new_failures(before, after))

    def _add_tests(self, typed: nodes.File) -> None:
        working = self.working.joined(typed, ends=False)
        compiled = CompiledRules(working.source, working.files, working.settings, {})
        tested = run_tests(compiled, self._now or datetime.now(UTC), self.params(working.program))
        self.history.append(working)
        new = replace(tested, verdicts=tested.verdicts[-len(typed.statements) :])
        self.screen.lines(line for line in file_lines(new)[1:] if line)


@contextmanager
def _as_typed(tentative: TentativeProgram) -> Iterator[None]:
    try:
        yield
    except RulesError as error:
        raise RulesError(tentative.as_typed(error.diagnostics)) from None


def _is_constant(expression: ex.Expr) -> bool:
    return all(isinstance(part, ex.Param | ex.Now) for part in ex.free_names(expression))


def _destination(result: SampleResult) -> str:
    if result.failed:
        place = f" at {result.failed.rule}" if result.failed.rule else ""
        return printable(f"it fails{place}: {describe(result.failed.fault)}")
    ports = dict.fromkeys(port for port, _ in result.delivered)
    return f"it goes to {', '.join(ports)}" if ports else "it is discarded"
