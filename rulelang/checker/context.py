"""What one check gathers as it goes: diagnostics, ports, arms, and the input fields that are read."""

from collections.abc import Callable, Iterable
from itertools import count
from typing import Any

from msgspec import Struct

from rulelang.checker.files import Files
from rulelang.checker.messages import DUPLICATE, MISSPELT_NODE, UNKNOWN_NODE
from rulelang.checker.scope import FieldState, Named, Scope
from rulelang.diagnostics import Diagnostic, Edit, Message
from rulelang.ir import statements as st
from rulelang.ir.expressions import Const, Expr
from rulelang.ir.hierarchies import Hierarchy
from rulelang.ir.table_arms import ArmSites
from rulelang.source import Span
from rulelang.syntax import nodes
from rulelang.values.errors import EvalError
from rulelang.values.json_text import describe, shown
from rulelang.values.paths import Path
from rulelang.values.settings import Settings
from rulelang.values.types import INVALID, Type
from rulelang.wording import nearest

_MOST_SUGGESTIONS = 200


class Mention(Struct, frozen=True):
    """A name in the rules with what it means there, for editors."""

    span: Span
    kind: str  # "field", "function", "operator", or the kind of a Named
    name: str
    type: Type
    definition: Span | None


class OwnFunction(Struct, frozen=True):
    """A checked `function`. Its body reads the parameters from their slots."""

    span: Span
    name: str
    parameters: tuple[tuple[str, Type, int], ...]  # each with its type and its slot
    body: Expr
    size: int  # operations in the body, with its own calls written out
    hierarchy: Hierarchy | None = None  # which it stands for, if `hierarchy` declared it

    @property
    def signature(self) -> str:
        return f"{self.name}({', '.join(name for name, *_ in self.parameters)})"


class Observer:
    """Hears what the checker finds out about names. Editors subclass it."""

    def mention(self, mention: Mention) -> None:
        """A name was read, written or declared."""

    def name(self, span: Span, scope: Scope) -> None:
        """A name is about to be resolved in this scope."""


class Context:
    """The state of one check."""

    def __init__(self, settings: Settings, files: Files, observer: Observer | None = None) -> None:
        self.settings = settings
        self.files = files
        self.observer = observer
        self.scope = Scope(open=True)
        self.stage: str | None = None
        self.policy: st.Policy = "send"
        self.file_policy: st.Policy = "send"
        self.in_rules = True  # false for a lone expression, where comparing literals is the point
        self.in_test = False
        self.literal_settings = settings.for_literals()
        self.diagnostics: list[Diagnostic] = []
        self.ports: dict[str, str] = {}  # by their names in folded case
        self.arms = ArmSites()
        self.tables: list[st.Choice] = []
        self.reads: dict[Path, st.InputRead] = {}
        self.other_names: dict[str, tuple[str, ...]] = {}  # of the declared top-level fields
        self.nested: set[Path] = set()
        self.writes: dict[str, st.FieldWrite] = {}
        self.definitions: list[Named] = []
        self.functions: dict[str, OwnFunction] = {}
        self.in_function: str | None = None
        self.expanded = 0  # operations, in all the calls to those functions
        # It sees each path and call first, where `row.X` or `sum(x)` has a meaning of its own.
        self.intercept: Callable[[nodes.Path | nodes.Call], Expr | None] | None = None
        self.probed_fields: list[str] = []  # those that ports and totals may read
        self.endings: list[
            tuple[st.Deliver | st.Discard, Scope]
        ] = []  # each with those fields as they are there
        self._slots = count()
        self._suggestions = count()

    def report(self, message: Message, span: Span, **details: Any) -> Expr:
        """Note a diagnostic, and give an expression of which nothing more will be said."""
        self.diagnostics.append(message.at(span, **details))
        return Const(INVALID, span, None)

    def report_fault(self, message: Message, span: Span, fault: EvalError, **details: Any) -> Expr:
        return self.report(message, span, cause=describe(fault), hint=fault.hint, **details)

    def report_duplicate(self, span: Span, what: str, first: Span) -> None:
        self.report(DUPLICATE, span, what=what, place=first.place)

    def report_missing_node(self, hierarchy: Hierarchy, name: str, span: Span) -> None:
        """Only a misspelling is an error, as rules and tables may serve other versions of the tree too."""
        near = hierarchy.near_miss(name)
        self.report(
            MISSPELT_NODE if near else UNKNOWN_NODE, span, node=shown(name), table=hierarchy.table, hint=near
        )

    def report_unknown(
        self,
        message: Message,
        span: Span,
        name: str,
        known: Iterable[str],
        written: Callable[[str], str] = str,
        **details: Any,
    ) -> Expr:
        """Note an unknown name, with the nearest known one as its fix."""
        # Looking for near names is slow, and nobody reads thousands of them.
        meant = nearest(name, known) if next(self._suggestions) < _MOST_SUGGESTIONS else None
        if meant is not None:
            details |= {"hint": f"did you mean `{meant}`?", "fix": Edit(span, written(meant))}
        return self.report(message, span, name=name, **details)

    def site(self, span: Span) -> st.Site:
        return st.Site(span, self.stage, self.policy)

    def new_arm(self, span: Span) -> tuple[int, st.Site]:
        site = self.site(span)
        return self.arms.add(1, lambda _: site)[0], site

    def new_slot(self) -> int:
        return next(self._slots)

    def define(self, name: str, kind: str, span: Span, value: Expr) -> Named:
        named = self.scope.names[name] = Named(name, kind, span, value)
        if kind in ("let", "param"):
            self.definitions.append(named)
        if kind not in ("spawn", "update"):
            self.mention(span, kind, name, value.type, span)
        return named

    def note_read(self, path: Path, span: Span, state: FieldState) -> None:
        if state.how in ("input", "perhaps written") and self.scope.open:
            earlier = self.reads.get(path)
            if earlier is None or (state.how == "input" and not earlier.required):
                self.reads[path] = st.InputRead(span, state.how == "input")

    def mention(self, span: Span, kind: str, name: str, type: Type, definition: Span | None = None) -> None:
        if self.observer:
            self.observer.mention(Mention(span, kind, name, type, definition))

    def enter(self) -> Scope:
        self.scope = self.scope.branch()
        return self.scope

    def leave(self) -> None:
        assert self.scope.parent is not None
        self.scope = self.scope.parent
