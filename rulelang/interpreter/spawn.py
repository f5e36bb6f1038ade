"""`spawn`."""

from collections.abc import Iterator
from typing import Any

from rulelang import limits
from rulelang.interpreter.choices import ArmSelector
from rulelang.interpreter.expressions import ExprCompiler
from rulelang.interpreter.frame import Frame, RecordFailure
from rulelang.ir import statements as st
from rulelang.values.balance import balanced, in_proportion
from rulelang.values.convert import as_number, from_python
from rulelang.values.errors import EvalError
from rulelang.values.field_patterns import matching_fields
from rulelang.values.paths import Path, named

# A local that no program has: how many records the input record has spawned so far.
_SPAWNED = -1

Values = list[tuple[Path, Any]]


class Spawner:
    """A compiled `spawn`, which gives the records for one parent."""

    def __init__(self, spawn: st.Spawn, selector: ArmSelector, expressions: ExprCompiler) -> None:
        self._spawn = spawn
        self._selector = selector
        self._settings = expressions.settings
        self._sources = [(source, expressions.compile(source.value)) for source in spawn.sources]
        self._rule = spawn.site.rule

    def __call__(self, parent: Frame) -> Iterator[Frame]:
        try:
            yield from self._records(parent)
        except EvalError as fault:
            raise RecordFailure(fault, self._spawn.site) from None

    def _records(self, parent: Frame) -> Iterator[Frame]:
        spawn, slots = self._spawn, parent.locals
        if spawn.step and spawn.step.is_first:
            slots[spawn.step.slot] = False
        if spawn.keep_parent:
            yield parent.copy(is_extra=True)
        matching = matching_fields(spawn.pattern, parent.out, parent.spellings) if spawn.pattern else []
        template = parent
        if spawn.remove_sources:
            template = parent.copy()
            for path in [source.path for source in spawn.sources if source.path] + [
                (name,) for name in matching
            ]:
                template.remove(path)
        source_count = spawned = 0
        for name, slots[spawn.type_slot], value in self._iterations(parent, matching):
            slots[spawn.source_slot], slots[spawn.value_slot] = name, value
            source_count, before = source_count + 1, spawned
            is_empty = value is None and not (spawn.each or spawn.carries)
            for values in self._values(parent, name, value):
                spawned += 1
                is_empty &= values[0][1] is None
                yield self._child(template, values)
            if is_empty and spawned > before:
                parent.context.counters.empty[self._rule] += 1
            if spawned == before:
                self._unmatched(
                    parent, EvalError("spawned nothing: no arm holds", value, subject=named((name,)))
                )
                if spawn.unmatched == "error for an amount" and self._is_amount(value):
                    raise self._unshared(parent, name, value)
        if not source_count:
            subject = named((spawn.sources[0].name,)) if spawn.each else None
            self._unmatched(
                parent, EvalError("the list is empty" if spawn.each else "no field matches", subject=subject)
            )
        if not spawned and spawn.unmatched == "keep" and not spawn.keep_parent:
            yield parent

    def _iterations(self, parent: Frame, matching: list[str]) -> Iterator[tuple[str, str, Any]]:
        """The name, the type id and the value of each source."""
        for source, evaluate in self._sources:
            value = evaluate(parent)
            for item in (value or ()) if self._spawn.each else (value,):
                yield source.name, source.type_id, item
        for name in matching:
            yield str(name), str(name), from_python(parent.as_seen(name, self._settings.nulls))

    def _values(self, parent: Frame, name: str, value: Any) -> Iterator[Values]:
        try:
            if self._spawn.balance is None and not self._spawn.weighted:
                for taken in self._selector.matching(parent):
                    yield taken.values(parent)
            else:
                yield from self._shared(
                    [(taken.arm, taken.values(parent)) for taken in self._selector.matching(parent)],
                    name,
                    value,
                )
        except RecordFailure as failure:
            # `value` says little: name the field that it stands for.
            if failure.fault.value is value and value is not None and not self._spawn.each:
                failure.fault.subject = named((name,))
            raise

    def _shared(self, records: list[tuple[st.Arm, Values]], name: str, value: Any) -> list[Values]:
        """The records, with their shares worked out together."""
        if not records:
            return []
        spawn, shares = self._spawn, [values[0][1] for _, values in records]
        try:
            total = as_number(value, self._settings)
            if spawn.weighted and records[0][0] is not spawn.choice.otherwise:
                shares = list(in_proportion(shares, total, spawn.balance))
            elif spawn.balance is not None:
                shares = list(balanced(shares, total, spawn.balance))
        except EvalError as fault:
            fault.subject = named((name,))
            raise
        return [
            [(values[0][0], share), *values[1:]] for (_, values), share in zip(records, shares, strict=True)
        ]

    def _child(self, template: Frame, values: Values) -> Frame:
        template.locals[_SPAWNED] = count = template.locals.get(_SPAWNED, 0) + 1
        if count > limits.SPAWNED:
            raise EvalError(f"this record spawns more than the limit of {limits.SPAWNED:,} records")
        if self._spawn.step:
            template.locals[self._spawn.step.slot] = True
        child = template.copy()
        for path, value in values:
            child.write(path, value)
        return child

    def _is_amount(self, value: Any) -> bool:
        try:
            return bool(as_number(value, self._settings))
        except EvalError:
            return True

    def _unshared(self, parent: Frame, name: str, value: Any) -> EvalError:
        to_drop = "to leave such amounts out, write `unmatched: discard`"
        if not self._spawn.choice.table:
            hint = f"add an arm for it, or an `else`; {to_drop}"
            return EvalError("cannot be shared, as no arm holds", value, hint, named((name,)))
        fault = self._selector.unmatched(parent)
        fault.problem, fault.hint = f"{fault.problem} to share {named((name,))}", f"{fault.hint}; {to_drop}"
        return fault

    def _unmatched(self, parent: Frame, fault: EvalError) -> None:
        if step := self._spawn.step:
            if step.needs_a_row and not parent.locals[step.slot]:
                fault = self._selector.unmatched(parent)
                fault.problem, fault.hint = f"{fault.problem} at any step", "add a row for it"
                raise fault
            return
        parent.context.counters.unmatched[self._rule] += 1
        if self._spawn.unmatched == "error":
            raise fault
