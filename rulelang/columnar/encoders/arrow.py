"""The encoder of Arrow tables."""

from typing import Any

import polars as pl

from rulelang.columnar import decimals, timestamps
from rulelang.columnar.encoders.delivered import Delivered
from rulelang.columnar.series import broadcast, is_not_null
from rulelang.columnar.texts import cell_text
from rulelang.columnar.vectors import NULL, Values
from rulelang.formats.arrow.tables import ArrowWriter, by_name
from rulelang.formats.base import Batch


def arrow_table(delivered: Delivered, writer: ArrowWriter, batch: Batch) -> Any:
    """None if some column has to be fitted value by value."""
    import pyarrow as pa

    size, columns = len(delivered.rows), []
    wants_own = delivered.sink.wants_passthrough
    own = by_name(batch.passthrough_columns(delivered.rows.origins.to_arrow())) if wants_own else {}
    for field, type in zip(writer.schema.fields, writer.arrow_schema.types, strict=True):
        if field.native_type:
            columns.append(own[field.source] if field.source in own else pa.nulls(size, type))
        elif (values := delivered.column(field.heading)) is NULL:
            columns.append(pa.nulls(size, type))
        elif (column := _column(delivered, values, type)) is not None:
            columns.append(broadcast(column, size).to_arrow().cast(type))
        else:
            return None
    return pa.Table.from_arrays(columns, schema=writer.arrow_schema)


def _column(delivered: Delivered, values: Values, type: Any) -> pl.Series | None:
    from pyarrow import types as is_

    part, kind = values[0], values[0].kind if len(values) == 1 else None
    if is_.is_string(type):
        return cell_text(values, None)
    if (is_.is_decimal128(type) or is_.is_int64(type)) and kind == "number":
        is_whole, origins = is_.is_int64(type), delivered.rows.origins
        fitted = decimals.exactly_at(part, 0 if is_whole else type.scale)
        fitted = decimals.within(fitted, 2**63 - 1) if is_whole else fitted
        is_lost = is_not_null(part.data) & ~is_not_null(fitted.data)
        delivered.cannot_write(origins.filter(broadcast(is_lost, len(origins))))
        return fitted.data.cast(pl.Int64) if is_whole else decimals.as_decimals(fitted)
    if is_.is_timestamp(type) and kind == "moment":
        return part.data.cast(timestamps.CLOCK)
    if is_.is_date(type) and kind == "date":
        return part.data.cast(pl.Int32).cast(pl.Date)
    return part.data if is_.is_boolean(type) and kind == "boolean" else None
