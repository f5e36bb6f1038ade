"""Probes: the values that ports, totals and reconciliations need of a record where its way ends.

Each is checked at every `to` or `discard` that it concerns, against the fields as they are there.
"""

from collections.abc import Callable, Collection, Mapping

from msgspec.structs import replace

from rulelang.checker.context import Context
from rulelang.checker.scope import FieldState, Named, Scope
from rulelang.ir import expressions as ex
from rulelang.ir import statements as st
from rulelang.values.types import NULL, Type, widest

Ending = tuple[st.Deliver | st.Discard, Scope]


class Probes:
    """Gathers the probes of each ending. `repeats` has the port for the repeats of each port."""

    def __init__(
        self, context: Context, names: Mapping[str, Named], repeats: Mapping[str, str], is_open: bool
    ) -> None:
        self._context = context
        self._names = names
        self._repeats = repeats
        self._is_open = is_open
        self._found: dict[int, list[tuple[int, ex.Expr]]] = {}

    def endings(self, ports: Collection[str]) -> list[Ending]:
        """Those from which a record can come to one of these ports."""
        return [
            (statement, scope)
            for statement, scope in self._context.endings
            if isinstance(statement, st.Deliver)
            and not {statement.port, self._repeats.get(statement.port)}.isdisjoint(ports)
        ]

    def add(
        self, endings: list[Ending], check: Callable[[], ex.Expr | None], slot: int | None = None
    ) -> tuple[int, Type]:
        """Check a probe at each of these endings, and give its slot and its type."""
        context = self._context
        slot, type = context.new_slot() if slot is None else slot, NULL
        outer = context.scope, context.intercept
        for statement, scope in endings:
            context.scope, context.intercept = self._scope(scope, endings), None
            if probe := check():
                self._found.setdefault(id(statement), []).append((slot, probe))
                type = widest(type, probe.type)
        context.scope, context.intercept = outer
        return slot, type

    def _scope(self, own: Scope, endings: list[Ending]) -> Scope:
        """A field that only other ways have is null on this one."""
        scope = Scope(open=self._is_open)
        scope.names, scope.fields = dict(self._names), dict(own.fields)
        for name in self._context.probed_fields:
            state = own.fields.get(name)
            if state and state.how == "input" and name in self._context.writes:
                scope.fields[name] = replace(state, how="perhaps written")
            elif not _is_there(state) and any(_is_there(other.fields.get(name)) for _, other in endings):
                scope.fields[name] = FieldState(NULL, None, "written")
        return scope

    def attached(self, block: st.Block) -> st.Block:
        """The block with the probes at its endings."""
        return tuple([self._attached(statement) for statement in block])

    def _attached(self, statement: st.Statement) -> st.Statement:
        if isinstance(statement, st.Route):
            choice = statement.choice
            arms = [replace(arm, body=self.attached(arm.body)) for arm in choice.all_arms]
            otherwise = arms.pop() if choice.otherwise else None
            return replace(statement, choice=replace(choice, arms=tuple(arms), otherwise=otherwise))
        probes = tuple(self._found.get(id(statement), ()))
        if isinstance(statement, st.Deliver):
            return replace(statement, probes=probes, repeats=self._repeats.get(statement.port))
        return replace(statement, probes=probes) if isinstance(statement, st.Discard) else statement


def _is_there(state: FieldState | None) -> bool:
    return state is not None and state.how != "dropped"
