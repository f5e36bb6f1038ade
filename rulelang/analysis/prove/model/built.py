"""Symbolic booleans, lists and records that the rules build or change."""

from collections.abc import Sequence
from typing import Any

from rulelang.analysis.prove.model.terms import Term, implies, ite, not_, total
from rulelang.analysis.prove.model.unknowns import KINDS, Unknown
from rulelang.analysis.prove.model.values import Entries, Known, Valuation, Value
from rulelang.values.paths import Path, put, remove
from rulelang.values.settings import Settings
from rulelang.values.types import ANY, BOOLEAN, LIST, RECORD


class Truth(Unknown):
    """A boolean that is true where a term is."""

    def __init__(self, holds: Term, settings: Settings) -> None:
        super().__init__(BOOLEAN, settings, null=False, term=holds)
        self.conditions = [holds]

    def real(self, valuation: Valuation) -> Any:
        return valuation.holds(self.conditions[0])


class Items(Unknown):
    """A list of those values whose term holds."""

    def __init__(self, items: Sequence[tuple[Term, Value]], settings: Settings) -> None:
        super().__init__(LIST, settings, [item for _, item in items], null=False)
        self.conditions = [there for there, _ in items]
        self._items = items

    def real(self, valuation: Valuation) -> Any:
        return [valuation.value(item) for there, item in self._items if valuation.holds(there)]

    def _entries(self) -> Entries:
        return Entries(self._items)

    def _size(self) -> Term:
        return total(ite(there, 1, 0) for there, _ in self._items)


class ListOrNull(Unknown):
    """A value where it is a list, and null elsewhere."""

    def __init__(self, value: Value) -> None:
        super().__init__(LIST, value.settings, [value], lambda items: items, "as", not_(value.kinds["list"]))

    def _entries(self) -> Entries:
        return self.operands[0].entries()

    def _size(self) -> Term:
        return ite(self.null, 0, self.operands[0].size())


class WithField(Unknown):
    """A record with one field written."""

    def __init__(self, base: Value, name: str, value: Value) -> None:
        def compute(holder: Any, new: Any) -> Any:
            put(record := {"": holder}, ("", name), new)
            return record[""]

        super().__init__(RECORD, base.settings, [base, value], compute, null=False)
        self._name = name

    def _member(self, name: str) -> Value:
        base, value = self.operands
        return value if name == self._name else base.member(name)


class WithoutField(Unknown):
    """A value without the field at a path inside it, if it had one."""

    def __init__(self, base: Value, path: Path) -> None:
        def compute(holder: Any) -> Any:
            remove(record := {"": holder}, ("", *path))
            return record[""]

        super().__init__(ANY, base.settings, [base], compute)
        self._path = path
        for kind in ("null", *KINDS):  # text that holds a record as JSON may become one
            self.note(
                implies(base.kinds[kind], self.is_a(kind, "record") if kind == "text" else self.kinds[kind])
            )

    def _member(self, name: str) -> Value:
        member, (first, *rest) = self.operands[0].member(name), self._path
        if name != first:
            return member
        return WithoutField(member, tuple(rest)) if rest else Known(None, self.settings)


def written(holder: Value, path: Path, value: Value) -> Value:
    return WithField(holder, path[0], written(holder.member(path[0]), path[1:], value)) if path else value
