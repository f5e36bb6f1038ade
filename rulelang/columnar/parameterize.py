"""Parameterized arms: those that differ only in their literals are evaluated once, with literal columns."""

from collections.abc import Hashable, Iterator, Sequence

import polars as pl
from polars import Series

from rulelang.columnar.python_values import vector_from_python
from rulelang.columnar.series import FALSE, INDEX, gathered
from rulelang.columnar.vectors import Values, take
from rulelang.ir import expressions as ex
from rulelang.values.patterns import Pattern

_MAX_PARAMETERIZED_OPTIONS = 8


def _shape(expr: ex.Expr, shape: list[Hashable], literals: list[ex.Const], slots: dict[int, int]) -> None:
    """Add to `shape` all that decides what the expression means, but for its `literals`.

    `slots` numbers the locals that it binds itself, as each arm has its own slots for those.
    """
    if isinstance(expr, ex.Const):
        shape.append(expr.value if type(expr.value) is Pattern else None)
        literals.append(expr)
    elif isinstance(expr, ex.Local):
        shape.append((ex.Local, slots.get(expr.slot, expr.slot)))
    elif isinstance(expr, ex.Loop) or (
        isinstance(expr, ex.OneOf) and len(expr.constants) > _MAX_PARAMETERIZED_OPTIONS
    ):
        shape.append(id(expr))
    else:
        children = ex.children(expr)
        bound = [slots.setdefault(slot, -1 - len(slots)) for slot in ex.bound_slots(expr)]
        shape.append((type(expr), len(children), ex.attributes(expr), *bound))
        if isinstance(expr, ex.Call) and expr.function.name == "shift" and isinstance(children[-1], ex.Const):
            shape.append(children[-1].value)
        for child in children:
            _shape(child, shape, literals, slots)


class ArmGroup:
    """Arms of one shape. `first` is the position of the one whose expressions stand for all."""

    def __init__(self, first: int, literals: list[list[ex.Const]]) -> None:
        self.first = first
        self._columns: dict[int, Values] = {}
        self._unfit = FALSE
        for column in zip(*literals, strict=True):
            values = [literal.value for literal in column]
            if any(value is not values[0] and not _same(value, values[0]) for value in values):
                self._columns[id(column[0])], unfit = vector_from_python(values)
                self._unfit = self._unfit if unfit is None else self._unfit | unfit

    def parameters(self, members: Series) -> tuple[dict[int, Values], Series | None]:
        """The literals for records that each took the arm of that number in the group, and the unfit ones."""
        parameters = {key: take(values, members) for key, values in self._columns.items()}
        return parameters, gathered(self._unfit, members) if self._unfit.any() else None


def _same(first: object, second: object) -> bool:
    extras = [
        (getattr(value, "settings", None), getattr(value, "spelling", None)) for value in (first, second)
    ]
    return type(first) is type(second) and str(first) == str(second) and extras[0] == extras[1]


class ArmGroups:
    """The arms of one statement, grouped by shape.

    `arms` has, for each arm, what must be the same for all of a group, and its expressions.
    """

    def __init__(self, arms: Sequence[tuple[Hashable, Sequence[ex.Expr]]]) -> None:
        # By shape: the group's number, the position of its first arm, and the literals of each arm.
        groups: dict[Hashable, tuple[int, int, list[list[ex.Const]]]] = {}
        group_of, member_of = [], []
        for position, (key, expressions) in enumerate(arms):
            shape: list[Hashable] = [key]
            literals: list[ex.Const] = []
            for expr in expressions:
                _shape(expr, shape, literals, {})
            if len(literals) > 1 and len(set(map(id, literals))) < len(literals):
                shape.append(position)  # one node in two places could not be given two columns
            group, _, members = groups.setdefault(tuple(shape), (len(groups), position, []))
            group_of.append(group)
            member_of.append(len(members))
            members.append(literals)
        self.groups = [ArmGroup(first, members) for _, first, members in groups.values()]
        self._group_of, self._member_of = Series(group_of, dtype=INDEX), Series(member_of, dtype=INDEX)

    def split(self, pairs: pl.DataFrame, which: Series) -> Iterator[tuple[ArmGroup, pl.DataFrame, Series]]:
        """The pairs of each group that has any, with their numbers in it. `which` has each arm's entry."""
        if len(self.groups) == 1:
            yield from [(self.groups[0], pairs, gathered(which, pairs["arm"]))] if len(pairs) else []
            return
        grouped = pairs.with_columns(group=gathered(self._group_of, gathered(which, pairs["arm"])))
        for (group,), own in grouped.partition_by("group", as_dict=True, include_key=False).items():
            yield self.groups[group], own, gathered(self._member_of, gathered(which, own["arm"]))
