"""Delivered records as what their writer takes, with those from the interpreter in their places."""

import io
from collections.abc import Sequence
from typing import Any

import polars as pl
from polars import Series

from rulelang.columnar import clocks, decimals
from rulelang.columnar.entry import Entry
from rulelang.columnar.python_values import constant, to_python
from rulelang.columnar.regexes import escaped
from rulelang.columnar.rows import Rows, rejoined
from rulelang.columnar.series import (
    INDEX,
    compute,
    counting,
    filled,
    gathered,
    lit,
    only,
    placed,
    present,
    spread,
    true,
    where,
)
from rulelang.columnar.sources.base import Source
from rulelang.columnar.sources.jsonl import JsonSource
from rulelang.columnar.vectors import NULL, Values, Vector
from rulelang.columnar.work import Work
from rulelang.columnar.writing import cell_text, json_text
from rulelang.dataflow.outlets import Outlet
from rulelang.dataflow.shapes import PORT_FIELD
from rulelang.formats.common.arrow import ArrowWriter
from rulelang.formats.common.base import Batch, Piece
from rulelang.formats.csv import FORMULA_STARTS, SIGNED_NUMBER, CsvWriter
from rulelang.values.faults import Fault
from rulelang.values.json_text import to_json

UNWRITABLE = "values that the output cannot hold"

_PORT_SLOT = -1
_MOST_KEY_ORDERS = 32


