"""The working program: the text of a rules file that checks, and the place where it grows.

Nothing can follow a statement that ends every record's way. So expressions are tried, and statements join,
just above such an ending.
"""

import os
import re
from collections.abc import Mapping
from functools import cached_property

from msgspec import Struct
from msgspec.structs import replace

from rulelang.checker import check, messages
from rulelang.checker.context import Mention, Observer
from rulelang.checker.files import Files, beside
from rulelang.diagnostics import Diagnostic, RulesError
from rulelang.formatter import format_source
from rulelang.ide.links import links
from rulelang.ide.recovery import blanked
from rulelang.ir import expressions as ex
from rulelang.ir import statements as st
from rulelang.repl.entries import TYPED
from rulelang.source import Source, Span
from rulelang.syntax import nodes
from rulelang.syntax.parser import parse_file
from rulelang.syntax.words import text_literal, written_name
from rulelang.values.paths import Path
from rulelang.values.settings import Settings

UNNAMED = "<rules>"
# No port of the user's can have this name, and a field hardly will.
ONWARD = "(goes on)"
VALUE = "(the value)"

_DECLARATIONS = nodes.Setting | nodes.Input | nodes.Param | nodes.OnError | nodes.FileOptions
# These follow the rules, and so stand outside every record's way.
AFTERWARDS = nodes.Test | nodes.PortOptions | nodes.Total | nodes.Ensure | nodes.Reconcile
_REPLACEABLE = nodes.Route | nodes.Deliver | nodes.Discard | nodes.Reject
# In a REPL, these are the point and not a slip.
_EXPECTED = (messages.UNUSED.code, messages.TWO_LITERALS.code)
_comments_above = re.compile(r"(?m)(?:^[ \t]*#.*\n)*^[ \t]*\Z").search


class TentativeProgram(Struct, frozen=True):
    """The rules up to and with something typed. Records that pass it all go to the port ONWARD."""

    program: st.Program
    typed: Span
    warnings: list[Diagnostic]
    fields: list[Path]  # that the typed text names
    ends: bool  # no record goes on

    @property
    def expression(self) -> ex.Expr:
        assignment = self.program.body[-2]
        assert isinstance(assignment, st.Assign)
        return assignment.write.value

    def is_typed(self, span: Span) -> bool:
        return span.source is self.typed.source and self.typed.start <= span.start <= self.typed.end

    def as_typed(self, diagnostics: list[Diagnostic]) -> list[Diagnostic]:
        return _as_typed(diagnostics, self.typed)


class _Fields(Observer):
    """An observer that gathers the fields in scope."""

    def __init__(self, typed: Span) -> None:
        self.paths: dict[Span, Path] = {}
        self._typed = typed

    def mention(self, mention: Mention) -> None:
        span, typed = mention.span, self._typed
        is_typed = span.source.cell or (span.source is typed.source and typed.start <= span.start < typed.end)
        if mention.kind == "field" and is_typed:
            is_one_name = span.text == written_name(mention.name)
            self.paths[span] = (mention.name,) if is_one_name else tuple(mention.name.split("."))


