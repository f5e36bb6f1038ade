"""Where a session writes."""

import shutil
from collections.abc import Callable, Iterable

from rulelang.diagnostics import Diagnostic, Styled, styled, styled_error, styled_note

Write = Callable[[Iterable[Styled]], None]

_MOST_DIAGNOSTICS = 20


class Screen:
    """The REPL's output.

    `show` writes a line of an answer, and `tell` one of anything else.
    """

    def __init__(self, show: Write, tell: Write) -> None:
        self.show = show
        self.tell = tell

    @property
    def width(self) -> int:
        return shutil.get_terminal_size((100, 24)).columns - 1

    def lines(self, lines: Iterable[Iterable[Styled]]) -> None:
        for line in lines:
            self.show(line)

    def say(self, text: str) -> None:
        self.show([("", text)])

    def rules(self, text: str) -> None:
        """Show rules with the numbers of their lines."""
        lines = text.rstrip().split("\n")
        for number, line in enumerate(lines, 1):
            self.show([("frame", f"{number:>{len(str(len(lines))) + 2}}"), ("", line and f"  {line}")])

    def note(self, text: str) -> None:
        self.tell(styled_note(text))

    def error(self, message: str, hint: str | None = None) -> None:
        self.tell(styled_error(message, hint))

    def diagnostics(self, diagnostics: list[Diagnostic]) -> None:
        for diagnostic in diagnostics[:_MOST_DIAGNOSTICS]:
            self.tell(styled(diagnostic))
        if len(diagnostics) > _MOST_DIAGNOSTICS:
            self.tell([("", f"and {len(diagnostics) - _MOST_DIAGNOSTICS:,} more")])
