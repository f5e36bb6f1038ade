"""What an option of a block holds, as the value of its form's slot."""

import re
from collections.abc import Sequence
from typing import Any, TypeVar

from rulelang.ide.forms.names import label_of
from rulelang.ide.forms.slots import Slot, Variant
from rulelang.ide.forms.values import Value, value_of
from rulelang.syntax import nodes, words

_Item = TypeVar("_Item")
_is_literal = re.compile(r"(\^?)((?:\\[^\w\s]|[^][\\^$.|?*+(){}])+)(\$?)").fullmatch


class _Unfit(Exception):
    """Raised for a value that the option's form cannot show, which the checker refuses too."""


def pattern_variant(node: nodes.Expression) -> Variant:
    """A regex that only looks for some text is shown as that."""
    value = value_of(node)
    found = _is_literal(value.text) if value.kind == "regex" and not value.flags else None
    if not found or (found[1] and found[3]):
        return Variant("regex", {"regex": value})
    name = "start" if found[1] else "end" if found[3] else "contain"
    return Variant(name, {"text": re.sub(r"\\(.)", r"\1", found[2])})


def option_value(node: nodes.Option, slot: Slot) -> Any | None:
    try:
        return _value(node, slot)
    except _Unfit:
        return None


def _value(node: nodes.Option, slot: Slot) -> Any:
    name, spelled = node.name.text, ", ".join(each.span.text for each in node.values)
    if name == "too many" and isinstance(only := _only(node.values), nodes.ListOption):
        return Variant("list", {"field": label_of(only.target.span.text)})
    if spelled in slot.variants and not slot.variants[spelled].slots:
        return Variant(spelled)
    values = [each for each in node.values if isinstance(each, nodes.OptionValue)]
    if len(values) < len(node.values):
        raise _Unfit
    match name:
        case "keys":
            return [[each.word.text, " in " if each.in_list else " = ", _subject(each)] for each in values]
        case "levels":
            return [[_plain(each)] for each in values]
        case "tests" if not any(each.in_list for each in values):
            return [[each.word.text, _subject(each)] for each in values]
        case "copy" if not any(each.expression for each in values):
            return [[each.word.text, each.alias and _name(each.alias.text)] for each in values]
        case "unique":
            return [[_field(each)] for each in values]
        case "files by":
            return _field(_only(values))
        case "records":
            return [[_name(key)] for key in (_only(values).word.text, *values[0].steps)]
        case "header":
            return Variant("row", {"row": _plain(_only(values))})
        case "sheet" if slot.variants:
            return Variant("named", {"sheets": [[_plain(each)] for each in values]})
        case "skip":
            return [[Variant("none") if each.span.text == "none" else _pattern(each)] for each in values]
        case "starts":
            return _pattern(_only(values))
        case "decimal":
            return words.text_literal(_plain(_only(values)))
    if slot.control in ("rows", "variant"):
        raise _Unfit
    return _plain(_only(values))


def _only(values: Sequence[_Item]) -> _Item:
    if len(values) > 1:
        raise _Unfit
    return values[0]


def _name(text: str) -> str:
    return label_of(words.written_name(text))


def _plain(node: nodes.OptionValue) -> str:
    if node.expression or node.alias or node.steps:
        raise _Unfit
    return node.word.text


def _field(node: nodes.OptionValue) -> str:
    return label_of(node.span.text) if node.steps else _name(_plain(node))


def _subject(node: nodes.OptionValue) -> Value:
    return value_of(node.expression) if node.expression else Value("field", _name(_plain(node)))


def _pattern(node: nodes.OptionValue) -> Variant:
    if node.kind != "regex" or node.expression is None:
        raise _Unfit
    return pattern_variant(node.expression)