class WorkingProgram:
    """The rules that a REPL session has built so far.

    Raises RulesError. `origin` is the entry that made it of the draft before.
    """

    def __init__(
        self,
        source: Source,
        settings: Settings,
        origin: str = "",
        tables: Mapping[str, str | bytes] | None = None,
    ) -> None:
        self.origin = origin
        self.source = source
        self.settings = settings
        self.files = Files(tables=tables)
        checked = check(source, settings, self.files)
        self.program, self.warnings = checked.sound(), checked.diagnostics
        tree = parse_file(source).tree
        assert tree is not None
        self._tree = tree
        steps = [
            node
            for node in tree.statements
            if not isinstance(node, _DECLARATIONS | AFTERWARDS | nodes.Function | nodes.Hierarchy)
        ]
        self.ending = steps[-1] if _ends(self.program) else None
        last = max(
            (n for n, node in enumerate(tree.statements) if not isinstance(node, AFTERWARDS)), default=-1
        )
        self.place = self._above(self.ending or next(iter(tree.statements[last + 1 :]), None))

    def _above(self, node: nodes.Statement | None) -> int:
        """The place above a statement and its comments; with none, the end."""
        text = self.source.text
        if node is None:
            return len(text)
        comments = _comments_above(text[: node.span.start])
        return comments.start() if comments else node.span.start

    @cached_property
    def open_text(self) -> str:
        """The text without its ending, its tests and its totals. All else stays where it is."""
        text = self.source.text
        for node in self._tree.statements:
            if node is self.ending or isinstance(node, AFTERWARDS):
                text = blanked(text, node.span.start, node.span.end)
        return text

    @cached_property
    def onward(self) -> st.Program:
        """The rules above the place where they grow."""
        return self.trying("").program

    def trying(self, typed: str, lead: str = "") -> TentativeProgram:
        """Raises RulesError. `lead` stands before the typed text, and is no part of it."""
        span = self._inserted(self.open_text, self.place, typed, lead)
        fields = _Fields(span)
        checked = check(span.source, self.settings, Files(tables=self.files.tables), fields)
        found = [
            each
            for each in _as_typed(checked.diagnostics, span)
            if each.severity == "error" or (each.code not in _EXPECTED and self._is_new(each))
        ]
        if (program := checked.result) is None:
            raise RulesError(found)
        if not (ends := _ends(program)):
            program = replace(program, body=(*program.body[:-1], st.Deliver(program.body[-1].site, ONWARD)))
        return TentativeProgram(program, span, found, list(dict.fromkeys(fields.paths.values())), ends)

    def evaluating(self, expression: str) -> TentativeProgram:
        """Raises RulesError. The value is in the field VALUE."""
        return self.trying(expression, f"set {written_name(VALUE)} = ")

    def _is_new(self, warning: Diagnostic) -> bool:
        known = [(each.file, each.message) for each in self.warnings]
        return warning.file == TYPED or (warning.file, warning.message) not in known

    def _inserted(self, text: str, place: int, typed: str, lead: str = "") -> Span:
        before, after = text[:place], text[place:]
        before += "\n" * (before[-1:] not in ("", "\n")) + lead
        source = Source(self.source.name, f"{before}{typed}\n" + (after and f"\n{after}"))
        return Span(source, len(before), len(before) + len(typed))

    def joined(self, typed: nodes.File, ends: bool) -> "WorkingProgram":
        """Raises RulesError. Statements that end every way take the place of a plain ending."""
        text, place = self.source.text, self.place
        if all(isinstance(node, AFTERWARDS) for node in typed.statements):
            place = len(text)
        elif all(isinstance(node, _DECLARATIONS) for node in typed.statements):
            others = (node for node in self._tree.statements if not isinstance(node, _DECLARATIONS))
            place = self._above(next(others, None))
        elif ends and isinstance(self.ending, _REPLACEABLE):
            text = text[:place] + text[self.ending.span.end :].lstrip()
        span = self._inserted(text, place, typed.span.text)
        try:
            return WorkingProgram(span.source, self.settings, span.excerpt(), self.files.tables)
        except RulesError as error:
            errors = [each for each in error.diagnostics if each.severity == "error"]
            raise RulesError(_as_typed(errors, span)) from None

    def saved_as(self, path: str) -> str:
        """The formatted text, whose includes and tables are found from that file."""
        text, folder = self.source.text, os.path.dirname(os.path.abspath(path))
        if folder != os.path.dirname(os.path.abspath(self.source.name)):
            for link in reversed(list(links(self._tree))):
                if not os.path.isabs(link.value):
                    moved = os.path.relpath(beside(self.source.name, link.value), folder).replace(os.sep, "/")
                    text = text[: link.span.start] + text_literal(moved) + text[link.span.end :]
        return format_source(Source(path, text))


def _ends(program: st.Program) -> bool:
    """The `to output` that the checker adds has no text."""
    return bool(program.body[-1].site.span.text)


def _as_typed(diagnostics: list[Diagnostic], typed: Span) -> list[Diagnostic]:
    """A fault in the typed text is shown in that text alone."""
    alone = Source(TYPED, typed.text)
    return [
        replace(
            each, span=Span(alone, each.span.start - typed.start, min(each.span.end, typed.end) - typed.start)
        )
        if each.span.source is typed.source and typed.start <= each.span.start < typed.end
        else each
        for each in diagnostics
    ]
