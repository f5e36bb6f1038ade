"""A record's symbolic fields at one point of its path."""

from collections.abc import Iterable, Sequence
from functools import reduce

from rulelang.analysis.prove.model.built import WithoutField, written
from rulelang.analysis.prove.model.terms import Term
from rulelang.analysis.prove.model.values import Value, either
from rulelang.values.paths import Path


class Fields:
    """The symbolic value of each top-level field."""

    def __init__(self, by_name: dict[str, Value], null: Value) -> None:
        self.by_name = by_name
        self._null = null

    def read(self, path: Path) -> Value:
        return reduce(Value.member, path[1:], self.by_name.get(path[0], self._null))

    def write(self, path: Path, value: Value) -> None:
        self.by_name[path[0]] = written(self.read(path[:1]), path[1:], value)

    def remove(self, path: Path) -> None:
        self.by_name[path[0]] = WithoutField(self.read(path[:1]), path[1:]) if path[1:] else self._null

    def copy(self, writes: Iterable[tuple[Path, Value]] = ()) -> "Fields":
        changed = Fields(dict(self.by_name), self._null)
        for path, value in writes:
            changed.write(path, value)
        return changed

    def merged(self, options: Sequence[tuple[Term, "Fields"]], may_stay: bool = True) -> "Fields":
        """The fields of the option whose term holds, or else these.

        If no record goes on with these, the last option stands in, so that a field keeps the checker's type.
        """
        last = self
        if options and not may_stay:
            *options, (_, last) = options
        names = dict.fromkeys([*last.by_name, *[name for _, fields in options for name in fields.by_name]])
        by_name = {
            name: either([(when, fields.read((name,))) for when, fields in options], last.read((name,)))
            for name in names
        }
        return Fields(by_name, self._null)
