"""Writes functions.md from the declarations in rulelang/library. Run `python docs/make_functions.py`."""

from collections.abc import Iterable
from pathlib import Path

from rulelang.library import FUNCTIONS, OPERATORS, Function
from rulelang.library.declaration import Takes
from rulelang.values.types import BOOLEAN

_OPENING = """\
<!-- Written by docs/make_functions.py. To change an entry, change its declaration in rulelang/library. -->

# Operators and functions

An argument is [read as the type](language.md#reading-text-as-another-type) that is wanted, so text that
spells a number is fine where a number belongs. Null in gives null out, and a condition with a null side is
false, unless the entry says otherwise. `name?` may be left out. For `and`, `or`, `not`, `if`, `??`, `any`,
`every` and `each`, see [the language](language.md#expressions).

Results are shown as `rulelang eval` prints them:

```console
$ rulelang eval 'pad_left("7", 3, "0")'
"007"
```
"""
_SHIFT = "shift"
_GROUPS = {
    "text": "Text functions",
    "number": "Number functions",
    "time": "Time functions\n\nThe calendar and the clock are those of `timezone`, else UTC.",
    "conversion": "Conversion functions",
    "record": "Where a record came from",
}


def _either(takes: Takes) -> str:
    names = [str(each) for each in (takes if isinstance(takes, tuple) else (takes,))]
    return "/".join(names).replace("time", "moment/date").replace(" of any", "")


def _types(declared: Function) -> str:
    takes = [_either(each) for each in declared.takes]
    if declared.name == _SHIFT:
        takes.pop()  # the unit is a word of the rules, not a value
    gives = "" if _is_condition(declared) else f" → {_either(declared.returns)}"
    if declared.name in OPERATORS:
        return ", ".join(dict.fromkeys(takes)) + gives
    return ("numbers" if declared.gathers else ", ".join(takes)) + gives


def _is_condition(declared: Function) -> bool:
    return declared.name in OPERATORS and declared.returns == BOOLEAN


def _written(declared: Function) -> str:
    if declared.name in FUNCTIONS:
        return f"`{declared.signature}`"
    if declared.name == _SHIFT:
        return "`a + n days`"
    after = ["", " b", " low and high"][len(declared.takes) - 1]
    forms = [f"`a {spelling}{after}`" for spelling in (declared.name, declared.opposite) if spelling]
    return "<br>".join(forms) + (" ¹" if declared.folds else "")


def _table(heading: str, declarations: Iterable[Function]) -> str:
    lines = [f"## {heading}", "", "| write | types | meaning | example |", "|---|---|---|---|"]
    for declared in declarations:
        examples = "<br>".join(f"`{text}` → `{value}`" for text, value in declared.examples.items())
        cells = (_written(declared), _types(declared), declared.doc, examples)
        lines.append("| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |")
    return "\n".join(lines) + "\n"


def page() -> str:
    operators = list(dict.fromkeys(OPERATORS.values()))
    groups: dict[str, list[Function]] = {group: [] for group in _GROUPS}
    for declared in FUNCTIONS.values():
        groups[declared.group].append(declared)
    sections = [
        _table(
            "Conditions\n\nA second form is the exact opposite of the first, for null too. "
            "Those marked ¹ take a trailing `ignoring case`.",
            filter(_is_condition, operators),
        ),
        _table("Arithmetic", [each for each in operators if not _is_condition(each)]),
        *(_table(_GROUPS[group], declarations) for group, declarations in groups.items()),
    ]
    return "\n".join([_OPENING, *sections])


if __name__ == "__main__":
    Path(__file__).with_name("functions.md").write_text(page(), encoding="utf-8")
