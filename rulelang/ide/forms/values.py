"""An expression as a form shows it: a literal, a field, a calculation, a call, or else its text."""

import re
from typing import Literal, assert_never

from msgspec import Struct

from rulelang.diagnostics import Refused
from rulelang.ide.forms.names import Names, is_name, label_of
from rulelang.source import Source
from rulelang.syntax import nodes, words
from rulelang.syntax.parser import parse_expression
from rulelang.values import shift
from rulelang.values.errors import EvalError
from rulelang.values.json_text import describe
from rulelang.values.patterns import pattern_of

Kind = Literal[
    "text", "number", "boolean", "null", "regex", "field", "list", "calculation", "function", "formula",
    "to", "discard", "reject",  # the ways to end a record's path
]  # fmt: skip

_UNITS = (*shift.CALENDAR_DAYS, *shift.CALENDAR_MONTHS, *shift.CLOCK_MICROSECONDS)
# Each step of a calculation, with its label.
STEPS = {"+": "+", "-": "−", "*": "×", "/": "÷", "%": "remainder by"} | {
    f"{sign} {unit}": f"{label} {unit}" for unit in _UNITS for sign, label in (("+", "+"), ("-", "−"))
}


class Value(Struct, frozen=True):
    """`text` is a literal's value, a field's label, a function's name or a formula."""

    kind: Kind
    text: str = ""
    parts: "tuple[Value, ...]" = ()
    steps: tuple[str, ...] = ()  # of a calculation: one before each part but the first
    flags: str = ""  # of a regex


def value_of(node: nodes.Expression) -> Value:
    match node:
        case nodes.Group(items=(only,)):
            return value_of(only)
        case nodes.Text():
            return Value("text", node.value)
        case nodes.Literal(value=None):
            return Value("null")
        case nodes.Literal(value=bool()):
            return Value("boolean", str(node.value).lower())
        case nodes.Literal() | nodes.Negate(operand=nodes.Literal()) if _is_number(node.span.text):
            return Value("number", node.span.text)
        case nodes.Regex():
            return Value("regex", node.span.text[1 : node.span.text.rindex("/")], flags=node.flags)
        case nodes.ListLiteral() | nodes.Group():
            return Value("list", parts=tuple(map(value_of, node.items)))
        case nodes.Call() if node.function.text.isidentifier():
            return Value("function", node.function.text, tuple(map(value_of, node.arguments)))
        case nodes.Arithmetic():
            parts = (node.first, *(term.operand for term in node.terms))
            steps = tuple(f"{term.operator} {term.unit or ''}".strip() for term in node.terms)
            return Value("calculation", parts=tuple(map(value_of, parts)), steps=steps)
    return Value("field", label_of(node.span.text)) if is_name(node) else Value("formula", node.span.text)


def _is_number(text: str) -> bool:
    return bool(re.fullmatch(f"-?{words.NUMBER_PATTERN}", text))


def number_literal(text: str) -> str:
    if not _is_number(text := text.strip()):
        raise Refused(
            f"{words.text_literal(text)} is not a number", "write it as 1234.5, with no other signs"
        )
    return text


def regex_literal(source: str, flags: str = "") -> str:
    try:
        pattern_of(source)
    except EvalError as fault:
        raise Refused(describe(fault), fault.hint) from None
    escaped = re.sub(r"(\\.|\[(?:[^\]\\\n]|\\.)*\])|/", lambda found: found[1] or r"\/", source)
    if not re.fullmatch(words.REGEX_PATTERN, literal := f"/{escaped}/{flags}"):
        raise Refused("a pattern cannot be empty, or hold a line break", r"for a line break, write \n")
    return literal


def port_name(text: str) -> str:
    return text if text in ("true", "false") else identifier(text)


def identifier(text: str) -> str:
    """The name of a `let`, a param or a function."""
    name = "_".join(text.split())
    if words.written_name(name) != name:
        why = "is a word of the language" if name in words.RESERVED else "cannot be a name here"
        raise Refused(f"{words.text_literal(text)} {why}", "use letters, digits and `_`, with a letter first")
    return name


def written(value: Value, names: Names, is_operand: bool = False) -> str:
    """The value as rules write it. Raises Refused."""
    match value.kind:
        case "text":
            return words.text_literal(value.text)
        case "number":
            return number_literal(value.text)
        case "boolean":
            return "true" if value.text == "true" else "false"
        case "null" | "discard":
            return value.kind
        case "regex":
            return regex_literal(value.text, value.flags)
        case "field":
            return names.written(value.text)
        case "to":
            return f"to {port_name(value.text)}"
        case "reject":
            return f"reject {words.text_literal(value.text)}"
        case "list" | "function":
            items = ", ".join(written(part, names) for part in value.parts)
            return f"[{items}]" if value.kind == "list" else f"{identifier(value.text)}({items})"
        case "calculation":
            return _calculation(value, names)
        case "formula":
            return _formula(value.text, is_operand)
        case _:
            assert_never(value.kind)


def _calculation(value: Value, names: Names) -> str:
    if len(value.parts) != len(value.steps) + 1 or not {*value.steps} <= STEPS.keys():
        raise Refused("this calculation is not complete")
    pieces, only_adds = [], all(step[0] in "+-" for step in value.steps)
    for step, part in zip(("", *value.steps), value.parts, strict=True):
        text, (sign, _, unit) = written(part, names, is_operand=True), step.partition(" ")
        if part.steps and not (only_adds and all(inner in "*/%" for inner in part.steps)):
            text = f"({text})"
        pieces += [sign, text, unit]
    return " ".join(filter(None, pieces))


def _formula(text: str, is_operand: bool) -> str:
    parsed = parse_expression(Source.of_file("", text))
    if parsed.tree is None or parsed.diagnostics:
        raise Refused(parsed.diagnostics[0].message, parsed.diagnostics[0].hint)
    is_loose = isinstance(
        parsed.tree,
        nodes.Comparison
        | nodes.Not
        | nodes.Logic
        | nodes.Conditional
        | nodes.Loop
        | nodes.Fallback
        | nodes.Arithmetic,
    )
    return f"({parsed.tree.span.text})" if is_operand and is_loose else parsed.tree.span.text


def phrase(value: Value) -> str:
    """The value in a sentence."""
    parts = [phrase(part) for part in value.parts]
    match value.kind:
        case "text":
            return f"“{value.text}”"
        case "regex":
            return f"/{value.text}/{value.flags}"
        case "null":
            return "nothing"
        case "list":
            return ", ".join(parts[:8]) + (f" and {len(parts) - 8:,} more" if len(parts) > 8 else "")
        case "function":
            return f"{value.text}({', '.join(parts)})"
        case "calculation":
            inner = [
                f"({text})" if part.steps else text for part, text in zip(value.parts, parts, strict=True)
            ]
            rest = (
                f" {STEPS[step[0]]} {text} {step[2:]}".rstrip()
                for step, text in zip(value.steps, inner[1:], strict=True)
            )
            return inner[0] + "".join(rest)
        case "number" | "boolean" | "field" | "formula" | "to" | "discard" | "reject":
            return " ".join(value.text.split())
        case _:
            assert_never(value.kind)
