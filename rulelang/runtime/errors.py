"""Records that failed: the exception that stops a run, and the output that keeps them."""

from collections.abc import Callable, Mapping, Sequence
from typing import IO, Any

from msgspec.structs import replace

from rulelang.formats.common.base import Batch, OutputChunk, OutputSchema, Writer
from rulelang.runtime.binding import ERROR_FIELDS
from rulelang.runtime.results import ErrorRecord
from rulelang.runtime.schemas import OutputSchemas
from rulelang.runtime.sinks import open_writer
from rulelang.values.json_text import error_text
from rulelang.values.paths import Record

# Takes the failed records of one outcome, with their batch, their input's name and the rows before the batch.
ErrorSink = Callable[[Sequence[ErrorRecord], Batch, str | None, int], None]


def error_record(failed: ErrorRecord, file: str | None, row: int, heading: Callable[[str], str]) -> Record:
    """The input record as it came, followed by the cause and the place."""
    fields: Mapping[str, Any] = failed.fields
    if not failed.is_raw:
        fields = {heading(name): value for name, value in fields.items()}
    values = (error_text(failed.fault), failed.rule, file, row)
    return {**fields, **dict(zip(ERROR_FIELDS, values, strict=True))}


class ErrorsSink:
    def __init__(self, schemas: OutputSchemas, writer: Writer) -> None:
        self._schemas = schemas
        self.writer = writer

    @classmethod
    def open(
        cls, schemas: OutputSchemas, kind: type[Writer], file: IO[bytes], style: OutputSchema
    ) -> "ErrorsSink":
        def current_schema() -> OutputSchema:
            return replace(style, fields=schemas.error_fields(), lenient=True)

        # Whether `_raw` is needed is known only at the end.
        return cls(schemas, open_writer(kind, file, current_schema, settled=False))

    def __call__(
        self, failures: Sequence[ErrorRecord], batch: Batch, file: str | None, rows_before: int
    ) -> None:
        self._schemas.has_raw |= any(failed.is_raw for failed in failures)
        heading, positions = self._schemas.error_heading, [failed.position for failed in failures]
        records = [
            error_record(failed, file, rows_before + failed.position + 1, heading) for failed in failures
        ]
        self.writer.write(
            OutputChunk(
                [self.writer.row(record) for record in records],
                positions,
                batch.passthrough_columns(positions),
            )
        )
