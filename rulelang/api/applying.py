"""`Rules.apply`, put together once for the rules, as each call on the way shows in its time."""

from collections.abc import Callable
from typing import Any

from rulelang import limits
from rulelang.api.answers import Output, RecordError
from rulelang.interpreter import Interpreter
from rulelang.interpreter.frame import ENDED, EvalContext, Frame, RecordFailure
from rulelang.ir.statements import fields_changed, nesting
from rulelang.runtime.record import Deliveries, ErrorRecord, apply_one, as_error_output, failure_of
from rulelang.values.convert import PLAIN_TYPES, to_python
from rulelang.values.json_text import error_text
from rulelang.values.paths import Record, laid_out

Apply = Callable[[Record, EvalContext], list[Output]]


class _Unfrozen:
    """An Output while its fields are set. A frozen dataclass's own way takes as long as a condition."""

    __slots__ = Output.__slots__


def applier(interpreter: Interpreter) -> Apply:
    """`record.apply_one` with an Output for each record. It raises RecordError under `on error stop`."""
    program, layout, enter, body = (
        interpreter.program,
        interpreter.layout,
        interpreter.enter,
        interpreter.body,
    )
    renames, only_routes = bool(interpreter.other_names), layout.only_routes
    # Then the rules can look at the caller's own record.
    only_reads = not (program.declared or program.settings.nulls) and fields_changed(program.body) == set()

    def apply(record: Record, context: EvalContext) -> list[Output]:
        if renames or "_error" in record:
            return _outputs(record, *apply_one(interpreter, record, context))
        try:
            frame = Frame(record, record.copy(), context, {}, []) if only_reads else enter(record, context)
            if (others := body(frame)) is not ENDED:
                next(others or ENDED, None)
        except RecordFailure as failure:
            failed = failure_of(failure, record, 0)
        else:
            outputs = []
            for port, fields in frame.delivered:
                made: Any = _Unfrozen()
                made.record = own = (
                    fields if only_routes else laid_out(fields, layout.names(tuple(record))[port])
                )
                for value in own.values():
                    if type(value) not in PLAIN_TYPES:
                        made.record = to_python(own)
                        break
                made.port, made.error, made.__class__ = port, None, Output
                outputs.append(made)
            return outputs
        return _outputs(record, as_error_output(failed), failed)

    # Most rules need no deeper recursion, which saves its cost.
    return apply if nesting(program.body) <= limits.SHALLOW else limits.deep_recursion()(apply)


def _outputs(record: Record, delivered: Deliveries, failed: ErrorRecord | None) -> list[Output]:
    if failed and failed.policy == "stop":
        raise RecordError(error_text(failed.fault), record, failed.rule)
    return [Output(port, fields, error_text(failed.fault) if failed else None) for port, fields in delivered]
