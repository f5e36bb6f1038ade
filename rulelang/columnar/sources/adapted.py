"""A source as the rules take it: with the fields from its folders' names, and under its declared names."""

from collections.abc import Iterable, Sequence

from polars import Series

from rulelang.columnar.python_values import vector_from_python
from rulelang.columnar.series import INDEX, arange
from rulelang.columnar.sources.base import ColumnSource, Unsupported
from rulelang.columnar.vectors import NULL, Values, take
from rulelang.formats.base import BadRecord, Batch
from rulelang.runtime.binding import BoundInput
from rulelang.runtime.places import Places
from rulelang.values.paths import Record


def adapted(source: ColumnSource, bound: BoundInput, batch: Batch) -> ColumnSource:
    respelled = _respelled(source, bound)
    renamed = dict(respelled)
    for field in bound.other_names:
        names = (field.path[0], *field.other_names)
        present = [key for key in source.names if respelled.get(key, key) in names]
        if len(field.path) > 1 or len(present) > 1:
            raise Unsupported(f"{field.site.span.place}: the field may have several names in one batch")
        renamed |= {name: field.path[0] for name in present if name != field.path[0]}
    if bound.constants.keys() & {renamed.get(key, key) for key in source.names}:
        raise Unsupported("a field has the name of a folder's")
    source.spellings = bound.spellings
    if not (renamed or bound.constants):
        return source
    source = AdaptedSource(source, bound, batch, renamed)
    source.headings = bound.bind.headings(respelled)
    source.spellings = bound.spellings or source.headings
    return source


def _respelled(source: ColumnSource, bound: BoundInput) -> dict[str, str]:
    """By key: the name that it stands for in every record of the batch, where that is another."""
    renames = bound.bind.renames
    alone = {
        key: name for each in bound.bind.respelled(source.names) for key, name in renames((each,)).items()
    }
    if len(set(alone.values()).difference(source.names)) < len(alone):
        raise Unsupported("the records spell a field in several ways")
    return alone


class AdaptedSource(ColumnSource):
    """Another source, with some fields renamed and some added."""

    def __init__(self, inner: ColumnSource, bound: BoundInput, batch: Batch, renamed: dict[str, str]) -> None:
        self.fallbacks, self.size = inner.fallbacks, inner.size
        self.has_cells, self.is_json = inner.has_cells, inner.is_json
        self._inner, self._renamed = inner, renamed
        self._inputs = [each for each, _ in batch.parts] or [bound]
        self._own = {new: old for old, new in renamed.items()}
        starts = Series(Places(batch, bound.name).starts, dtype=INDEX)
        self._parts = starts.search_sorted(arange(0, self.size), side="right") - 1
        self._constants = {
            name: take(vector_from_python([each.constants[name] for each in self._inputs])[0], self._parts)
            for name in bound.constants
        }
        self.names = self._named(inner.names)

    def _named(self, names: Iterable[str]) -> tuple[str, ...]:
        return (*(self._renamed.get(name, name) for name in names), *self._constants)

    def out(self, name: str) -> Values:
        if name in self._renamed:
            return NULL
        return self._constants.get(name) or self._inner.out(self._own.get(name, name))

    def seen(self, name: str) -> Values:
        if values := self._constants.get(name):
            return self.unpadded(values)
        return NULL if name in self._renamed else self._inner.seen(self._own.get(name, name))

    def records(self, positions: Series) -> Sequence[Record | BadRecord]:
        parts = self._parts.gather(positions).to_list()
        return [
            self._inputs[at].adapted(each)
            for at, each in zip(parts, self._inner.records(positions), strict=True)
        ]

    def key_orders(self) -> tuple[list[tuple[str, ...]], Series | None]:
        orders, numbers = self._inner.key_orders()
        return list(map(self._named, orders)), numbers

    def nested_records(self) -> Iterable[Record]:
        return (
            {self._renamed.get(name, name): value for name, value in each.items()}
            for each in self._inner.nested_records()
        )
