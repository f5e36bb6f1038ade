"""The JSON Lines encoder."""

from collections.abc import Sequence
from itertools import chain, groupby, zip_longest
from typing import Any

import polars as pl
from polars import Series

from rulelang.columnar.encoders.delivered import Delivered
from rulelang.columnar.rows import Rows, port_names
from rulelang.columnar.series import (
    INDEX,
    arange,
    as_lines,
    broadcast,
    compute,
    concat,
    gathered,
    lit,
    scatter,
    where,
)
from rulelang.columnar.texts import json_pieces
from rulelang.runtime.schemas import PORT_FIELD
from rulelang.values.json_text import to_json

_Layout = Sequence[tuple[str, str]]  # the name and the heading of each field


def json_lines(delivered: Delivered) -> bytes:
    rows, ports = delivered.rows, delivered.ports
    if len(ports) == 1:
        return as_lines(_of_port(delivered, ports[0], rows))
    own = {port: at for port in ports if len(at := where(port_names(delivered.rows) == port))}
    lines = concat(_of_port(delivered, port, rows.taken(at)) for port, at in own.items())
    back = scatter(concat(own.values()), arange(0, len(rows)), len(rows))
    return as_lines(gathered(lines, back))


def _of_port(delivered: Delivered, port: str, rows: Rows) -> Series:
    source = delivered.source
    start = [f'"{PORT_FIELD}":{to_json(port)}'] if delivered.sink.with_port else []
    if source.is_json and delivered.are_as_they_came(rows):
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
    orders, numbers = ([()], None) if delivered.sink.names else source.key_orders()
    layouts = [delivered.names(port, order) for order in orders]
    if numbers is None or all(layout == layouts[0] for layout in layouts):
        return _objects(rows, start, layouts[0])
    return _varied_objects(rows, start, layouts, gathered(numbers, rows.origins))


def _objects(rows: Rows, members: Sequence[str | Series], layout: _Layout) -> Series:
    """Objects that hold these ready members, and then these fields."""
    every = [[member] for member in members] + [_member(rows, *field) for field in layout]
    return _joined(["{", *[piece for member in every for piece in (",", *member)][1:], "}"], len(rows))


def _varied_objects(rows: Rows, start: Sequence[str], layouts: Sequence[_Layout], numbers: Series) -> Series:
    """Each record has the layout of its number. The steps do not grow with the count of layouts."""
    size, fields = len(rows), dict.fromkeys(chain.from_iterable(layouts))
    members = concat(_joined(_member(rows, *field), size) for field in fields)
    offsets = {field: number * size for number, field in enumerate(fields)}
    places = [pl.lit(text) for text in start]
    for at_place in zip_longest(*layouts):
        own = gathered(Series([offsets.get(field) for field in at_place], dtype=INDEX), numbers)
        places.append(lit(gathered(members, own + rows.positions())))
    return _joined(["{", compute(pl.concat_str(places, separator=",", ignore_nulls=True)), "}"], size)


def _member(rows: Rows, name: str, heading: str) -> list[str | Series]:
    return [f"{to_json(heading)}:", *json_pieces(rows["out", name])]


def _joined(pieces: Sequence[str | Series], size: int) -> Series:
    parts: list[pl.Expr] = []
    for is_text, run in groupby(pieces, lambda piece: isinstance(piece, str)):
        same: list[Any] = list(run)
        parts += [pl.lit("".join(same))] if is_text else map(lit, same)
    return broadcast(compute(pl.concat_str(parts)), size)
