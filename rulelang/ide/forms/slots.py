"""Forms and their slots: what a user fills in, and the text that this then stands for."""

import re
from collections.abc import Mapping
from typing import Any, Literal, assert_never

from msgspec import Struct, ValidationError, convert

from rulelang.diagnostics import Refused
from rulelang.ide.forms import conditions, values
from rulelang.ide.forms.constructs import OPEN
from rulelang.ide.forms.names import Names
from rulelang.syntax import words

# Where a new statement goes in a file: after the last that is of its section or an earlier one.
SETUP, STEP, ENDING, ACROSS, TEST = range(5)

Control = Literal[
    "field",  # one of the fields
    "selector",  # that, or a path through the items of a list
    "target",  # a field, which may be a new one
    "port",  # which may be a new one
    "output",  # one of the ports
    "parameter",  # of a function: a name that the other slots of its form can use
    "identifier", "number", "choice", "value", "ending", "condition",
    "text",  # one of its choices, if it has any, or any other
    "literal",  # text that stands in a regex
    "zone",
    "hierarchy",  # the name of one
    "rules", "table",  # the names of files
    "column",  # of that table
    "sheet",  # of that table, or else of the data
    "rows",  # any number of rows, each with the slots `columns`
    "variant",  # one of the forms `variants`, filled in
]  # fmt: skip


class Slot(Struct, frozen=True):
    """One control of a form. An optional one that is empty writes nothing, not even `before` and `after`."""

    control: Control
    label: str
    choices: tuple[tuple[str, str], ...] = ()  # the text, and its label
    optional: bool = False
    lead: str = ""  # the words before it
    before: str = ""
    after: str = ""
    default: Any = None  # what it holds in a new form
    columns: "tuple[Slot, ...]" = ()
    joint: str = ", "
    implies_field: bool = False  # whether a row `a = a` is written `a`
    variants: "Mapping[str, Form]" = {}
    starts_as: str = "text"  # the kind or the construct of an empty value
    typed_by: str = ""  # another slot, which holds the type of an empty value
    kinds: tuple[values.Kind, ...] = ()  # the only ones that a value can have
    offers_empty: bool = False  # whether empty text is a usual value
    needs: int = OPEN  # how tightly a value must bind, to go without parentheses


class Form(Struct, frozen=True):
    """`sentence` and `syntax` name the slots in braces. `{body}` in the syntax is kept as it stands.

    A line break after a slot breaks the sentence there.
    `label` is its entry in a menu, and its sentence begins with the same words.
    """

    label: str
    sentence: str
    syntax: str
    slots: Mapping[str, Slot] = {}
    section: int = STEP
    help: str = ""
    card: str = ""  # the form that shows what this one adds, if that is another
    is_single: bool = False  # whether a list can hold only one
    brings: tuple[str, ...] = ()  # names that only its own slots can use


class Variant(Struct, frozen=True):
    """What a slot with variants holds."""

    name: str
    values: Mapping[str, Any] = {}


def form_text(form: Form, given: Mapping[str, Any], names: Names, kept: Mapping[str, str]) -> str:
    """`kept` has the text of the parts that stay as they are. Raises Refused."""
    own = {
        name: written(slot, given.get(name), names) for name, slot in form.slots.items() if name not in kept
    }
    return form.syntax.format(**{"body": "{\n}" if " {body}" in form.syntax else "", **own, **kept})


def written(slot: Slot, given: Any, names: Names) -> str:
    """Raises Refused."""
    if given in (None, "", [], ()):
        if slot.optional:
            return ""
        if slot.control != "choice":
            raise Refused(f"fill in {slot.label}")
    try:
        return slot.before + _written(slot, given, names) + slot.after
    except ValidationError as error:
        raise Refused(f"{slot.label} cannot be read: {error}") from None


def _row(slot: Slot, row: list[Any], names: Names) -> str:
    cells = [written(column, cell, names) for column, cell in zip(slot.columns, row, strict=False)]
    is_implied = slot.implies_field and len(cells) > 1 and "".join(cells[1:]) == f" = {cells[0]}"
    return cells[0] if is_implied else "".join(cells)


def _written(slot: Slot, given: Any, names: Names) -> str:
    if slot.control == "value" or slot.control == "ending":
        return values.written(convert(given, values.Value), names, slot.needs)
    if slot.control == "condition":
        return conditions.written(convert(given, conditions.Comparison), names)
    if slot.control == "rows":
        return slot.joint.join(_row(slot, row, names) for row in convert(given, list[list[Any]]))
    if slot.control == "variant":
        if (chosen := convert(given, Variant)).name not in slot.variants:
            raise Refused(f"choose {slot.label}")
        return form_text(slot.variants[chosen.name], chosen.values, names, {})
    text: str = convert(given or "", str)
    match slot.control:
        case "field" | "selector" | "target":
            return names.written(text)
        case "column":
            return words.written_name(text)
        case "port" | "output":
            return values.port_name(text)
        case "identifier" | "parameter" | "hierarchy":
            return values.identifier(text)
        case "text" | "zone" | "rules" | "table" | "sheet":
            return words.text_literal(text)
        case "literal":
            return re.sub(r"[][\\/^$.|?*+(){}]", r"\\\g<0>", text)
        case "number":
            return values.number_literal(text)
        case "choice":
            if text not in dict(slot.choices):
                raise Refused(f"choose {slot.label}")
            return text
        case _:
            assert_never(slot.control)
