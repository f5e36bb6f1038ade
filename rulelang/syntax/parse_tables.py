"""The grammar's LALR tables: built by Lark, and cached as plain data.

Loading Lark and its own cache would take a quarter of the time of a short command.
"""

import os
import zlib
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec import DecodeError, Struct, msgpack

if TYPE_CHECKING:
    from lark import Lark

# Raise it when the same grammar gives tables that mean something else.
_LAYOUT_VERSION = 1


class Production(Struct, frozen=True, array_like=True):
    """One alternative of a grammar rule, and how its symbols become the parts of a node."""

    rule: str
    length: int
    method: str | None  # of the builder; None where the parts go into the rule that uses this one
    passes_lone_part: bool  # as `?rule` does
    # For each part, its symbol's position and whether that holds several parts. None for an absent `[part]`.
    parts: list[tuple[int, bool] | None] | None  # None where the parts are just the symbols


class Tables(Struct, frozen=True, array_like=True):
    """What an LALR parser needs. An action is the state to shift to, or `~n` to reduce by production n."""

    grammar: str
    terminals: dict[str, str]  # by the spelling of each keyword and sign
    productions: list[Production]
    actions: list[dict[str, int]]  # by state and symbol
    first_states: dict[str, int]  # by start rule
    last_states: dict[str, int]


def grammar_text() -> str:
    here = Path(__file__)
    in_wheel, in_checkout = here.with_name("rulelang.lark"), here.parents[2] / "grammar" / "rulelang.lark"
    return (in_wheel if in_wheel.exists() else in_checkout).read_text(encoding="utf-8")


def build_lark(**options: Any) -> "Lark":
    from lark import Lark

    start = ["file", "lone_expression"]
    return Lark(grammar_text(), parser="lalr", lexer="basic", start=start, keep_all_tokens=True, **options)


@cache
def tables() -> Tables:
    from platformdirs import user_cache_path

    grammar, path = grammar_text(), None
    with suppress(OSError, RuntimeError, DecodeError, UnicodeError):
        name = f"parser-{_LAYOUT_VERSION}-{zlib.crc32(grammar.encode()):08x}"
        path = user_cache_path("rulelang", ensure_exists=True) / name
        if (cached := msgpack.decode(path.read_bytes(), type=Tables)).grammar == grammar:
            return cached
    built = _built()
    if path:
        with suppress(OSError):  # another process may be reading it, so it must appear whole
            (unfinished := path.with_suffix(f".{os.getpid()}")).write_bytes(msgpack.encode(built))
            unfinished.replace(path)
    return built


def _built() -> Tables:
    lark = build_lark()
    table = lark.parse_interactive("", "file").parser_state.parse_conf.parse_table
    numbers = {rule: number for number, rule in enumerate(lark.rules)}
    return Tables(
        grammar_text(),
        {terminal.pattern.value: str(terminal.name) for terminal in lark.terminals},
        [_production(rule) for rule in lark.rules],
        [
            {str(symbol): to if isinstance(to, int) else ~numbers[to] for symbol, (_, to) in actions.items()}
            for _, actions in sorted(table.states.items())
        ],
        table.start_states,
        table.end_states,
    )


def _production(rule: Any) -> Production:
    name, options = str(rule.origin.name), rule.options
    symbols = [(at, not each.is_term and each.name.startswith("_")) for at, each in enumerate(rule.expansion)]
    present = iter(symbols)
    parts = [None if absent else next(present) for absent in options.empty_indices or [False] * len(symbols)]
    return Production(
        name,
        len(symbols),
        None if name.startswith("_") else str(rule.alias or options.template_source or name),
        options.expand1 and not rule.alias,
        parts if any(part is None or part[1] for part in parts) else None,
    )
