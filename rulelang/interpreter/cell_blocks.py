"""`Interpreter.enter` for a block of CSV rows. It works a column at a time, which is much quicker."""

from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from itertools import repeat
from operator import setitem
from typing import Any

from rulelang.interpreter.frame import EvalContext, Frame
from rulelang.ir.statements import Declared, Program, fields_changed
from rulelang.values import moments, numbers
from rulelang.values.convert import reader
from rulelang.values.errors import EvalError
from rulelang.values.paths import Record
from rulelang.values.text import SPACES
from rulelang.values.types import TEXT

# By name, the cells of each column. An empty one is "".
Columns = Mapping[str, Sequence[str]]


class BlockEntry:
    """Makes frames whose `out` holds only the input's fields that the rules may change."""

    def __init__(self, program: Program, names: Sequence[str]) -> None:
        self._settings = program.settings
        self._visible = program.visible_fields
        self._declared = {field.path[0]: field for field in program.declared or ()}
        changed = fields_changed(program.body)
        self.untouched = frozenset(() if changed is None else set(names) - changed)

    @staticmethod
    def suits(program: Program) -> bool:
        return all(len(field.path) == 1 for field in program.declared or ())

    def frames(self, columns: Columns, size: int, context: EvalContext) -> tuple[list[Frame], set[int]]:
        """A frame for each row, and the positions of those with a declared field that cannot be read."""
        unreadable: set[int] = set()
        seen = {}
        for name in self._visible:
            field, cells = self._declared.get(name), columns.get(name, [""] * size)
            seen[name] = values = self._as_seen(cells, is_exact=bool(field and field.exact))
            if field and field.type != TEXT:
                seen[name] = self._read(field, values, context, unreadable)
        out = {name: _with_none(cells) for name, cells in columns.items() if name not in self.untouched}
        return list(
            map(
                Frame,
                _records(seen, size),
                _records(out, size),
                repeat(context),
                iter(dict, None),
                iter(list, None),
            )
        ), unreadable

    def _as_seen(self, cells: Sequence[str], is_exact: bool) -> Sequence[str | None]:
        # Python's own white space is wider than ours, but much quicker to look for.
        is_padded = list(map(str.strip, cells)) != cells
        stripped = [cell.strip(SPACES) for cell in cells] if is_padded else cells
        values = cells if is_exact else stripped
        if (nulls := frozenset(self._settings.nulls or ())).isdisjoint(stripped):
            return _with_none(values)
        return [
            None if bare in nulls else value or None for bare, value in zip(stripped, values, strict=True)
        ]

    def _read(
        self, field: Declared, cells: Sequence[str | None], context: EvalContext, unreadable: set[int]
    ) -> Sequence[Any]:
        texts, kind = list(filter(None, cells)), None if field.formats else field.type.kind
        values: list[Any] | None = None
        if kind == "number" and self._settings.decimal != ",":
            values = numbers.read_all_plain(texts)
        elif kind == "moment":
            values = moments.read_all_common(texts)
        if values is not None and len(values) == len(cells):
            return values
        known: dict[str | None, Any] = {} if values is None else dict(zip(texts, values, strict=True))
        read, faulty = reader(field.type, self._settings, field.formats, context.now), set()
        for text in set(texts) - known.keys():
            try:
                known[text] = read(text)
            except EvalError:
                faulty.add(text)
        if faulty:
            unreadable.update(at for at, cell in enumerate(cells) if cell in faulty)
        return list(map(known.get, cells))


def _with_none(cells: Sequence[str]) -> Sequence[str | None]:
    return cells if all(cells) else [cell or None for cell in cells]


def _records(columns: Mapping[str, Sequence[Any]], size: int) -> Iterator[Record]:
    records = list(map(dict.copy, repeat(dict.fromkeys(columns), size)))
    for name, values in columns.items():
        deque(map(setitem, records, repeat(name), values), 0)
    return iter(records)