class Encoder:
    """The easy records of one outlet, in order."""

    def __init__(
        self, work: Work, source: Source, entry: Entry, outlet: Outlet, deliveries: dict[str, list[Rows]]
    ) -> None:
        self._work = work
        self._source = source
        self._entry = entry
        self._outlet = outlet
        self._ports = [port for port in outlet.ports if port in deliveries]
        ways = []
        for port in self._ports:
            named = constant(port) or NULL
            for rows in deliveries[port]:
                ways.append(rows := rows.copy())
                rows[_PORT_SLOT] = named
        rows = rejoined(ways)
        if work.hard.any():
            rows = rows.within(~gathered(work.hard, rows.origins))
        if rows.turns:
            keys = pl.DataFrame({str(n): key for n, key in enumerate([rows.origins, *rows.turns])})
            rows = rows.taken(keys.select(pl.arg_sort_by(keys.columns)).to_series())
        elif not rows.origins.is_sorted():
            rows = rows.taken(rows.origins.arg_sort())
        self.rows = rows

    def port_counts(self) -> dict[str, int]:
        if len(self._ports) == 1:
            return {self._ports[0]: len(self.rows)}
        return dict(self._port_names(self.rows).value_counts().iter_rows())

    def _port_names(self, rows: Rows) -> Series:
        return spread(rows[_PORT_SLOT][0].data, len(rows))

    def piece(self, batch: Batch) -> Piece:
        writer, names = self._outlet.writer, self._names(self._source.names)
        encoded = None
        if not (self._outlet.with_port and any(PORT_FIELD in dict(each) for each in names.values())):
            columns = {heading: ("out", name) for each in names.values() for name, heading in each}
            fields = (
                []
                if writer.encoding == "json"
                else [columns.get(field.heading) for field in writer.shape.fields]
            )
            keys: list[Any] = [_PORT_SLOT, *fields[1:]] if self._outlet.with_port else fields
            if writer.encoding == "json":
                encoded = self._json()
            elif isinstance(writer, CsvWriter) and keys:
                encoded = _csv(
                    writer, [NULL if key is None else self.rows[key] for key in keys], len(self.rows)
                )
            elif isinstance(writer, ArrowWriter) and keys:
                encoded = self._arrow(writer, keys, batch)
        return self._python_rows(names) if encoded is None else Piece(encoded=encoded)

    def _names(self, keys: Sequence[str]) -> dict[str, Sequence[tuple[str, str]]]:
        outlet = self._outlet
        return {
            port: outlet.names[port] if outlet.names else outlet.shapes.names(port, dict.fromkeys(keys))
            for port in self._ports
        }

    def _python_rows(self, names: dict[str, Sequence[tuple[str, str]]]) -> Piece:
        rows, size = self.rows, len(self.rows)
        fields = list(dict.fromkeys(name for each in names.values() for name, _ in each))
        orders, numbers = self._source.key_orders()
        inputs = [dict.fromkeys(order) for order in orders]
        columns = [to_python(rows["out", name], size) for name in fields]
        own = [0] * size if numbers is None else gathered(numbers, rows.origins).to_list()
        piece, unwritable = Piece(positions=rows.origins.to_list()), []
        for origin, port, order, *values in zip(
            piece.positions, self._port_names(rows).to_list(), own, *columns, strict=True
        ):
            try:
                piece.rows.append(
                    self._outlet.row(port, dict(zip(fields, values, strict=True)), inputs[order])
                )
            except Fault:
                unwritable.append(origin)
        self._work.give_up(Series(unwritable, dtype=INDEX), UNWRITABLE)
        return piece

    def _json(self) -> bytes | None:
        lines = None
        for port in self._ports:
            at = where(self._port_names(self.rows) == port) if len(self._ports) > 1 else None
            own = self._json_lines(port, self.rows if at is None else self.rows.taken(at))
            if own is None:
                return None
            lines = own if at is None else _put(lines, at, own, len(self.rows))
        return _written(pl.DataFrame({"": lines}), quote_style="never")

    def _json_lines(self, port: str, rows: Rows) -> Series | None:
        source, outlet = self._source, self._outlet
        start = "{" + (f'"{PORT_FIELD}":{to_json(port)},' if outlet.with_port else "")
        if not len(rows):
            return Series(dtype=pl.String)
        if isinstance(source, JsonSource) and all(
            rows.is_untouched(n) and self._entry.is_as_it_came(n) for n in source.names
        ):
            added = self._names(())[port]
            if self._names(source.names)[port] == [*zip(source.names, source.names, strict=True), *added]:
                # The line as it came, with the new fields spliced on.
                line = gathered(source.compact_lines, rows.origins)
                if not added and not outlet.with_port:
                    return line
                if not (line == "{}").any():
                    return _json_objects(
                        rows, added, [pl.lit(start), pl.lit(line).str.slice(1).str.head(-1)], ","
                    )
        orders, numbers = ([()], None) if outlet.names else source.key_orders()
        if len(orders) > _MOST_KEY_ORDERS:
            return None
        lines = None
        for number, order in enumerate(orders):
            at = None if numbers is None else where(gathered(numbers, rows.origins) == number)
            if at is None or len(at):
                names = self._names(order)[port]
                own = _json_objects(
                    rows if at is None else rows.taken(at),
                    names,
                    [pl.lit(start if names else start.rstrip(","))],
                    "",
                )
                lines = own if at is None else _put(lines, at, own, len(rows))
        return lines

    def _arrow(self, writer: ArrowWriter, keys: list[Any], batch: Batch) -> Any:
        import pyarrow as pa

        size, columns = len(self.rows), []
        natives = batch.natives(self.rows.origins.to_arrow()) if self._outlet.wants_natives else None
        for field, type, key in zip(writer.shape.fields, writer.schema.types, keys, strict=True):
            if field.native_type:
                columns.append(
                    natives[field.source] if field.source in natives.column_names else pa.nulls(size, type)
                )
                continue
            values = NULL if key is None else self.rows[key]
            if (
                column := pa.nulls(size, type) if values is NULL else self._arrow_column(values, type)
            ) is None:
                return None
            columns.append(column)
        return pa.table(columns, schema=writer.schema)

    def _arrow_column(self, values: Values, type: Any) -> Any:
        from pyarrow import types as is_

        part, kinds = values[0], [part.kind for part in values]
        if is_.is_string(type):
            data = cell_text(values, None)
        elif is_.is_decimal128(type) and kinds == ["number"]:
            fitted = decimals.exactly_at(part, type.scale)
            lost = present(part.data) & ~present(fitted.data)
            self._work.give_up(self.rows.origins.filter(spread(lost, len(self.rows))), UNWRITABLE)
            data = decimals.as_decimals(fitted)
        elif is_.is_timestamp(type) and kinds == ["moment"]:
            data = part.data.cast(clocks.CLOCK)
        elif is_.is_date(type) and kinds == ["date"]:
            data = part.data.cast(pl.Int32).cast(pl.Date)
        elif is_.is_boolean(type) and kinds == ["boolean"]:
            data = part.data
        else:
            return None
        return spread(data, len(self.rows)).to_arrow().cast(type)


