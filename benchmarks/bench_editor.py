"""How soon an editor gets its answers from the real `rulelang lsp`, for a file of 1,000 lines.

The peer is Lark alone, on the same grammar and text: LALR, its own contextual lexer, and a plain tree with
no positions. The grammar leaves a few terminals to our lexer, so here they get that lexer's patterns.
Our times run from the editor's message to the server's answer, and leave out only the pause that lets a
burst of keystrokes end.
"""

import asyncio
import re
from collections.abc import Iterator
from itertools import count
from pathlib import Path

from lark import Lark
from lsprotocol import types

from benchmarks.harness import Result, alternate
from rulelang.lsp.scheduler import PAUSE_SECONDS
from rulelang.syntax import words
from rulelang.syntax.grammar import grammar_text
from tests.lsp.editor import Editor

_INPUT = "input {\n  amount: number\n  country: text\n  email: text\n  sku: text\n  placed_at: moment\n}\n"
_SECTION = """
# Section {n}
split sku by "-" into family{n}, model{n}
let suspect{n} = any of {{ email is empty, email matches /@mail{n}\\.test$/ }}
case tier{n} {{
  when amount >= {n}000 and country in ["DE", "FR"] then "gold"
  when amount between 500 and {n}999 then "silver" with note{n} = concat(family{n}, "/", model{n})
  else "bronze"
}}
route {{
  when suspect{n} and tier{n} == "gold" to review
  when placed_at >= now - {n} days {{
    set vat{n} = round(amount * 0.19, 2)
  }}
}}
"""
_TERMINALS = {
    "NAME": r"[A-Za-z_]\w*",
    "WORD": r"[A-Za-z_]\w*",
    "FIELD": words.FIELD_PATTERN,
    "OPTION": r"(?:too\s+)?\w+\s*:",
    "WHERE_OPTION": r"where\s*:",
    "TOTAL_FIELD": r"[A-Za-z_]\w*(?=\s*=)",
    "TEXT_COMMA": r',(?=\s*")',
    "NUMBER": words.NUMBER_PATTERN,
    "TEXT": words.TEXT_PATTERN,
    "REGEX": words.REGEX_PATTERN,
    "GENERIC": r"CurrentPeriodValue<\w+>",
}


def _bare_lark() -> Lark:
    escaped = {name: pattern.replace("/", r"\/") for name, pattern in _TERMINALS.items()}
    terminals = "".join(f"\n{name}: /{pattern}/" for name, pattern in escaped.items())
    grammar = re.sub("%declare.*", "", grammar_text()) + terminals + "\n%ignore /\\s+|#.*/\n"
    return Lark(grammar, parser="lalr", start="file")


def measure(folder: Path, scale: float) -> Iterator[Result]:
    sections = max(2, round(1_000 * scale / _SECTION.count("\n")))
    rules = _INPUT + "".join(_SECTION.format(n=n) for n in range(1, sections + 1))
    lines, lark, editor, numbers = rules.count("\n"), _bare_lark(), Editor(), count()

    def parse() -> None:
        assert len(lark.parse(f"{rules}set x = amont").children) == 4 * sections + 2

    def diagnose() -> None:
        """A file that the server has never seen is checked with no pause."""
        path = folder / f"{next(numbers)}.rules"
        editor.type(path, f"{rules}set x = amont")
        assert [(each.code, each.range.start.line) for each in editor.diagnostics(path)] == [
            ("unknown-field", lines)
        ]
        editor.close(path)

    typed = folder / "typed.rules"

    def complete() -> None:
        offered = [item.label for item in editor.ask("completion", types.CompletionParams, typed)]
        assert "between" in offered and "starts with" not in offered

    def checks_after(keystrokes: str) -> int:
        editor.published.clear()
        for length in range(1, len(keystrokes) + 1):
            editor.type(typed, f"{rules}set x = 1{keystrokes[:length]}")
            editor.run(asyncio.sleep, PAUSE_SECONDS / 5)
        assert editor.diagnostics(typed) == []
        editor.run(asyncio.sleep, 4 * PAUSE_SECONDS)
        return len(editor.published)

    try:
        diagnose()
        times = alternate({"ours": diagnose, "lark": parse}, rounds=15)
        yield Result(f"diagnostics for {lines:,} lines", times["ours"], "a bare Lark parse", times["lark"])

        editor.type(typed, f"{rules}route {{\n  when amount ¦")
        editor.diagnostics(typed)
        times = alternate({"ours": complete, "lark": parse}, rounds=9)
        yield Result("completion at their end", times["ours"], "a bare Lark parse", times["lark"])

        burst = " + round(amount * 0.19, 2) - 1"
        ours, one = checks_after(burst), checks_after("0")
        yield Result(f"a burst of {len(burst)} keystrokes", ours, "one keystroke", one, "checks")
    finally:
        editor.leave()
