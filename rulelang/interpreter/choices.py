"""Finding the arms that hold, for routes, cases and spawns alike."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from typing import Any

from rulelang.interpreter.expressions import ExprCompiler
from rulelang.interpreter.frame import Evaluate, Frame, RecordFailure, Step
from rulelang.ir import statements as st
from rulelang.ir.expressions import Expr, Field, walk
from rulelang.ir.keys import KeyIndex, in_order
from rulelang.ir.row_index import RowIndex, row_index
from rulelang.ir.row_tests import Guard
from rulelang.ir.tables import LARGE
from rulelang.values.compare import equal
from rulelang.values.convert import from_python
from rulelang.values.errors import EvalError
from rulelang.values.json_text import to_text
from rulelang.values.lookup import LookupUndecided
from rulelang.values.paths import Path
from rulelang.wording import joined

_SHOWN_ROWS = 10


def _items(items: list[Any] | None) -> list[Any]:
    return [from_python(item) for item in items or ()]


def shown_subjects(choice: st.Choice) -> dict[str, Expr]:
    """By name, the values that the error shows for a record with no row in a table."""
    table = choice.table
    assert table is not None
    tests = [part for test in table.tests for each in test.templates[:20] if each for part in walk(each)]
    fields = {part.name: part for part in tests if isinstance(part, Field)}
    return dict(zip(table.key_columns, choice.keys, strict=False)) | fields


class CompiledArm:
    """An arm's values and body, compiled."""

    def __init__(
        self, arm: st.Arm, expressions: ExprCompiler, compile_block: Callable[[st.Block], Step]
    ) -> None:
        self.arm = arm
        self.body = compile_block(arm.body)
        self.writes = [(write.path, expressions.compile(write.value)) for write in arm.writes]

    def write(self, frame: Frame) -> None:
        for path, value in self.values(frame):
            frame.write(path, value)

    def values(self, frame: Frame) -> list[tuple[Path, Any]]:
        try:
            return [(path, value(frame)) for path, value in self.writes]
        except EvalError as fault:
            raise RecordFailure(fault, self.arm.site) from None


