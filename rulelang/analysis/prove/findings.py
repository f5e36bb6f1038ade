"""The results of a proof."""

from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import Any

from msgspec import Struct

from rulelang.diagnostics import Diagnostic, Styled, styled
from rulelang.values.json_text import to_json, to_text
from rulelang.wording import joined


class ProofFinding(Struct, frozen=True):
    """A diagnostic of `prove`, with its example if it has one.

    The example has been run through the interpreter, with these `params` and this `now` if it needs any.
    """

    diagnostic: Diagnostic
    example: dict[str, Any] | None = None
    params: Mapping[str, Any] = {}
    now: datetime | None = None

    def to_dict(self) -> dict[str, object]:
        details = {
            "example": self.example,
            "params": self.params or None,
            "now": self.now and to_text(self.now),
        }
        return self.diagnostic.to_dict() | {name: each for name, each in details.items() if each is not None}

    def styled(self) -> Iterator[Styled]:
        example = None if self.example is None else f"for example {to_json(self.example)}{self._context()}"
        return styled(self.diagnostic, example)

    def _context(self) -> str:
        parts = [f"`{name}` is {to_json(value)}" for name, value in self.params.items()]
        parts += [f"`now` is {to_text(self.now)}"] if self.now else []
        return f", when {joined(parts, 'and')}" if parts else ""

    def __str__(self) -> str:
        return "".join(text for _, text in self.styled())
