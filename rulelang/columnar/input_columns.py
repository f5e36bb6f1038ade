"""A batch's records as the first statement finds them, with the declared fields read as their types."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from typing import Any, Literal

from polars import Series

from rulelang.columnar import calls
from rulelang.columnar.batch_state import BatchState, PlanCache
from rulelang.columnar.kernels import KernelCall
from rulelang.columnar.kernels.conversion import converted
from rulelang.columnar.map_distinct import PythonWork, map_distinct
from rulelang.columnar.python_values import member
from rulelang.columnar.rows import Key, Side
from rulelang.columnar.series import TRUE, any_of, broadcast, is_not_null, mask, true, where
from rulelang.columnar.sources.base import ColumnSource
from rulelang.columnar.vectors import NULL, Values, Vector, choose, take
from rulelang.ir.statements import Declared
from rulelang.values.convert import reader
from rulelang.values.nulls import with_nulls
from rulelang.values.paths import Path, Record, own_path, put, value_at


def without_nulls(values: Values, nulls: Sequence[str], in_numbers: bool = False) -> Values:
    """Null in place of these texts. With `in_numbers`, also in place of numbers that are so spelled."""

    def cleaned(part: Vector) -> Vector:
        text = part.data.str.strip_chars() if part.kind == "text" else part.spelling if in_numbers else None
        if text is None or not (is_null := true(text.is_in(nulls))).any():
            return part
        return part.changed(lambda series: mask(series, ~is_null))

    return tuple(map(cleaned, values)) if nulls else values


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
        self._now = plans.now
        self._errors: list[tuple[Declared, Series, Values]] = []
        self._by_python: Counter[str] = Counter()
        for field in plans.program.declared or ():
            self._declared[field.path] = field, self._read(field)

    def __call__(self, key: Key) -> Values:
        assert not isinstance(key, int)
        if key not in self._values:
            self._values[key] = self._declared[key[1]][1] if key[0] == "declared" else self._field(*key)
        return self._values[key]

    def mark_failures(self, state: BatchState) -> None:
        """Mark the records with a declared field that cannot be read. The error names each such field."""
        if not state.start:
            state.by_python.update(self._by_python)
        if self._errors:
            failing = where(any_of(errors for _, errors, _ in self._errors))
            witnesses = [take(choose(errors, values, NULL), failing) for _, errors, values in self._errors]
            state.mark_failed(failing, witnesses, self._errors[0][0].site.span.place)

    def _seen(self, name: str, is_exact: bool = False) -> Values:
        values = self.source.out(name) if is_exact and self.source.has_cells else self.source.seen(name)
        if not (nulls := self._settings.nulls):
            return values
        is_nested = any_of(is_not_null(part.data) for part in values if part.objects)
        values = without_nulls(values, nulls, self.source.is_json)
        if not is_nested.any():
            return values
        nested, unfit = map_distinct(partial(with_nulls, nulls=nulls), [values], is_nested)
        self.source.mark_fallback(
            where(unfit & self._all), f"a value of `{name}` that no column holds exactly"
        )
        return choose(is_nested, nested, values)

    def is_as_it_came(self, name: str) -> bool:
        return not (self._typed and any(path[0] == name for path in self._declared))

    def _checked(self, answer: tuple[Values, Series | None], field: Declared) -> Values:
        if answer[1] is not None and answer[1].any():
            self.source.mark_fallback(where(answer[1] & self._all), field.site.span.place)
        return answer[0]

    def _read(self, field: Declared) -> Values:
        name, *inner = field.path
        values = self._seen(name, field.exact)
        for step in inner:
            # A cell that holds its record as JSON is rare, and left to the interpreter.
            self._checked(
                (NULL, any_of(is_not_null(part.data) for part in values if part.kind != "record")), field
            )
            values = self._checked(member(values, step), field)
        call, work = KernelCall(self._settings), PythonWork()
        native = partial(converted, call, kind=field.type.kind, formats=field.formats, now=self._now)
        exact = reader(field.type, self._settings, field.formats, self._now)
        read = self._checked(calls.call(native, exact, [values], self._all, work=work), field)
        if work.count:
            self._by_python[f"`{'.'.join(field.path)}` at {field.site.span.place}"] += work.count
        if work.errors.any():
            self._errors.append((field, work.errors, values))
        return read

    def _field(self, side: Side | Literal["input"], name: str) -> Values:
        if side == "input":
            return self._seen(name)
        if side == "seen" and name not in self._visible:
            return NULL
        own = self._declared.get((name,))
        if side == "seen":
            values = own[1] if own else self._seen(name)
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
            (field, read)
            for path, (field, read) in self._declared.items()
            if len(path) > 1 and path[0] == name and (side == "seen" or field.type.kind != "any")
        ]
        if not inner:
            return values

        def with_inner(holder: Any, *read: Any) -> Any:
            record: Record = {name: holder}
            for (field, _), value in zip(inner, read, strict=True):
                if value_at(record, path := own_path(record, field.path)) is not None:
                    put(record, path, value)
            return record[name]

        return self._checked(
            map_distinct(with_inner, [values, *(read for _, read in inner)], self._all, side == "out"),
            inner[0][0],
        )
