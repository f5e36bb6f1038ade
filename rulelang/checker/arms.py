"""The arms of `case` and `spawn`: their order, their conditions and what they write."""

from collections.abc import Iterable, Sequence
from typing import TypeVar

from msgspec.structs import replace

from rulelang.checker import expressions, messages
from rulelang.checker.coercion import unify
from rulelang.checker.context import Context
from rulelang.checker.names import write_target
from rulelang.ir import expressions as ex
from rulelang.ir import statements as st
from rulelang.syntax import nodes
from rulelang.values.paths import Path
from rulelang.values.types import NULL, Type

_Item = TypeVar("_Item")


def items_of(body: nodes.Body | None, kind: type[_Item]) -> list[_Item]:
    return [item for item in (body.items if body else ()) if isinstance(item, kind)]


def refuse_after_else(context: Context, arms: Sequence[nodes.Node], is_else: Sequence[bool]) -> None:
    if True in is_else[:-1]:
        context.report(messages.ELSE_NOT_LAST, arms[is_else.index(True) + 1].span)


def arm_condition(context: Context, arm: nodes.ValueArm) -> ex.Expr:
    if len(arm.tests) > 1:
        hint = "join them with `and` or `or`; for several values of one field, write `case ... on field`"
        return context.report(messages.MANY_CONDITIONS, arm.tests[0].span.to(arm.tests[-1].span), hint=hint)
    return expressions.condition(context, arm.tests[0]) if arm.tests else expressions.always(arm.span)


class Writes:
    """Gathers what the arms of one block write, and then brings it into scope."""

    def __init__(self, context: Context, target: nodes.Target, body: nodes.Body | None) -> None:
        self._context = context
        self.target = target
        self._targets: dict[Path, nodes.Target] = {target.path: target}
        self._for_every_arm = self._extras(items_of(body, nodes.With), ())

    def of_arm(
        self, value: ex.Expr, extras: Iterable[nodes.With] = (), copies: Sequence[st.Write] = ()
    ) -> tuple[st.Write, ...]:
        own = self._extras(extras, self._for_every_arm) if extras else ()
        return (st.Write(self.target.path, value), *copies, *own, *self._for_every_arm)

    def add_target(self, target: nodes.Target, exact: bool) -> None:
        if exact:
            self._context.writes[target.path[0]] = st.FieldWrite(target.span, True)
        if (first := self._targets.setdefault(target.path, target)) is not target:
            self._context.report_duplicate(target.span, f"`{target.path[-1]}`", first.span)

    def _extras(self, extras: Iterable[nodes.With], others: Iterable[st.Write]) -> list[st.Write]:
        writes: list[st.Write] = []
        taken = {self.target.path: self.target.span} | {write.path: write.value.span for write in others}
        for assignment in [assignment for extra in extras for assignment in extra.assignments]:
            target = assignment.target
            value = expressions.plain_value(self._context, assignment.value, "put it in parentheses")
            if (first := taken.setdefault(target.path, target.span)) is not target.span:
                self._context.report_duplicate(target.span, target.span.quoted(), first)
                continue
            self._targets.setdefault(target.path, target)
            writes.append(st.Write(target.path, value))
        return writes

    def unified(self, arms: list[st.Arm]) -> tuple[list[st.Arm], dict[Path, Type]]:
        """The arms, and the one type of each field that they write."""
        values: dict[Path, dict[int, ex.Expr]] = {path: {} for path in self._targets}
        for arm in arms:
            for write in arm.writes:
                values[write.path][id(write.value)] = write.value
        types: dict[Path, Type] = {}
        changed: dict[int, ex.Expr] = {}
        for path, options in values.items():
            types[path], unified = unify(self._context, list(options.values()))
            changed |= {
                key: new for (key, old), new in zip(options.items(), unified, strict=True) if new is not old
            }
        if changed:
            arms = [
                replace(
                    arm,
                    writes=tuple([st.Write(w.path, changed.get(id(w.value), w.value)) for w in arm.writes]),
                )
                for arm in arms
            ]
        return arms, types

    def bring_into_scope(self, types: dict[Path, Type], arms: list[st.Arm], one_always_holds: bool) -> None:
        """A `with` field that some way does not write may still be what it was before."""
        context = self._context
        counts = dict.fromkeys(types, 0)
        for arm in arms:
            for write in arm.writes:
                counts[write.path] += 1
        for path, target in self._targets.items():
            if path == self.target.path or (one_always_holds and counts[path] == len(arms)):
                write_target(context, target, types.get(path, NULL))
            else:
                written = context.enter()
                write_target(context, target, types[path])
                context.leave()
                context.scope.join([written, context.scope.branch()])


def choice_of(arms: list[st.Arm], has_else: bool, every: bool, keys: Sequence[ex.Expr] = ()) -> st.Choice:
    """The choice of these written arms, of which the last may be `else`."""
    return st.Choice(tuple(arms[: len(arms) - has_else]), arms[-1] if has_else else None, every, tuple(keys))
