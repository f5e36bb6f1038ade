"""Records one at a time, for a writer that takes no columns."""

from polars import Series

from rulelang.columnar.encoders.csv import cell_records
from rulelang.columnar.encoders.delivered import Delivered
from rulelang.columnar.python_values import to_python
from rulelang.columnar.series import INDEX, gathered
from rulelang.formats.common.base import Piece
from rulelang.values.faults import Fault


def python_rows(delivered: Delivered) -> Piece:
    if cells := cell_records(delivered):
        return cells
    rows, size, names = delivered.rows, len(delivered.rows), list(delivered.all_names.values())
    orders, numbers = delivered.source.key_orders()
    inputs = [dict.fromkeys(order) for order in orders]
    own_orders = [0] * size if numbers is None else gathered(numbers, rows.origins).to_list()
    columns = [to_python(rows["out", name], size) for name in names]
    piece, unwritable = Piece(positions=rows.origins.to_list()), []
    for origin, port, order, *values in zip(
        piece.positions, delivered.port_names().to_list(), own_orders, *columns, strict=True
    ):
        try:
            piece.rows.append(
                delivered.outlet.row(port, dict(zip(names, values, strict=True)), inputs[order])
            )
        except Fault:
            unwritable.append(origin)
    delivered.cannot_write(Series(unwritable, dtype=INDEX))
    return piece
