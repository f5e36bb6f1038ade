"""What is done with the results of a run in memory, for each kind of table: joining them, and floats."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from decimal import Decimal
from functools import reduce
from typing import Any

from rulelang.values.paths import Record

# The input records of some results: how many came before their batch, and each one's position in that.
Origins = list[tuple[int, Any]]

PORT = "_port"


def positions(origins: Origins) -> Any:
    """In the whole input, as an Arrow column."""
    import pyarrow as pa
    import pyarrow.compute as pc

    return pa.chunked_array(
        [pc.add(pa.array(own, pa.int64()), before) for before, own in origins], pa.int64()
    )


def _own_port(names: Collection[Any]) -> str:
    """The name for a record's own `_port`, which must not be lost under ours."""
    name = "_" + PORT
    while name in names:
        name = "_" + name
    return name


def _floats(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _floats(inner) for name, inner in value.items()}
    if isinstance(value, list):
        return list(map(_floats, value))
    return float(value) if isinstance(value, Decimal) else value


def _retyped(type: Any, leaf: Any) -> Any:
    """An Arrow type with `leaf` for each decimal in it."""
    import pyarrow as pa

    if pa.types.is_struct(type):
        return pa.struct([each.with_type(_retyped(each.type, leaf)) for each in type])
    if pa.types.is_list(type) or pa.types.is_large_list(type):
        return (pa.list_ if pa.types.is_list(type) else pa.large_list)(_retyped(type.value_type, leaf))
    return leaf if pa.types.is_decimal(type) else type


def _arrow_floats(column: Any) -> Any:
    """By way of text, as Arrow's own cast can miss the nearest float."""
    import pyarrow as pa

    wanted = _retyped(column.type, pa.float64())
    return column if wanted == column.type else column.cast(_retyped(column.type, pa.string())).cast(wanted)


class ResultKind(ABC):
    """The operations on results of one kind. None changes its argument."""

    @abstractmethod
    def with_floats(self, table: Any, names: Collection[str]) -> Any:
        """With floats for the decimals in these columns."""

    @abstractmethod
    def joined(self, tables: Mapping[str, Any], origins: Origins) -> Any:
        """The tables of some ports as one, in the order of the input. `origins` are those of all, in turn."""

    @abstractmethod
    def records(self, table: Any) -> list[Record]: ...


class Lists(ResultKind):
    """Lists of dicts. They have no columns, so all their decimals become floats."""

    def with_floats(self, table: Any, names: Collection[str]) -> Any:
        return _floats(table)

    def joined(self, tables: Mapping[str, Any], origins: Origins) -> Any:
        records = [
            {
                PORT: port,
                **{_own_port(record) if name == PORT else name: value for name, value in record.items()},
            }
            for port, table in tables.items()
            for record in table
        ]
        places = [before + at for before, own in origins for at in own]
        return [records[at] for at in sorted(range(len(records)), key=places.__getitem__)]

    def records(self, table: Any) -> list[Record]:
        return list(table)


def _order(origins: Origins) -> Any:
    import pyarrow.compute as pc

    return pc.sort_indices(positions(origins))  # it is stable


def _port_column(sizes: Mapping[str, int]) -> Any:
    import pyarrow as pa

    return pa.chunked_array([pa.repeat(port, size) for port, size in sizes.items()], pa.string())


def _by_column(tables: Mapping[str, Mapping[str, Any]]) -> dict[str, dict[str, Any]]:
    """From the columns of each port, the ports of each column."""
    found: dict[str, dict[str, Any]] = {}
    for port, columns in tables.items():
        for name, column in columns.items():
            found.setdefault(name, {})[port] = column
    return {_own_port(found) if name == PORT else name: parts for name, parts in found.items()}


