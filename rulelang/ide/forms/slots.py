"""The slots of a form: what a user fills in, and the text that each then stands for."""

from typing import Any, Literal, assert_never

from msgspec import Struct, ValidationError, convert

from rulelang.diagnostics import Refused
from rulelang.ide.forms import conditions, values
from rulelang.ide.forms.names import Names
from rulelang.syntax import words

Control = Literal[
    "field",  # one of the fields
    "target",  # a field, which may be a new one
    "port", "identifier", "text", "number", "choice", "value", "ending", "condition",
    "table",  # the name of a file
    "column",  # of that table
    "rows",  # any number of rows, each with the slots `columns`
]  # fmt: skip


class Slot(Struct, frozen=True):
    """One control of a form. An optional one that is empty writes nothing, not even `before`."""

    control: Control
    label: str
    choices: tuple[tuple[str, str], ...] = ()  # the text, and its label
    optional: bool = False
    lead: str = ""  # the words before an optional slot
    before: str = ""
    columns: "tuple[Slot, ...]" = ()
    joint: str = ", "
    starts_as: values.Kind = "text"  # the kind of an empty value


def written(slot: Slot, given: Any, names: Names) -> str:
    """Raises Refused."""
    if given in (None, "", [], ()) and slot.control != "choice":
        if not slot.optional:
            raise Refused(f"fill in {slot.label}")
        return ""
    try:
        return slot.before + _written(slot, given, names)
    except ValidationError as error:
        raise Refused(f"{slot.label} cannot be read: {error}") from None


def _written(slot: Slot, given: Any, names: Names) -> str:
    if slot.control == "value" or slot.control == "ending":
        return values.written(convert(given, values.Value), names)
    if slot.control == "condition":
        return conditions.written(convert(given, conditions.Comparison), names)
    if slot.control == "rows":
        return slot.joint.join(
            "".join(written(column, cell, names) for column, cell in zip(slot.columns, row, strict=False))
            for row in convert(given, list[list[Any]])
        )
    text: str = convert(given or "", str)
    match slot.control:
        case "field" | "target":
            return names.written(text)
        case "column":
            return words.written_name(text)
        case "port":
            return values.port_name(text)
        case "identifier":
            return values.identifier(text)
        case "text" | "table":
            return words.text_literal(text)
        case "number":
            return text if text in dict(slot.choices) else values.number_literal(text)
        case "choice":
            if text not in dict(slot.choices):
                raise Refused(f"choose {slot.label}")
            return text
        case _:
            assert_never(slot.control)
