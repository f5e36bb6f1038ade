"""A batch's records as the first statement finds them, with the declared fields read as their types."""

from functools import partial
from typing import Any, Literal

from polars import Series

from rulelang.columnar import calls
from rulelang.columnar.batch_state import PlanCache
from rulelang.columnar.kernels import KernelCall
from rulelang.columnar.kernels.conversion import converted
from rulelang.columnar.map_distinct import map_distinct
from rulelang.columnar.python_values import member
from rulelang.columnar.rows import Key, Side
from rulelang.columnar.series import TRUE, any_of, broadcast, is_not_null, where
from rulelang.columnar.sources.base import ColumnSource
from rulelang.columnar.vectors import NULL, Values, choose
from rulelang.ir.statements import Declared
from rulelang.values.convert import reader
from rulelang.values.paths import Path, Record, has_path, put, value_at


class InputColumns:
    """The input's values for each Rows key. Fallback records are marked in the source."""

    def __init__(self, plans: PlanCache, source: ColumnSource, typed: bool) -> None:
        self._settings = plans.settings
        self.source = source
        self._typed = typed
        self._visible = set(plans.program.visible_fields)
        self._all = broadcast(TRUE, source.size)
        self._declared: dict[Path, tuple[Declared, Values]] = {}
        self._values: dict[Key, Values] = {}
        for field in plans.program.declared or ():
            self._declared[field.path] = field, self._read(field)

    def __call__(self, key: Key) -> Values:
        assert not isinstance(key, int)
        if key not in self._values:
            self._values[key] = self._declared[key[1]][1] if key[0] == "declared" else self._field(*key)
        return self._values[key]

    def is_as_it_came(self, name: str) -> bool:
        return not (self._typed and any(path[0] == name for path in self._declared))

    def _checked(self, answer: tuple[Values, Series | None], field: Declared) -> Values:
        if answer[1] is not None and answer[1].any():
            self.source.mark_fallback(where(answer[1] & self._all), field.site.span.place)
        return answer[0]

    def _read(self, field: Declared) -> Values:
        name, *inner = field.path
        values = self.source.out(name) if field.exact and self.source.has_cells else self.source.seen(name)
        for step in inner:
            # A cell that holds its record as JSON is rare, and left to the interpreter.
            self._checked(
                (NULL, any_of(is_not_null(part.data) for part in values if part.kind != "record")), field
            )
            values = self._checked(member(values, step), field)
        native = partial(converted, KernelCall(self._settings), kind=field.type.kind, format=field.format)
        return self._checked(
            calls.call(native, reader(field.type, self._settings, field.format), [values], self._all), field
        )

    def _field(self, side: Side | Literal["input"], name: str) -> Values:
        if side == "input":
            return self.source.seen(name)
        if side == "seen" and name not in self._visible:
            return NULL
        own = self._declared.get((name,))
        if side == "seen":
            values = own[1] if own else self.source.seen(name)
        else:
            values = self.source.out(name)
            if not self._typed:
                return values
            if own and own[0].type.kind == "text":  # text keeps its padding
                values = choose(
                    any_of(is_not_null(part.data) for part in values if part.kind == "text"), values, own[1]
                )
            elif own and own[0].type.kind != "any":
                values = own[1]
        inner = [
            input_columns
            for path, input_columns in self._declared.items()
            if len(path) > 1 and path[0] == name
        ]
        if side == "out":
            inner = [(field, read) for field, read in inner if field.type.kind != "any"]
        if not inner:
            return values

        def with_inner(holder: Any, *read: Any) -> Any:
            record: Record = {name: holder}
            for (field, _), value in zip(inner, read, strict=True):
                if has_path(record, field.path) and value_at(record, field.path) is not None:
                    put(record, field.path, value)
            return record[name]

        return self._checked(
            map_distinct(with_inner, [values, *(read for _, read in inner)], self._all, side == "out"),
            inner[0][0],
        )