class ArrowTables(ResultKind):
    """Arrow tables and record batches."""

    def with_floats(self, table: Any, names: Collection[str]) -> Any:
        for name in names:
            table = table.set_column(table.column_names.index(name), name, _arrow_floats(table[name]))
        return table

    def joined(self, tables: Mapping[str, Any], origins: Origins) -> Any:
        import pyarrow as pa

        from rulelang.formats.arrow.types import without_views

        sizes = {port: len(each) for port, each in tables.items()}
        plain = {
            port: {name: each[name].cast(without_views(each[name].type)) for name in each.column_names}
            for port, each in tables.items()
        }
        columns = {PORT: _port_column(sizes)} | {
            name: _stacked([parts.get(port, pa.nulls(size)) for port, size in sizes.items()])
            for name, parts in _by_column(plain).items()
        }
        return pa.table(columns).take(_order(origins))

    def records(self, table: Any) -> list[Record]:
        return list(table.to_pylist())


def _stacked(columns: Sequence[Any]) -> Any:
    """Arrow columns end to end. Where no one type holds them all they are text, as within a port."""
    import pyarrow as pa

    from rulelang.values.json_text import to_text

    try:
        return pa.concat_tables([pa.table({"": each}) for each in columns], promote_options="permissive")[""]
    except pa.ArrowException:
        values = (value for each in columns for value in each.to_pylist())
        return pa.array([None if value is None else to_text(value) for value in values], pa.string())


class PolarsFrames(ResultKind):
    """Polars frames."""

    def with_floats(self, table: Any, names: Collection[str]) -> Any:
        made = {
            name: _arrow_floats(table[name].to_arrow())
            for name in names
            if "Decimal" in str(table[name].dtype)
        }
        return type(table)({column.name: made.get(column.name, column) for column in table})

    def joined(self, tables: Mapping[str, Any], origins: Origins) -> Any:
        frame, sizes = type(next(iter(tables.values()))), {port: len(each) for port, each in tables.items()}
        columns: dict[str, Any] = {PORT: _port_column(sizes)}
        for name, parts in _by_column({port: each.to_dict() for port, each in tables.items()}).items():
            first = next(iter(parts.values()))
            pieces = [parts[port] if port in parts else first.clear(size) for port, size in sizes.items()]
            if all(each.dtype == first.dtype for each in pieces):  # even one that Arrow has no name for
                columns[name] = reduce(type(first).append, pieces, first.clear())
            else:
                columns[name] = _stacked([each.to_arrow() for each in pieces])
        return frame(columns)[frame({"order": _order(origins)})["order"]]

    def records(self, table: Any) -> list[Record]:
        return list(table.to_dicts())


class PandasFrames(ResultKind):
    """pandas frames."""

    def with_floats(self, table: Any, names: Collection[str]) -> Any:
        table = table.copy(deep=False)
        for label in [each for each in table.columns if str(each) in names and table[each].dtype == object]:
            kinds = set(map(type, table[label].dropna()))
            if kinds <= {Decimal}:
                table[label] = table[label].astype(float)
            elif kinds & {Decimal, dict, list}:
                table[label] = table[label].map(_floats)
        return table

    def joined(self, tables: Mapping[str, Any], origins: Origins) -> Any:
        import pandas as pd

        own = _own_port({name for table in tables.values() for name in table.columns})
        every = set.intersection(*[set(table.columns) for table in tables.values()])
        # pandas would turn whole numbers into floats to make room for the nulls of other ports.
        frames = [
            table.astype(
                {
                    n: table[n].convert_dtypes().dtype
                    for n in table
                    if n not in every and table[n].dtype.kind in "iub"
                }
            ).rename(columns={PORT: own})
            for table in tables.values()
        ]
        for port, frame in zip(tables, frames, strict=True):
            frame.insert(0, PORT, port)
        labels = list(dict.fromkeys(label for frame in frames for label in frame.columns))
        whole = pd.concat([frame for frame in frames if len(frame)] or frames)
        return whole.reindex(columns=labels).take(_order(origins).to_numpy())

    def records(self, table: Any) -> list[Record]:
        return list(table.astype(object).where(table.notna(), None).to_dict("records"))