class ArmSelector:
    """Finds the arms of a choice that match a record.

    Arms with keys are compiled when first tried, as most rows of a large table never are.
    """

    skips_rows = True  # by an index on their tests; a tracer wants to see each one tried

    def __init__(
        self, choice: st.Choice, expressions: ExprCompiler, compile_block: Callable[[st.Block], Step]
    ) -> None:
        self.choice = choice
        self._expressions = expressions
        self._compile_block = compile_block
        self._taken: dict[int, CompiledArm] = {}
        self._conditions: dict[int, tuple[st.Arm, Evaluate]] = {}
        self._whole_conditions: dict[int, tuple[st.Arm, Evaluate]] = {}
        self._keys = [expressions.compile(key) for key in choice.keys]
        self._every_position = range(len(choice.arms))
        self._is_indexed = bool(choice.keys or (choice.table and self.skips_rows))
        self._listed = choice.table.listed if choice.table else ()
        self._ranks_by_items = choice.table is not None and choice.table.ranks_by_items

    @cached_property
    def _index(self) -> KeyIndex:
        return KeyIndex(self.choice, self._expressions.settings)

    @cached_property
    def _row_index(self) -> tuple[RowIndex, list[tuple[Guard, Evaluate]]] | None:
        index = row_index(self.choice, lambda: self._index.groups) if self.skips_rows else None
        if index is None:
            return None
        return index, [(guard, self._expressions.compile(guard.subject)) for guard in index.guards]

    def matching(self, frame: Frame) -> Iterator[CompiledArm]:
        """The arms taken, one at a time: a later condition is not tried until the caller asks."""
        candidates = self.candidates(frame) if self._is_indexed else None
        conditions = self._whole_conditions if candidates is None else self._conditions
        positions, ranks = self._every_position if candidates is None else candidates, None
        if self._ranks_by_items:
            ranks = self._ranks(frame, positions)
            positions = sorted(ranks, key=ranks.__getitem__)
        held: Any = None
        matched: list[int] = []  # under `match: one`, none is taken until all are known
        for position in positions:
            arm, holds = conditions.get(position) or self._condition_at(position, candidates is None)
            rank = ranks[position] if ranks else arm.rank
            if held is not None and rank > held:
                return
            try:
                if not holds(frame):
                    continue
            except EvalError as fault:
                raise RecordFailure(fault, arm.site) from None
            held = rank
            if self.choice.is_unique:
                matched.append(position)
                continue
            yield self.take(position, frame)
            if not self.choice.every:
                return
        if len(matched) > 1:
            raise self._several(frame, matched)
        if matched:
            yield self.take(matched[0], frame)
        elif held is None:
            self._note_miss(frame)
            if self.choice.otherwise:
                yield self.take(len(self.choice.arms), frame)

    def _ranks(self, frame: Frame, positions: Iterable[int]) -> dict[int, tuple[int, ...]]:
        """For each row, the place of its cell in each of the record's lists, and then its own rank."""
        table, settings = self.choice.table, self._expressions.settings
        assert table is not None
        lists = [(table.keys[key].values, _items(self._keys[key](frame))) for key in table.listed]

        def place(cell: Any, items: list[Any]) -> int:
            found = (at for at, item in enumerate(items) if cell is not None and equal(cell, item, settings))
            return next(found, len(items))

        return {
            at: (*[place(cells[at], items) for cells, items in lists], table.ranks[at] if table.ranks else 0)
            for at in positions
        }

    def first(self, step_of: Callable[[CompiledArm], Step], unmatched: Step) -> Step:
        """For a choice that takes one arm: a step that runs that arm's. It is much quicker without keys."""

        def first_matching(frame: Frame) -> Iterator[Frame] | None:
            taken = list(self.matching(frame))
            return step_of(taken[0])(frame) if taken else unmatched(frame)

        if self._is_indexed or not self.skips_rows:
            return first_matching
        otherwise = self.choice.otherwise
        arms = [
            (self._expressions.compile(arm.condition), arm, step_of(self.compiled(arm)))
            for arm in self.choice.arms
        ]
        last = step_of(self.compiled(otherwise)) if otherwise else unmatched

        def first_in_turn(frame: Frame) -> Iterator[Frame] | None:
            taken = otherwise
            try:
                for holds, arm, step in arms:  # noqa: B007
                    if holds(frame):
                        taken = arm
                        break
                else:
                    step = last
            except EvalError as fault:
                raise RecordFailure(fault, arm.site) from None
            if taken is not None:
                frame.context.counters.hit(taken.id)
            return step(frame)

        return first_in_turn

    def compiled(self, arm: st.Arm) -> CompiledArm:
        return CompiledArm(arm, self._expressions, self._compile_block)

    def _condition_at(self, position: int, with_keys: bool) -> tuple[st.Arm, Evaluate]:
        arm, known = self.choice.arms[position], self._whole_conditions if with_keys else self._conditions
        if len(known) > LARGE:
            known.clear()
        found = known[position] = (
            arm,
            self.compile_condition(arm, self.choice.whole_condition(arm) if with_keys else arm.condition),
        )
        return found

    def compile_condition(self, arm: st.Arm, condition: Expr) -> Evaluate:
        return self._expressions.compile(condition)

    def take(self, position: int, frame: Frame) -> CompiledArm:
        if (taken := self._taken.get(position)) is None:
            if len(self._taken) > LARGE:
                self._taken = {}
            taken = self._taken[position] = self.compiled(self.choice.arm_at(position))
        frame.context.counters.hit(taken.arm.id)
        return taken

    def candidates(self, frame: Frame) -> Iterable[int] | None:
        """The arms that can match. None if a key could fail: then only trying each arm shows where."""
        index = self._index
        try:
            values = [key(frame) for key in self._keys]
            numbers = [
                list({number for item in _items(value) for number in lookup.positions(item)})
                if key in self._listed
                else lookup.positions(value)
                for key, (lookup, value) in enumerate(zip(index.lookups, values, strict=True))
            ]
        except (EvalError, LookupUndecided):
            return None
        if table := self.choice.table:
            for key in range(len(table.key_columns)):
                if not numbers[key] and isinstance(values[key], str):
                    frame.context.counters.stray_keys[table.id, key, values[key]] += 1
        groups = index.groups_for(numbers)
        if groups and self._row_index:
            rows, guards = self._row_index
            try:
                read = [guard.read(subject(frame), self._expressions.settings) for guard, subject in guards]
                return in_order(rows.rows(groups, read[0]))
            except EvalError:
                pass
        return in_order([index.groups[group] for group in groups])

    def unmatched(self, frame: Frame) -> EvalError:
        """The error for a record that no row of the table holds for."""
        assert self.choice.table is not None
        return self._fault(frame, f"has no row in {self.choice.table.name}", "add a row for it, or an `else`")

    def _several(self, frame: Frame, positions: list[int]) -> EvalError:
        table = self.choice.table
        assert table is not None
        rows = [str(table.lines[at]) for at in positions[:_SHOWN_ROWS]]
        rows += [f"{len(positions) - _SHOWN_ROWS:,} more"] * (len(positions) > _SHOWN_ROWS)
        problem = f"matches rows {joined(rows, 'and')} of {table.name}"
        return self._fault(frame, problem, "under `match: one`, only one may: narrow or remove the others")

    def _fault(self, frame: Frame, problem: str, hint: str) -> EvalError:
        """An error that shows the values which the table tests."""
        values = {}
        for name, expr in shown_subjects(self.choice).items():
            with suppress(EvalError):
                values[name] = self._expressions.compile(expr)(frame)
        if len(values) == 1:
            ((name, value),) = values.items()
            return EvalError(problem, value, hint, f"`{name}`")
        return EvalError(problem, values, hint) if values else EvalError(f"the record {problem}", hint=hint)

    def _note_miss(self, frame: Frame) -> None:
        table = self.choice.table
        if table and table.key_columns and table.step is None:
            try:
                keys = tuple([to_text(key(frame)) for key in self._keys[: len(table.key_columns)]])
            except EvalError:  # no row needed this key
                return
            frame.context.counters.missed_keys[table.id, keys] += 1
