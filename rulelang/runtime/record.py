"""The run of one record, and the error record that it becomes if it fails."""

from collections.abc import Callable
from functools import partial

from msgspec import Struct
from msgspec.structs import replace

from rulelang.formats.base import ERROR_FIELDS, RAW, BadRecord
from rulelang.interpreter import Interpreter
from rulelang.interpreter.binder import BoundRecord, as_it_came, headed, spellings_of
from rulelang.interpreter.frame import EvalContext, RecordFailure
from rulelang.ir.statements import ERRORS_PORT, Policy, Program, Site
from rulelang.runtime.schemas import clear_of_error_fields
from rulelang.values.convert import to_python
from rulelang.values.errors import EvalError, NearMiss
from rulelang.values.json_text import error_text
from rulelang.values.paths import Record, laid_out

# The port and the fields of each record that comes out of one input record.
Deliveries = list[tuple[str, Record]]


class ErrorRecord(Struct, frozen=True):
    """An input record that failed, with the cause and the policy that applies."""

    position: int  # in its batch
    fields: Record  # as they came
    fault: EvalError
    site: Site | None  # None where no rule is to blame: the record could not be read or written
    policy: Policy
    is_raw: bool = False
    count: int = 1  # it stands for so many records that fail in just this way

    @property
    def rule(self) -> str | None:
        return self.site.rule if self.site else None

    def as_it_came(self) -> "ErrorRecord":
        return replace(self, fields=as_it_came(self.fields))

    def reported(self, program: Program) -> "ErrorRecord":
        """With only what a run of these rules may tell."""
        failed = replace(self, fault=self.fault.concealed()) if program.conceals else self
        return replace(failed, fields={}, is_raw=False) if program.short_errors else failed

    def written(self, file: str | None, row: int, heading: Callable[[str], str]) -> Record:
        """The input record as it came, followed by the cause and the place."""
        fields = self.fields
        if not self.is_raw:
            fields = {heading(name): value for name, value in fields.items()}
        values = (error_text(self.fault), self.rule, file, row)
        return {**fields, **dict(zip(ERROR_FIELDS, values, strict=True))}


def run_record(
    interpreter: Interpreter, record: Record | BadRecord, context: EvalContext, position: int = 0
) -> Deliveries | ErrorRecord:
    """What comes out for a record, with its fields in no order; or its failure."""
    context.position = position
    if context.probed:
        context.probed = []
    if not isinstance(record, dict):
        is_raw = list(record.fields) == [RAW]
        return ErrorRecord(position, record.fields, record.fault, None, interpreter.program.policy, is_raw)
    try:
        return interpreter.deliveries(record, context)
    except RecordFailure as failure:
        site = failure.site
        policy = "stop" if isinstance(failure.fault, NearMiss) else site.policy
        return ErrorRecord(position, record, failure.fault.without_traceback(), site, policy)


def apply_one(
    interpreter: Interpreter,
    record: Record | BadRecord,
    context: EvalContext,
    position: int = 0,
    shows_data: bool = False,
) -> tuple[Deliveries, ErrorRecord | None]:
    """What a run of just this bound record writes, in plain Python values; and its failure, if any.

    With `shows_data`, which is for its owner's eyes, the failure is whole even if the rules mask.
    """
    result = run_record(interpreter, record, context, position)
    if not isinstance(result, list):
        result = result if shows_data else result.reported(interpreter.program)
        sent = result.as_it_came().written(None, 1, partial(clear_of_error_fields, others=result.fields))
        return [(ERRORS_PORT, to_python(sent))] if result.policy == "send" else [], result
    assert isinstance(record, dict)
    return [(port, to_python(fields)) for port, fields in as_written(interpreter, record, result)], None


def as_written(interpreter: Interpreter, record: Record, deliveries: Deliveries) -> Deliveries:
    """What came out for a bound record, with each port's fields in order and in the record's spelling."""
    names = interpreter.layout.names(tuple(record), spellings_of(record))
    outputs = [(port, laid_out(out, names[port])) for port, out in deliveries]
    if isinstance(record, BoundRecord):
        return [(port, headed(fields, record.headings)) for port, fields in outputs]
    return outputs
