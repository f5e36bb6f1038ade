"""Templates for cells that differ only in their literals, and so have one shape."""

import re
from bisect import bisect_right
from collections.abc import Callable, Mapping
from decimal import Decimal
from itertools import accumulate
from typing import Any

from msgspec import Struct
from msgspec.structs import astuple

from rulelang.source import Source, Span
from rulelang.values.numbers import normalize

# Only literals that cannot be at fault. Any other stays part of the shape, as do a blank text and digits
# that could be a date with no quotes.
_split = re.compile(
    r"""(?=["'0-9])("(?=[^"]*\w)[^"\\\n]*+"|(?<!')'(?=[^']*\w)[^'\\\n]*+'(?!')"""
    r"|(?<![\w.])(?<![0-9][-/])[0-9]{1,50}+(?:\.[0-9]{1,50}+)?+[mM]?+(?![\w.]|[-/][0-9]))"
).split

# Makes a node from its source, where that source's pieces start, and the values of its literals.
Build = Callable[[Source, list[int], list[Any]], Any]
# Makes a literal's node from its span and its value.
MakeLiteral = Callable[[Span, Any], Any]


class CellTokens:
    """A cell's text, split into its literals and what stands between them."""

    __slots__ = ("literals", "shape", "source", "starts")

    def __init__(self, source: Source) -> None:
        pieces = _split(source.text)
        self.source = source
        self.starts = [0, *accumulate(map(len, pieces))]
        self.literals: list[Any] = [
            piece[1:-1] if piece[0] in "\"'" else normalize(Decimal(piece.rstrip("mM")))
            for piece in pieces[1::2]
        ]
        self.shape = (*pieces[::2], *map(type, self.literals))

    def places(self) -> dict[tuple[int, int], int]:
        """Each literal's number, by where it starts and ends."""
        return {(self.starts[2 * n + 1], self.starts[2 * n + 2]): n for n in range(len(self.literals))}


class Template:
    """A tree of frozen nodes that can be made again for any cell of the same shape.

    `literals` gives, by the `id` of each literal's node, its number and how to make it.
    """

    def __init__(
        self, tree: Struct, tokens: CellTokens, literals: Mapping[int, tuple[int, MakeLiteral]]
    ) -> None:
        self._tokens = tokens
        self._literals = literals
        self._build = self._builder(tree)

    def filled(self, tokens: CellTokens, values: list[Any]) -> Any:
        return self._build(tokens.source, tokens.starts, values)

    def _builder(self, part: Any) -> Build:
        if isinstance(part, Span) and part.source is self._tokens.source:
            (first, after), (last, beyond) = self._relative(part.start), self._relative(part.end)
            return lambda source, starts, _: Span(source, starts[first] + after, starts[last] + beyond)
        if id(part) in self._literals:
            number, make = self._literals[id(part)]
            span = self._builder(part.span)
            return lambda source, starts, values: make(span(source, starts, values), values[number])
        if not isinstance(part, tuple) and not hasattr(part, "span"):
            return lambda *_: part
        parts = list(part if isinstance(part, tuple) else astuple(part))
        changing = [
            (i, self._builder(p))
            for i, p in enumerate(parts)
            if isinstance(p, tuple | Span) or hasattr(p, "span")
        ]
        kind: Any = type(part)

        def build(source: Source, starts: list[int], values: list[Any]) -> Any:
            made = parts.copy()
            for position, inner in changing:
                made[position] = inner(source, starts, values)
            return tuple(made) if kind is tuple else kind(*made)

        return build

    def _relative(self, offset: int) -> tuple[int, int]:
        """An offset as the piece that it falls in, and how far into it."""
        piece = bisect_right(self._tokens.starts, offset) - 1
        return piece, offset - self._tokens.starts[piece]
