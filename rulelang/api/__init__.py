"""The Python API. What runs records is imported on first use, so that `rulelang check` starts quickly."""

import os
from collections.abc import Callable, Iterable, Mapping
from datetime import datetime
from typing import Any, Literal

from rulelang import limits
from rulelang.api.answers import (
    Difference,
    EnsureError,
    Explanation,
    Finding,
    Output,
    RecordError,
    Result,
    TestReport,
)
from rulelang.checker import check_expression
from rulelang.checker.files import Files, unused_table
from rulelang.diagnostics import Diagnostic
from rulelang.interpreter.binder import Binder
from rulelang.interpreter.expressions import ExprCompiler
from rulelang.interpreter.frame import EvalContext, Frame
from rulelang.io.memory import forks  # noqa: F401 - it must be loaded before a fork, to notice it
from rulelang.io.memory.results import Origins
from rulelang.ir.expressions import Now, depth, walk
from rulelang.ir.statements import ERRORS_PORT
from rulelang.runtime.compiled import CompiledRules, read_now, read_source
from rulelang.source import Source
from rulelang.values.convert import to_python
from rulelang.values.errors import EvalError
from rulelang.values.json_text import error_text
from rulelang.values.nulls import null_marks
from rulelang.values.paths import as_record
from rulelang.values.settings import Settings, setting_fault

Params = Mapping[str, Any] | None
Moment = datetime | str | None
Nulls = str | Iterable[str] | None
Tables = Mapping[str, Any] | None


class Rules:
    """Rules that have checked, from `load` or `loads`. They never change, and threads may share them."""

    __slots__ = ("_compiled",)

    def __init__(self, compiled: CompiledRules) -> None:
        self._compiled = compiled

    def __repr__(self) -> str:
        return f"<Rules {self._compiled.program.span.source.name}: {', '.join(self.ports)}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return Rules, (self._compiled,)

    @property
    def ports(self) -> tuple[str, ...]:
        """The names of the ports, in the order of the source, without "errors"."""
        return self._compiled.program.ports

    @property
    def version(self) -> str:
        """12 hex digits that change whenever the rules, their includes or their tables do."""
        return self._compiled.version

    @property
    def warnings(self) -> tuple[Diagnostic, ...]:
        """What the checker warned of."""
        return self._compiled.warnings

    def apply(self, record: Mapping[str, Any], *, now: Moment = None, params: Params = None) -> list[Output]:
        """What comes out for one record: nothing if it is discarded. The record itself is never changed."""
        compiled = self._compiled
        context = EvalContext(
            read_now(now, compiled.program.settings),
            compiled.params(params) if params else compiled.own_params,
        )
        delivered, failed = compiled.apply(compiled.interpreter.bind(as_record(record)), context)
        if failed is None:
            return [Output(port, fields) for port, fields in delivered]
        if failed.policy == "stop":
            shown = {} if compiled.program.short_errors else record
            raise RecordError(error_text(failed.fault), shown, failed.rule)
        return [Output(port, fields, error_text(failed.fault)) for port, fields in delivered]

    @limits.deep_recursion()
    def run(
        self,
        data: Any,
        *,
        now: Moment = None,
        params: Params = None,
        engine: Literal["auto", "interpreter", "columnar"] = "auto",
        trace: bool = False,
        floats: bool = False,
    ) -> Result:
        """Run a data frame, an Arrow stream, or an iterable of dicts or of database rows.

        With `floats`, the numbers that the rules work out leave as floats, and not as decimals.
        The engines give the same result. Raises RecordError under `on error stop`, or EnsureError.
        """
        from rulelang.columnar.backend import ColumnarBackend
        from rulelang.io.memory.base import MemoryDestination
        from rulelang.io.memory.sources import source_of
        from rulelang.runtime.job import EnsureFailed, Job
        from rulelang.runtime.pipeline import RunOptions, Stopped
        from rulelang.runtime.sinks import PortSink

        if engine not in ("auto", "interpreter", "columnar"):
            raise ValueError('`engine` takes "auto", "interpreter" or "columnar"')
        compiled, source = self._compiled, source_of(data)
        moment, destination = read_now(now, compiled.program.settings), MemoryDestination(source.writer)
        job = Job(
            compiled.tracing if trace else compiled.interpreter,
            RunOptions(moment, compiled.params(params), ColumnarBackend(), engine),
        )
        program = compiled.program
        origins: dict[str, Origins] = {port: [] for port in program.outputs if port in program.ports}
        try:
            for result in job.run([source], destination):
                for sink, chunk in result.chunks.items():
                    if isinstance(sink, PortSink):
                        own = chunk.positions if chunk.encoded is None else chunk.encoded_positions
                        origins[sink.ports[0]].append((result.places.rows_before, own))
        except Stopped as stop:
            failed = stop.failed
            raise RecordError(error_text(failed.fault), failed.fields, failed.rule, stop.row) from None
        except EnsureFailed as failure:
            job.summary.warn()
            raise EnsureError(failure.message, job.summary.to_dict()) from None
        job.summary.warn()
        writers, kind = destination.writers, source.kind
        errors = source.errors(writers.pop(ERRORS_PORT))
        ports = {port: source.result(writer, origins.get(port)) for port, writer in writers.items()}
        computed = {
            port: [each.heading for each in writer.schema.fields if each.source is None]
            for port, writer in writers.items()
        }
        if floats:
            ports = {port: kind.with_floats(table, computed[port]) for port, table in ports.items()}
        return Result(ports, errors, job.summary.to_dict(), kind, origins, computed)

    @limits.deep_recursion()
    def test(self, *, now: Moment = None, params: Params = None) -> TestReport:
        """Run the `test` blocks. A test's own `now` and params go before these."""
        from rulelang.api.questions import test

        return test(self._compiled, now, params)

    @limits.deep_recursion()
    def explain(self, record: Mapping[str, Any], *, now: Moment = None, params: Params = None) -> Explanation:
        """The record's way through the rules, step by step. A record that fails is explained, not raised."""
        from rulelang.api.questions import explain

        return explain(self._compiled, as_record(record), now, params)

    @limits.deep_recursion()
    def diff(
        self, new: "Rules", data: Any, *, now: Moment = None, params: Params = None, by: str | None = None
    ) -> Difference:
        """What would change if `new` took the place of these rules, for any data that `run` takes.

        Each of `params` goes to the rules that have it. `by` splits the shifts by a field, in `to_dict`.
        """
        from rulelang.api.questions import diff

        if not isinstance(new, Rules):
            raise TypeError("`diff` takes the new rules, from `load` or `loads`, and then the data")
        return diff(self._compiled, new._compiled, data, now, params, by)

    @limits.deep_recursion()
    def prove(
        self, *, now: Moment = None, params: Params = None, timeout: float | None = None
    ) -> list[Finding]:
        """The dead arms, gaps and overlaps. `timeout` is in seconds, by default 60.

        An arm is dead only if it is so for any `now` and any params, but for those given here or to `load`.
        """
        from rulelang.api.questions import prove

        if timeout is not None and not timeout > 0:
            raise ValueError("`timeout` takes a number of seconds above zero")
        return prove(self._compiled, now, params, timeout)


