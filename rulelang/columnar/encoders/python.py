"""The encoder of Python records, for a writer that takes no columns."""

from polars import Series

from rulelang.columnar.encoders.delivered import Delivered
from rulelang.columnar.python_values import vector_to_python
from rulelang.columnar.rows import port_names
from rulelang.columnar.series import INDEX, gathered
from rulelang.formats.base import OutputChunk
from rulelang.formats.spool import Spool
from rulelang.values.errors import EvalError


def python_rows(delivered: Delivered) -> OutputChunk:
    return _without_passthrough(delivered) or _whole_records(delivered)


def _without_passthrough(delivered: Delivered) -> OutputChunk | None:
    """For a table whose types are known only at the end. The input's own columns come from its batch."""
    writer, size = delivered.sink.writer, len(delivered.rows)
    if not (isinstance(writer, Spool) and delivered.sink.wants_passthrough):
        return None
    made = {f.heading: delivered.column(f.heading) for f in writer.schema.fields if not f.native_type}
    if not made or any(part.objects for values in made.values() for part in values):
        return None  # a list or a record may hold what the writer must refuse
    rows = zip(*(vector_to_python(values, size) for values in made.values()), strict=True)
    return OutputChunk([dict(zip(made, row, strict=True)) for row in rows], delivered.rows.origins.to_list())


def _whole_records(delivered: Delivered) -> OutputChunk:
    rows, size, names = delivered.rows, len(delivered.rows), list(delivered.all_names.values())
    orders, numbers = delivered.source.key_orders()
    inputs = [delivered.input(order) for order in orders]
    own_orders = [0] * size if numbers is None else gathered(numbers, rows.origins).to_list()
    columns = [vector_to_python(rows["out", name], size) for name in names]
    chunk, unwritable = OutputChunk(positions=rows.origins.to_list()), []
    for origin, port, order, *values in zip(
        chunk.positions, port_names(delivered.rows).to_list(), own_orders, *columns, strict=True
    ):
        try:
            chunk.rows.append(delivered.sink.row(port, dict(zip(names, values, strict=True)), inputs[order]))
        except EvalError:
            unwritable.append(origin)
    delivered.cannot_write(Series(unwritable, dtype=INDEX))
    return chunk
