"""Running the `test` blocks of rules: which pass, why the others fail, and which arms none of them took."""

import time
from collections.abc import Mapping
from datetime import datetime
from typing import Any

from msgspec import Struct

from rulelang.analysis.explain import Explained
from rulelang.analysis.explain.nodes import ExplainNode
from rulelang.analysis.testing.expectations import (
    Expected,
    Mismatch,
    mismatches,
    misspelled_fields,
    unmet_failures,
)
from rulelang.diagnostics import RulesError
from rulelang.interpreter.expressions import ExprCompiler
from rulelang.interpreter.frame import Counters, EvalContext
from rulelang.ir.expressions import Expr
from rulelang.ir.statements import ERRORS_PORT, Program, Test
from rulelang.runtime.compiled import CompiledRules
from rulelang.runtime.ports.stage import PortStage
from rulelang.runtime.record import ErrorRecord, apply_one
from rulelang.values.convert import to_python
from rulelang.values.errors import EvalError
from rulelang.values.json_text import error_text
from rulelang.values.paths import Record


class Verdict(Struct, frozen=True):
    """The result of one test."""

    test: Test
    seconds: float
    mismatches: list[Mismatch]  # none if the test passes
    decisions: list[ExplainNode]


class Tested(Struct, frozen=True):
    """The tests of one rules file."""

    program: Program
    verdicts: list[Verdict]
    taken: set[int]  # the arms, by id


def run_tests(compiled: CompiledRules, now: datetime, params: Mapping[str, Any]) -> Tested:
    """A test's own `now` and params go before these."""
    counters, verdicts = Counters(), []
    for test in compiled.program.tests:
        start = time.perf_counter()
        found, decisions = _judged(compiled, test, now, params, counters)
        verdicts.append(Verdict(test, time.perf_counter() - start, found, decisions))
    return Tested(compiled.program, verdicts, set(counters.hits))


def _judged(
    compiled: CompiledRules, test: Test, now: datetime, params: Mapping[str, Any], counters: Counters
) -> tuple[list[Mismatch], list[ExplainNode]]:
    program = compiled.program
    try:
        run = EvalContext(test.now or now, compiled.params({**params, **test.params}))
    except RulesError as error:
        hint = "give it in the test, as in `param name = 5`, or pass --param"
        return [Mismatch(f"{each.message}; {hint}") for each in error.diagnostics], []

    def record_of(expr: Expr | None) -> Record:
        return ExprCompiler(program.settings).value(expr, run) if expr else {}

    try:
        # As plain text, `given` is read by the data's settings, just as a record of a run is.
        givens = [to_python(record_of(given)) for given in test.givens]
        expected = [Expected(each.port, record_of(each.fields), each.cause) for each in test.expectations]
    except EvalError as fault:
        return [Mismatch(f"the test's own values cannot be worked out: {error_text(fault)}")], []
    run.counters = counters
    ports = PortStage(program)
    outputs, failures = _written(compiled, ports, givens, run, {each.port for each in expected})
    found = mismatches(expected, outputs, failures, program.settings) if expected else []
    if test.failures:
        found += unmet_failures(test.failures, ports, failures, run)
    if not found:
        return [], []
    fields, decisions = {field.name for mismatch in found for field in mismatch.fields}, []
    for position, given in enumerate(givens):
        steps = _decisions(
            Explained(program, given, EvalContext(run.now, run.params), position=position).steps, fields
        )
        decisions += (
            [ExplainNode("record", f"given {position + 1}", nodes=steps)] if len(givens) > 1 else steps
        )
        found += misspelled_fields(given, program)
    return list(dict.fromkeys(found)), decisions


def _written(
    compiled: CompiledRules, ports: PortStage, givens: list[Record], run: EvalContext, named: set[str]
) -> tuple[list[tuple[str, Record]], list[ErrorRecord]]:
    """What a run writes, and its failures. A total or an unwritten port counts only if it is `named`."""
    program, outputs, failures = compiled.program, [], []
    written = {*named, *set(program.outputs) & set(program.ports), ERRORS_PORT}
    for position, given in enumerate(givens):
        delivered, failed = apply_one(
            compiled.interpreter, compiled.interpreter.bind(given), run, position, shows_data=True
        )
        if failed is None:
            outputs += ports.settled(delivered, run)
            continue
        failures.append(failed)
        outputs += [(ERRORS_PORT, {})] * (failed.policy != "discard")
        if failed.policy == "stop":
            break
    else:
        outputs += [(name, record) for name, records in ports.totals(run).items() for record in records]
    return [(port, fields) for port, fields in outputs if port in written], failures


def _decisions(steps: list[ExplainNode], fields: set[str]) -> list[ExplainNode]:
    """The steps that chose something, that ended the way, or that wrote one of the fields."""
    kept = []
    for node in steps:
        if node.kind == "stage":
            inner = _decisions(node.nodes, fields)
            kept += [ExplainNode("stage", node.text, nodes=inner)] if inner else []
        elif node.result or _tells(node, fields) or (node is steps[-1] and not node.nodes):
            kept.append(node)
    return kept


def _tells(node: ExplainNode, fields: set[str]) -> bool:
    return any(not part.written or part.written[0][0] in fields for part in node.nodes)