def _settings(nulls: Nulls, **given: Any) -> Settings:
    for name, value in given.items():
        if value is not None and (wanted := setting_fault(name, value)):
            raise ValueError(f"`{name}` takes {wanted}")
    return Settings(nulls=null_marks([nulls] if isinstance(nulls, str) else nulls), **given)


def _files(tables: Tables, base: str | None = None) -> Files:
    if tables:
        from rulelang.io.memory.sources import rule_table

        tables = {name: rule_table(other) for name, other in tables.items()}
    return Files(folder=base, tables=tables, confined=base is not None)


def _rules(source: Source, files: Files, settings: Settings, params: Params) -> Rules:
    compiled = CompiledRules(source, files, settings, params or {})
    if fault := unused_table([files]):
        raise ValueError("; ".join(fault))
    return Rules(compiled)


def load(
    path: str | os.PathLike[str],
    params: Params = None,
    *,
    timezone: str | None = None,
    decimal: str | None = None,
    date_order: str | None = None,
    currency: str | None = None,
    language: str | None = None,
    nulls: Nulls = None,
    tables: Tables = None,
    repeated_hour: str | None = None,
) -> Rules:
    """Read and check a rules file. The settings override those in it. Raises RulesError or OSError.

    `tables` puts a file or a data frame in the place of a rule table, by the name that the rules give it.
    """
    settings = _settings(
        nulls,
        timezone=timezone,
        decimal=decimal,
        date_order=date_order,
        currency=currency,
        language=language,
        repeated_hour=repeated_hour,
    )
    files = _files(tables)
    return _rules(read_source(os.fspath(path), files), files, settings, params)


def loads(
    text: str,
    params: Params = None,
    *,
    base: str | os.PathLike[str] | None = None,
    timezone: str | None = None,
    decimal: str | None = None,
    date_order: str | None = None,
    currency: str | None = None,
    language: str | None = None,
    nulls: Nulls = None,
    tables: Tables = None,
    repeated_hour: str | None = None,
) -> Rules:
    """As `load`, for the text of rules. Includes and rule tables must lie inside the folder `base`.

    By default that is the current folder. A file that `tables` gives may lie anywhere.
    """
    settings = _settings(
        nulls,
        timezone=timezone,
        decimal=decimal,
        date_order=date_order,
        currency=currency,
        language=language,
        repeated_hour=repeated_hour,
    )
    return _rules(
        Source.of_file("<rules>", text), _files(tables, os.path.abspath(base or ".")), settings, params
    )


@limits.deep_recursion()
def expression(
    text: str,
    *,
    now: Moment = None,
    timezone: str | None = None,
    decimal: str | None = None,
    date_order: str | None = None,
    currency: str | None = None,
    language: str | None = None,
    repeated_hour: str | None = None,
) -> Callable[[Mapping[str, Any]], Any]:
    """A function that gives the expression's value for a record, or raises RecordError. Raises RulesError."""
    settings = _settings(
        None,
        timezone=timezone,
        decimal=decimal,
        date_order=date_order,
        currency=currency,
        language=language,
        repeated_hour=repeated_hour,
    )
    expr = check_expression(Source.of_file("<expression>", text), settings).sound()
    evaluate, binder = ExprCompiler(settings).compile(expr), Binder.of_expression(expr)
    needs_clock = now is None and any(isinstance(part, Now) for part in walk(expr))
    fixed = EvalContext(read_now(now, settings), {})

    def value_for(record: Mapping[str, Any]) -> Any:
        try:
            fields = binder.bound(as_record(record))
            context = EvalContext(read_now(None, settings), {}) if needs_clock else fixed
            value = evaluate(Frame(fields, fields, context, {}, []))
        except EvalError as fault:
            raise RecordError(error_text(fault), record) from None
        return value if type(value) is bool else to_python(value)

    return value_for if depth(expr) <= limits.SHALLOW else limits.deep_recursion()(value_for)
