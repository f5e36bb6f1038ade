"""The input of an encoder."""

from collections.abc import Mapping, Sequence
from functools import cached_property

from polars import Series

from rulelang.columnar.batch_state import BatchState
from rulelang.columnar.input_columns import InputColumns
from rulelang.columnar.rows import PORT, Rows, in_order
from rulelang.columnar.vectors import NULL, Values
from rulelang.interpreter.binder import BoundRecord
from rulelang.runtime.result_builder import input_for
from rulelang.runtime.schemas import PORT_FIELD
from rulelang.runtime.sinks import PortSink
from rulelang.values.paths import Record


class Delivered:
    """The vectorized records of one sink, in order."""

    def __init__(
        self,
        state: BatchState,
        input_columns: InputColumns,
        sink: PortSink,
        deliveries: Mapping[str, list[Rows]],
    ) -> None:
        self.input_columns = input_columns
        self.source = input_columns.source
        self.sink = sink
        self.ports = [port for port in sink.ports if port in deliveries]
        self._state = state
        self.rows = in_order({port: deliveries[port] for port in self.ports}, state.left_out)

    def names(self, port: str, inputs: Sequence[str]) -> Sequence[tuple[str, str]]:
        """The name and the heading of each field of a port, for a record that came with these."""
        return self.sink.names[port] if self.sink.names else self.sink.schemas.names(port, self.input(inputs))

    def input(self, names: Sequence[str]) -> Record:
        """A stand-in for an input record with these fields."""
        return input_for(self.sink, BoundRecord(dict.fromkeys(names), self.source.headings))

    @cached_property
    def all_names(self) -> dict[str, str]:
        """By heading, the name of each field that any of the records has."""
        return {heading: name for port in self.ports for name, heading in self.names(port, self.source.names)}

    @property
    def has_port_clash(self) -> bool:
        return self.sink.with_port and PORT_FIELD in self.all_names

    def column(self, heading: str) -> Values:
        if self.sink.with_port and heading == PORT_FIELD:
            return self.rows[PORT]
        name = self.all_names.get(heading)
        return NULL if name is None else self.rows["out", name]

    def are_as_they_came(self, rows: Rows) -> bool:
        """Whether no field of the input was written, removed or read into another type."""
        return all(
            rows.is_untouched(name) and self.input_columns.is_as_it_came(name) for name in self.source.names
        )

    def cannot_write(self, origins: Series) -> None:
        self._state.mark_fallback(origins, "values that the output cannot hold")
