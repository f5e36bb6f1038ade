"""JSON lines."""

from collections.abc import Callable, Iterable, Sequence
from itertools import groupby
from typing import Any

import polars as pl
from polars import Series

from rulelang.columnar.encoders.delivered import Delivered
from rulelang.columnar.rows import Rows
from rulelang.columnar.series import as_bytes, compute, counting, gathered, joined, lit, placed, spread, where
from rulelang.columnar.sources.json_lines import JsonLinesSource
from rulelang.columnar.texts import json_pieces
from rulelang.dataflow.shapes import PORT_FIELD
from rulelang.values.json_text import to_json

# Each order of keys is written by itself, which must pay.
_FEW_KEY_ORDERS = 32
_RECORDS_FOR_AN_ORDER = 50


class _TooVaried(Exception):
    pass


def json_lines(delivered: Delivered) -> bytes | None:
    ports = delivered.ports
    masks = (delivered.port_names() == port for port in ports)
    try:
        lines = _by_group(
            delivered.rows, len(ports), masks, lambda n, rows: _of_port(delivered, ports[n], rows)
        )
    except _TooVaried:
        return None
    return as_bytes([lines], quote_style="never")


def _by_group(
    rows: Rows, count: int, masks: Iterable[Series], lines_of: Callable[[int, Rows], Series]
) -> Series:
    """Each group's lines, back in the order of the records."""
    if count == 1:
        return lines_of(0, rows)
    groups = [(number, where(mask)) for number, mask in enumerate(masks) if mask.any()]
    lines = joined(lines_of(number, rows.taken(positions)) for number, positions in groups)
    return gathered(lines, placed(joined(at for _, at in groups), counting(0, len(rows)), len(rows)))


def _of_port(delivered: Delivered, port: str, rows: Rows) -> Series:
    source = delivered.source
    start = [f'"{PORT_FIELD}":{to_json(port)}'] if delivered.outlet.with_port else []
    if isinstance(source, JsonLinesSource) and delivered.are_as_they_came(rows):
        added = delivered.names(port, ())
        if (
            delivered.names(port, source.names) == [*zip(source.names, source.names, strict=True), *added]
            and (lines := source.compact_lines) is not None
        ):
            # The line as it came, with the new fields spliced on.
            line = gathered(lines, rows.origins)
            if not added and not start:
                return line
            if not (line == "{}").any():
                return _objects(rows, [*start, line.str.strip_prefix("{").str.strip_suffix("}")], added)
    orders, numbers = ([()], None) if delivered.outlet.names else source.key_orders()
    if len(orders) > max(_FEW_KEY_ORDERS, len(rows) // _RECORDS_FOR_AN_ORDER):
        raise _TooVaried
    own = rows.origins if numbers is None else gathered(numbers, rows.origins)
    masks = (own == number for number in range(len(orders)))
    return _by_group(
        rows, len(orders), masks, lambda n, rows: _objects(rows, start, delivered.names(port, orders[n]))
    )


def _objects(rows: Rows, members: Sequence[str | Series], names: Sequence[tuple[str, str]]) -> Series:
    """Objects that hold these ready members, and then these fields."""
    every = [[member] for member in members]
    every += [[f"{to_json(heading)}:", *json_pieces(rows["out", name])] for name, heading in names]
    pieces = ["{", *[piece for member in every for piece in (",", *member)][1:], "}"]
    parts: list[pl.Expr] = []
    for is_text, run in groupby(pieces, lambda piece: isinstance(piece, str)):
        same: list[Any] = list(run)
        parts += [pl.lit("".join(same))] if is_text else map(lit, same)
    return spread(compute(pl.concat_str(parts)), len(rows))
