"""Diagnostics: errors and warnings about rules, and their rendering for a terminal."""

import unicodedata
from collections.abc import Iterable, Iterator
from typing import Literal

from msgspec import Struct

from rulelang.source import Span

Severity = Literal["error", "warning", "info"]

# A piece of text for a terminal with its role: a severity, "good", "frame", "message" or "".
Styled = tuple[str, str]

_SHOWN_WIDTH = 120


class Edit(Struct, frozen=True):
    """A replacement of a span of the rules, such as the fix of a diagnostic."""

    span: Span
    text: str


class Diagnostic(Struct, frozen=True):
    """An error or warning about rules: where it is, what is wrong and, where known, how to fix it."""

    severity: Severity
    code: str
    message: str
    span: Span
    hint: str | None = None
    label: str | None = None
    fix: Edit | None = None

    @property
    def file(self) -> str:
        return self.span.source.name

    @property
    def line(self) -> int:
        return self.span.line

    @property
    def column(self) -> int:
        return self.span.column

    def to_dict(self) -> dict[str, object]:
        names = ("severity", "code", "message", "file", "line", "column", "hint")
        cell = self.span.source.cell
        return {name: getattr(self, name) for name in names} | (
            {"sheet": cell.sheet} if cell and cell.sheet else {}
        )

    def __str__(self) -> str:
        return "".join(text for _, text in styled(self))


class Message(Struct, frozen=True):
    """The template of a diagnostic, with `{names}` to fill in."""

    code: str
    text: str
    hint: str | None = None
    severity: Severity = "error"

    def at(
        self,
        span: Span,
        *,
        hint: str | None = None,
        label: str | None = None,
        fix: Edit | None = None,
        **words: object,
    ) -> Diagnostic:
        hint = hint or (self.hint and self.hint.format(**words))
        return Diagnostic(self.severity, self.code, self.text.format(**words), span, hint, label, fix)


class RulesError(Exception):
    """The exception for rules that do not check. `diagnostics` lists every error found."""

    def __init__(self, diagnostics: Iterable[Diagnostic]) -> None:
        self.diagnostics = list(diagnostics)
        super().__init__(self.diagnostics)

    def __str__(self) -> str:
        return "\n\n".join(map(str, self.diagnostics))


class Refused(Exception):
    """A user error whose cause lies outside the rules, such as a bad file or flag. `hint` names the fix."""

    def __init__(self, message: str, hint: str | None = None) -> None:
        super().__init__(message, hint)
        self.message = message
        self.hint = hint

    def __str__(self) -> str:
        return f"{self.message}; {self.hint}" if self.hint else self.message


def distinct(diagnostics: Iterable[Diagnostic]) -> list[Diagnostic]:
    """The diagnostics without duplicates: those with the same message at the same place."""
    return list({(d.span.place, d.column, d.span.start, d.message): d for d in diagnostics}.values())


def styled(diagnostic: Diagnostic, remark: str | None = None) -> Iterator[Styled]:
    """A diagnostic rendered for a terminal, with its source line. `remark` stands above the hint."""
    from rich.cells import cell_len

    span, cell = diagnostic.span, diagnostic.span.source.cell
    margin = " " * max(2, len(str(span.line)))
    yield diagnostic.severity, f"{diagnostic.severity}[{diagnostic.code}]"
    yield "message", f": {diagnostic.message}"
    yield "frame", f"\n{margin}--> "
    yield "", f"{span.place}:{span.column}"
    if cell and cell.heading:
        yield "", f" (row {cell.row}, column `{cell.heading}`)"
    if span.source.text.strip():
        before, marked, after = _shown_line(span)
        yield "frame", f"\n{margin} |\n{span.line:>{len(margin)}} | "
        yield "", (before + marked + after).rstrip()
        yield "frame", f"\n{margin} | "
        marks = " " * cell_len(before) + "^" * max(1, cell_len(marked))
        yield diagnostic.severity, f"{marks} {diagnostic.label or ''}".rstrip()
    yield from styled_hint(remark, margin)
    yield from styled_hint(diagnostic.hint, margin)


def styled_hint(hint: str | None, margin: str = " ") -> list[Styled]:
    """A hint, on a new line below what it belongs to."""
    return [("frame", f"\n{margin} = "), ("", hint)] if hint else []


def styled_error(message: str, hint: str | None = None) -> list[Styled]:
    return [("error", "error"), ("message", f": {message}"), *styled_hint(hint)]


def styled_warning(message: str, hint: str | None = None) -> list[Styled]:
    return [("warning", "warning"), ("message", f": {message}"), *styled_hint(hint)]


def styled_note(note: str) -> list[Styled]:
    return [("info", "note"), ("", f": {note}")]


def _shown_line(span: Span) -> list[str]:
    """The span's first line, cut before and after the span, and shortened where it is very long."""
    text = span.source.text
    line_end = text.find("\n", span.start)
    line_end = len(text) if line_end < 0 else line_end
    end = min(span.end, line_end)
    before = text[text.rfind("\n", 0, span.start) + 1 : span.start]
    if len(before) > _SHOWN_WIDTH:
        before = "…" + before[-_SHOWN_WIDTH // 2 :]
    marked, after = text[span.start : end], text[end:line_end]
    if len(marked) > _SHOWN_WIDTH:
        marked, after = marked[:_SHOWN_WIDTH], "…"
    elif len(after) > _SHOWN_WIDTH:
        after = after[: _SHOWN_WIDTH // 2] + "…"
    return [printable(part.replace("\t", "  ")) for part in (before, marked, after)]


def printable(text: str) -> str:
    """The text with control characters replaced, so that it cannot steer a terminal."""
    return "".join("\ufffd" if unicodedata.category(c) in ("Cc", "Cs") else c for c in text)
