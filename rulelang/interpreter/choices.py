"""Finding the arms that hold, for routes, cases and spawns alike."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from rulelang.interpreter.expressions import ExprCompiler
from rulelang.interpreter.frame import Evaluate, Frame, RecordFailure, Step
from rulelang.ir import statements as st
from rulelang.ir.expressions import Expr
from rulelang.ir.keys import KeyIndex
from rulelang.values.errors import EvalError
from rulelang.values.json_text import to_text
from rulelang.values.lookup import LookupUndecided
from rulelang.values.paths import Path


class CompiledArm:
    """An arm's values and body, compiled."""

    def __init__(
        self, arm: st.Arm, expressions: ExprCompiler, compile_block: Callable[[st.Block], Step]
    ) -> None:
        self.arm = arm
        self.body = compile_block(arm.body)
        self._writes = [(write.path, expressions.compile(write.value)) for write in arm.writes]

    def values(self, frame: Frame) -> list[tuple[Path, Any]]:
        try:
            return [(path, value(frame)) for path, value in self._writes]
        except EvalError as fault:
            raise RecordFailure(fault, self.arm.site) from None


class ArmSelector:
    """Finds the arms of a choice that match a record.

    Arms are compiled when first tried, as most rows of a large table never are.
    """

    def __init__(
        self, choice: st.Choice, expressions: ExprCompiler, compile_block: Callable[[st.Block], Step]
    ) -> None:
        self.choice = choice
        self._expressions = expressions
        self._compile_block = compile_block
        self._arms = choice.all_arms
        self._taken: list[CompiledArm | None] = [None] * len(self._arms)
        self._conditions: list[Evaluate | None] = [None] * len(choice.arms)
        self._whole_conditions: list[Evaluate | None] = [None] * len(choice.arms)
        self._keys = [expressions.compile(key) for key in choice.keys]
        self._index = KeyIndex(choice, expressions.settings) if choice.keys else None

    def matching(self, frame: Frame) -> Iterator[CompiledArm]:
        """The arms taken, one at a time: a later condition is not tried until the caller asks."""
        arms, every = self.choice.arms, self.choice.every
        candidates = self.candidates(frame) if self._index else None
        conditions = self._whole_conditions if candidates is None else self._conditions
        held: int | None = None
        for position in range(len(arms)) if candidates is None else candidates:
            arm = arms[position]
            if held is not None and arm.rank > held:
                return
            holds = conditions[position]
            if holds is None:
                condition = self.choice.whole_condition(arm) if candidates is None else arm.condition
                holds = conditions[position] = self.compile_condition(arm, condition)
            try:
                if not holds(frame):
                    continue
            except EvalError as fault:
                raise RecordFailure(fault, arm.site) from None
            held = arm.rank
            yield self.take(position, frame)
            if not every:
                return
        if held is None:
            self._note_miss(frame)
            if self.choice.otherwise:
                yield self.take(len(arms), frame)

    def compile_condition(self, arm: st.Arm, condition: Expr) -> Evaluate:
        return self._expressions.compile(condition)

    def take(self, position: int, frame: Frame) -> CompiledArm:
        taken = self._taken[position]
        if taken is None:
            taken = self._taken[position] = CompiledArm(
                self._arms[position], self._expressions, self._compile_block
            )
        if taken.arm.id is not None:
            frame.context.counters.hits[taken.arm.id] += 1
        return taken

    def candidates(self, frame: Frame) -> Iterable[int] | None:
        """The arms whose keys match. None if a key could fail: then only trying each arm shows where."""
        assert self._index is not None
        try:
            values = [key(frame) for key in self._keys]
            numbers = [
                lookup.positions(value) for lookup, value in zip(self._index.lookups, values, strict=True)
            ]
        except (EvalError, LookupUndecided):
            return None
        if table := self.choice.table:
            for key in range(len(table.key_columns)):
                if not numbers[key] and isinstance(values[key], str):
                    frame.context.counters.stray_keys[table.id, key, values[key]] += 1
        return self._index.arms_for(numbers)

    def _note_miss(self, frame: Frame) -> None:
        table = self.choice.table
        if table and table.key_columns:
            try:
                keys = tuple([to_text(key(frame)) for key in self._keys[: len(table.key_columns)]])
            except EvalError:  # no row needed this key
                return
            frame.context.counters.missed_keys[table.id, keys] += 1
