"""A run of one record."""

from rulelang.dataflow.feed import without_error_fields
from rulelang.dataflow.outcome import Failed
from rulelang.dataflow.shapes import clear_of_error_fields
from rulelang.formats.common.base import BadRecord
from rulelang.interpreter import Interpreter
from rulelang.interpreter.frame import Failure, Run
from rulelang.program.statements import ERRORS_PORT
from rulelang.runner.errors import error_record
from rulelang.values.convert import exported
from rulelang.values.paths import Record


def apply_one(
    interpreter: Interpreter, record: Record, run: Run
) -> tuple[list[tuple[str, Record]], Failed | None]:
    """The port and the fields of each record that comes out, and the failure if there was one."""
    fields = without_error_fields(record)
    if isinstance(fields, BadRecord):
        failed = Failed(0, fields.fields, fields.fault, None, interpreter.program.policy, is_raw=True)
    else:
        try:
            return [(port, exported(out)) for port, out in interpreter.apply(fields, run)], None
        except Failure as failure:
            failed = Failed(0, fields, failure.fault, failure.site, failure.site.policy)
    sent = error_record(failed, None, 1, lambda name: clear_of_error_fields(name, record))
    return [(ERRORS_PORT, exported(sent))] if failed.policy == "send" else [], failed
