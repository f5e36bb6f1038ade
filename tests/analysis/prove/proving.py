from contextlib import suppress

from rulelang.analysis.prove import prove
from rulelang.checker import check
from rulelang.interpreter import Interpreter
from rulelang.interpreter.frame import EvalContext, RecordFailure
from rulelang.source import Source


def program_of(text):
    checked = check(Source("a.rules", text))
    assert checked.result, checked.diagnostics
    return checked.result


def findings(text, *codes, **options):
    found = prove(program_of(text), **options)
    return [each for each in found if not codes or each.diagnostic.code in codes]


def arms_taken(program, record, now, params, interpreter=None):
    """The spans of the arms that a record takes, even if it fails later."""
    run = EvalContext(now, {name: param.default for name, param in program.params.items()} | params)
    with suppress(RecordFailure):
        (interpreter or Interpreter(program)).deliveries(record, run)
    return {program.arms[arm].span for arm in run.counters.hits}
