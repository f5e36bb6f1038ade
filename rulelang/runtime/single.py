"""A run of one record."""

from rulelang.formats.common.base import BadRecord
from rulelang.interpreter import Interpreter
from rulelang.interpreter.frame import EvalContext, RecordFailure
from rulelang.ir.statements import ERRORS_PORT
from rulelang.runtime.binding import without_error_fields
from rulelang.runtime.errors import error_record
from rulelang.runtime.results import ErrorRecord
from rulelang.runtime.schemas import clear_of_error_fields
from rulelang.values.convert import to_python
from rulelang.values.paths import Record


def apply_one(
    interpreter: Interpreter, record: Record, run: EvalContext
) -> tuple[list[tuple[str, Record]], ErrorRecord | None]:
    """The port and the fields of each record that comes out, and the failure if there was one."""
    fields = without_error_fields(record)
    if isinstance(fields, BadRecord):
        failed = ErrorRecord(0, fields.fields, fields.fault, None, interpreter.program.policy, is_raw=True)
    else:
        try:
            return [(port, to_python(out)) for port, out in interpreter.apply(fields, run)], None
        except RecordFailure as failure:
            failed = ErrorRecord(0, fields, failure.fault, failure.site, failure.site.policy)
    sent = error_record(failed, None, 1, lambda name: clear_of_error_fields(name, record))
    return [(ERRORS_PORT, to_python(sent))] if failed.policy == "send" else [], failed
