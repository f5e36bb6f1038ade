"""One version of a rules file, which has checked and has passed its own tests."""

import os
from collections.abc import Mapping
from datetime import datetime
from typing import Any

from msgspec import Struct

from rulelang.analysis.testing import run_tests
from rulelang.checker.files import Files
from rulelang.diagnostics import Refused
from rulelang.ir.statements import Program
from rulelang.runtime.compiled import CompiledRules, read_named, read_now
from rulelang.values.settings import Settings
from rulelang.wording import joined

# Of a table with more rows, the metrics count the whole, as each row would be a series of its own.
_MOST_COUNTED_ROWS = 1_000


class Context(Struct, frozen=True):
    """What the command's flags say about all the rules that it serves."""

    settings: Settings = Settings()
    params: Mapping[str, str] = {}
    now: str | None = None
    tables: Mapping[str, str] = {}


class Version:
    """Rules that are ready to decide. `now` is None where each request has the present."""

    def __init__(self, name: str, compiled: CompiledRules, now: datetime | None) -> None:
        self.name = name
        self.compiled = compiled
        self.program = compiled.program
        self.now = now
        self.id = compiled.version
        self.params = compiled.own_params
        self.interpreter = compiled.interpreter
        tables = filter(None, (choice.table for choice in self.program.tables))
        self._large = [
            (range(min(each.ids), min(each.ids) + len(each.ids)), each.name)
            for each in tables
            if len(each.ids) > _MOST_COUNTED_ROWS
        ]

    def __reduce__(self) -> tuple[Any, ...]:
        return Version, (self.name, self.compiled, self.now)

    def place(self, arm: int) -> str:
        """The `file:line` of an arm or a table's row."""
        return self.program.arms[arm].span.place

    def large_table(self, arm: int) -> str | None:
        """The table that this is a row of, if its rows are too many to count one by one."""
        return next((name for ids, name in self._large if arm in ids), None)


def name_of(path: str) -> str:
    return os.path.basename(path).removesuffix(".rules")


def load_version(path: str, files: Files, context: Context) -> Version:
    """Raises RulesError or Refused."""
    source = read_named(path, files, "name only rules: the records come in requests")
    if not source.text.strip():
        raise Refused(f"{path} is empty")
    compiled = CompiledRules(source, files, context.settings, {})
    program = compiled.program
    compiled.give({name: value for name, value in context.params.items() if name in program.params})
    try:
        now = read_now(context.now, program.settings)
    except ValueError as error:
        raise Refused(f"--now cannot be read: {error}") from None
    # As under a plain `rulelang test`, a param has its default: the tests were written for that.
    required = {name: value for name, value in compiled.given_params.items() if program.params[name].required}
    if failed := [each for each in run_tests(compiled, now, required).verdicts if each.mismatches]:
        first = failed[0]
        others = f", and {len(failed) - 1:,} more" if len(failed) > 1 else ""
        message = f'the test "{first.test.name}" at {first.test.span.place} fails{others}'
        raise Refused(message, f"`rulelang test {path}` shows why")
    return Version(name_of(path), compiled, now if context.now else None)


def ignored_work(program: Program) -> str | None:
    """A warning, if the rules ask for work across records."""
    if (plan := program.plan) is None:
        return None
    asked = {
        "`unique`": plan.unique,
        "`files by`": plan.files_by,
        "`total`": plan.totals,
        "`ensure`": plan.ensures,
        "`reconcile`": plan.reconciles,
    }
    if not (names := [name for name, found in asked.items() if found]):
        return None
    return (
        f"{program.span.source.name} has {joined(names, 'and')}, but the service decides each record alone, "
        "and works out nothing across records"
    )