def _put(lines: Series | None, positions: Series, own: Series, size: int) -> Series:
    moved = gathered(own, placed(positions, counting(0, len(positions)), size))
    return moved if lines is None else filled(lines, moved)


def _json_objects(rows: Rows, names: Sequence[tuple[str, str]], parts: list[pl.Expr], comma: str) -> Series:
    for name, heading in names:
        parts += [pl.lit(f"{comma}{to_json(heading)}:"), lit(json_text(rows["out", name]))]
        comma = ","
    return spread(compute(pl.concat_str([*parts, pl.lit("}")])), len(rows))


def _written(frame: pl.DataFrame, **style: Any) -> bytes:
    file = io.BytesIO()
    frame.write_csv(file, include_header=False, batch_size=1 << 16, **style)
    return file.getvalue()


def _csv(writer: CsvWriter, columns: Sequence[Values], size: int) -> bytes | None:
    cells = []
    for values in columns:
        if any(part.kind == "other" for part in values):
            return None
        if writer.shape.escape_formulas:
            values = tuple([_escaped_formulas(part) if part.kind == "text" else part for part in values])
        text = cell_text(values, writer.shape.decimal)
        cells.append(spread(only(text, ~true(text == "")), size))  # Polars would write "" in quotes
    if len(cells) > 1:
        return _written(
            pl.DataFrame({str(n): column for n, column in enumerate(cells)}), separator=writer.delimiter
        )
    cell = pl.lit(cells[0]).fill_null("")
    quoted = pl.concat_str(pl.lit('"'), cell.str.replace_all('"', '""', literal=True), pl.lit('"'))
    needs_quotes = cell.str.contains(rf'["\r\n{escaped(writer.delimiter)}]|\A\s*\z')
    return _written(
        compute(pl.when(needs_quotes).then(quoted).otherwise(cell)).to_frame(), quote_style="never"
    )


def _escaped_formulas(text: Vector) -> Vector:
    cell = pl.lit(text.data)
    is_formula = cell.str.contains(rf"\A[{escaped(''.join(FORMULA_STARTS))}]") & ~cell.str.contains(
        rf"\A{SIGNED_NUMBER}\z"
    )
    return Vector("text", compute(pl.when(is_formula).then(pl.concat_str(pl.lit("'"), cell)).otherwise(cell)))


def merged(outlet: Outlet, easy: Piece, origins: Series, hard: Piece, batch: Batch) -> Piece:
    """Both in the order of the input. `origins` are those of the easy records."""
    writer, size = outlet.writer, len(origins)
    order = (
        pl.concat([origins.alias(""), Series(hard.positions, dtype=INDEX)])
        .to_frame()
        .with_row_index()
        .sort("", maintain_order=True)
    )
    if isinstance(writer, ArrowWriter) and easy.encoded is not None:
        import pyarrow as pa

        hard.natives = batch.natives(hard.positions)
        return Piece(
            encoded=pa.concat_tables([easy.encoded, writer.encode(hard)]).take(order["index"].to_arrow())
        )
    rows = easy.rows
    if easy.encoded is not None:
        rows = easy.encoded.splitlines(keepends=True)
        if len(rows) != size:  # a cell holds a line break
            rows = [
                row.encode()
                for row in Series([easy.encoded.decode()])
                .str.extract_all(r'(?:[^"\n]|"[^"]*")*\n')[0]
                .to_list()
            ]
    rows = rows + hard.rows
    return Piece([rows[at] for at in order["index"].to_list()], order[""].to_list())
