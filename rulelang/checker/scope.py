"""What each name means at one point of the rules, and how the branches of a branch join again."""

from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from rulelang.ir.expressions import Expr
from rulelang.source import Span
from rulelang.values.patterns import Pattern
from rulelang.values.types import ANY, DROPPED, Type, widest


class FieldState(Struct, frozen=True):
    """What is known of a field at one point of the rules."""

    type: Type
    span: Span | None  # where it was declared, written or dropped
    how: Literal["declared", "input", "written", "perhaps written", "dropped"]
    renamed_to: str | None = None  # as written
    copied_at: Span | None = None  # the spawn that gave several records this one value


UNDECLARED = FieldState(ANY, None, "input")


class Named:
    """A name that is not a field: a `let`, a param, a loop's variable, or a spawn's `value` or `source`."""

    def __init__(self, name: str, kind: str, span: Span, value: Expr) -> None:
        self.name = name
        self.kind = kind
        self.span = span
        self.value = value
        self.used = False


class Scope:
    """One block. It holds only its own changes, so a branch costs what it changes."""

    def __init__(self, parent: "Scope | None" = None, open: bool = False) -> None:
        self.parent = parent
        self.open: bool = parent.open if parent else open  # any name may be a field, as with no `input` block
        self.names: dict[str, Named] = {}
        self.fields: dict[str, FieldState] = {}
        self._dropped_all: Span | None = None
        self._dropped_matching: list[tuple[Pattern, Span]] = []

    def branch(self) -> "Scope":
        """A way that starts here."""
        return Scope(self)

    def _chain(self) -> Iterator["Scope"]:
        scope: Scope | None = self
        while scope:
            yield scope
            scope = scope.parent

    def named(self, name: str) -> Named | None:
        return next((scope.names[name] for scope in self._chain() if name in scope.names), None)

    def field(self, name: str) -> FieldState | None:
        if state := self.fields.get(name):
            return state
        before = self.parent.field(name) if self.parent else None
        if before is None and self.open:
            before = UNDECLARED
        span = self._dropped_all
        for pattern, where in self._dropped_matching:
            span = where if pattern.search(name) else span
        return FieldState(DROPPED, span, "dropped") if span and before else before

    def visible_fields(self) -> dict[str, FieldState]:
        names = [name for scope in reversed(list(self._chain())) for name in scope.fields]
        return {name: state for name in names if (state := self.field(name)) and state.how != "dropped"}

    def visible_names(self) -> dict[str, Named]:
        return {name: named for scope in reversed(list(self._chain())) for name, named in scope.names.items()}

    def drop_all(self, span: Span) -> None:
        self.fields = dict.fromkeys(self.fields, FieldState(DROPPED, span, "dropped"))
        self._dropped_all = span

    def drop_matching(self, pattern: Pattern, span: Span) -> None:
        self.fields |= {
            name: FieldState(DROPPED, span, "dropped") for name in self.fields if pattern.search(name)
        }
        self._dropped_matching.append((pattern, span))

    def join(self, branches: list["Scope"]) -> None:
        """Go on with the records of these inner scopes."""
        inheriting = [branch for branch in branches if branch._dropped_all is None]
        states: dict[str, list[FieldState]] = {}
        changed_in: dict[str, int] = {}
        for branch in branches:
            for name, state in branch.fields.items():
                states.setdefault(name, []).append(state)
                changed_in[name] = changed_in.get(name, 0) + (branch._dropped_all is None)
        for name, found in states.items():
            if changed_in[name] < len(inheriting) and (before := self.field(name)):
                found.insert(0, before)
        if branches and not inheriting and (span := branches[0]._dropped_all):
            self.drop_all(span)
        elif len(branches) == 1:
            for pattern, where in branches[0]._dropped_matching:
                self.drop_matching(pattern, where)
        self.open |= any(branch.open for branch in branches)
        self.fields |= {name: _joined(found) for name, found in states.items()}


def _joined(states: list[FieldState]) -> FieldState:
    alive = [state for state in states if state.how != "dropped"] or states
    type = alive[0].type
    for state in alive[1:]:
        type = widest(type, state.type)
    span = next((state.span for state in alive if state.span), None)
    same = all(state.how == alive[0].how for state in alive)
    copied_at = next((state.copied_at for state in alive if state.copied_at), None)
    return FieldState(type, span, alive[0].how if same else "perhaps written", None, copied_at)
