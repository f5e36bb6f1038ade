"""An expression as a form shows it: a literal, a field, a calculation, a call, a construct or its text."""

import re
from collections.abc import Mapping, Sequence
from typing import Literal, assert_never

from msgspec import Struct

from rulelang.diagnostics import Refused
from rulelang.ide.forms.constructs import ATOM, COMPARISON, CONSTRUCTS, FALLBACK, OPEN, PRODUCT, SUM, UNARY
from rulelang.ide.forms.names import Names, is_name, label_of
from rulelang.ide.forms.operators import AS_TEXT, COMPARISONS, in_words
from rulelang.source import Source
from rulelang.syntax import nodes, words
from rulelang.syntax.parser import parse_expression
from rulelang.values import shift
from rulelang.values.errors import EvalError
from rulelang.values.json_text import describe
from rulelang.values.patterns import pattern_of

Kind = Literal[
    "text", "number", "boolean", "null", "regex", "field", "list", "calculation", "function", "formula",
    "record", "comparison", "construct",
    "name", "key",  # in a construct: what a loop calls its item, and a field inside a value
    "to", "discard", "reject",  # the ways to end a record's path
]  # fmt: skip

_UNITS = (*shift.CALENDAR_DAYS, *shift.CALENDAR_MONTHS, *shift.CLOCK_MICROSECONDS)
# Each step of a calculation, with its label.
STEPS = {"+": "+", "-": "−", "*": "×", "/": "÷", "%": "remainder by"} | {
    f"{sign} {unit}": f"{label} {unit}" for unit in _UNITS for sign, label in (("+", "+"), ("-", "−"))
}


class Value(Struct, frozen=True):
    """`text` is a literal's value, a field's label, a formula, or names a function, operator or construct."""

    kind: Kind
    text: str = ""
    parts: "tuple[Value, ...]" = ()
    steps: tuple[str, ...] = ()  # of a calculation: one before each part but the first; of a record: its keys
    flags: str = ""  # of a regex; of a comparison, "i" if it ignores case


def value_of(node: nodes.Expression) -> Value:
    if is_name(node):
        return Value("field", label_of(node.span.text))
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
            return Value("list", parts=_values(node.items))
        case nodes.RecordLiteral():
            keys = tuple(each.key.text for each in node.entries)
            return Value("record", parts=_values([each.value for each in node.entries]), steps=keys)
        case nodes.Call() if node.function.text.isidentifier():
            return _call(node.function.text, _values(node.arguments))
        case nodes.Arithmetic():
            return _arithmetic(node)
        case nodes.Comparison() if _operator(node) in COMPARISONS:
            return _comparison(node)
        case nodes.Path() if not any(isinstance(step, nodes.Method) for step in node.steps):
            return _path(node)
        case nodes.Negate() | nodes.Not():
            return _construct("not" if isinstance(node, nodes.Not) else "negate", value_of(node.operand))
        case nodes.Logic() if len(node.operands) > 1:
            return _construct(node.operator, *_values(node.operands))
        case nodes.Fallback():
            return _construct("fallback", *_values(node.operands))
        case nodes.Conditional():
            return _construct("if", *_values([node.condition, node.then, node.otherwise]))
        case nodes.Loop():
            name = "each where" if node.where and node.result else node.keyword
            parts = _values([each for each in (node.items, node.where, node.result) if each])
            return _construct(name, Value("name", node.variable.text), *parts)
    return Value("formula", node.span.text)


def _values(parts: Sequence[nodes.Expression]) -> tuple[Value, ...]:
    return tuple(map(value_of, parts))


def _construct(name: str, *parts: Value) -> Value:
    return Value("construct", name, parts)


def _call(name: str, parts: tuple[Value, ...]) -> Value:
    if name == "count" and len(parts) < 2:
        return _construct("count where" if parts else "count", *parts)
    is_figure = name in ("sum", "average", "min", "max") and len(parts) == 1
    return Value("construct" if is_figure else "function", name, parts)


def _arithmetic(node: nodes.Arithmetic) -> Value:
    parts = _values([node.first, *(term.operand for term in node.terms)])
    steps = tuple(f"{term.operator} {term.unit or ''}".strip() for term in node.terms)
    return Value("calculation", parts=parts, steps=steps)


def _operator(node: nodes.Comparison) -> str:
    return node.operator.text + AS_TEXT * node.alphabetically


def _comparison(node: nodes.Comparison) -> Value:
    parts = _values(node.operands)
    if node.operator.text in ("in", "not in") and isinstance(node.operands[1], nodes.Group):
        parts = parts[0], Value("list", parts=_values(node.operands[1].items))
    return Value("comparison", _operator(node), parts, flags="i" * node.ignoring_case)


def _path(node: nodes.Path) -> Value:
    found = value_of(node.base)
    for step in node.steps:
        if isinstance(step, nodes.Index):
            found = _construct("item", found, value_of(step.index))
        elif isinstance(step, nodes.Member):
            found = _construct("member", found, Value("key", step.name))
    return found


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


def written(value: Value, names: Names, needs: int = OPEN) -> str:
    """As rules write it, in parentheses unless it binds as tightly as it `needs`. Raises Refused."""
    text, binds = _written(value, names)
    return text if binds >= needs else f"({text})"


def _written(value: Value, names: Names) -> tuple[str, int]:
    match value.kind:
        case "text":
            text = words.text_literal(value.text)
        case "number":
            return number_literal(value.text), UNARY if "-" in value.text else ATOM
        case "boolean":
            text = "true" if value.text == "true" else "false"
        case "null" | "discard":
            text = value.kind
        case "regex":
            text = regex_literal(value.text, value.flags)
        case "field":
            text = names.written(value.text)
        case "name":
            text = identifier(value.text)
        case "key":
            text = words.written_name(value.text)
        case "to":
            text = f"to {port_name(value.text)}"
        case "reject":
            text = f"reject {words.text_literal(value.text)}"
        case "list" | "function":
            items = ", ".join(written(part, names) for part in value.parts)
            text = f"[{items}]" if value.kind == "list" else f"{identifier(value.text)}({items})"
        case "record":
            pairs = zip(value.steps, value.parts, strict=False)
            items = ", ".join(f"{words.written_name(key)}: {written(part, names)}" for key, part in pairs)
            text = f"{{ {items} }}" if items else "{}"
        case "calculation":
            return _written_calculation(value, names)
        case "comparison":
            return _written_comparison(value, names)
        case "construct":
            return _written_construct(value, names)
        case "formula":
            return _written_formula(value.text)
        case _:
            assert_never(value.kind)
    return text, ATOM


def _written_calculation(value: Value, names: Names) -> tuple[str, int]:
    if len(value.parts) != len(value.steps) + 1 or not {*value.steps} <= STEPS.keys():
        raise Refused("this calculation is not complete")
    pieces, only_adds = [], all(step[0] in "+-" for step in value.steps)
    for step, part in zip(("", *value.steps), value.parts, strict=True):
        sign, _, unit = step.partition(" ")
        pieces += [sign, written(part, names, PRODUCT if only_adds else UNARY), unit]
    return " ".join(filter(None, pieces)), SUM if any(step[0] in "+-" for step in value.steps) else PRODUCT


def _written_comparison(value: Value, names: Names) -> tuple[str, int]:
    operator = COMPARISONS.get(value.text)
    if len(value.parts) != (len(operator.takes) if operator else 1):
        raise Refused("this comparison is not complete")
    if operator is None:
        return _written(value.parts[0], names)
    subject, *others = (written(each, names, FALLBACK) for each in value.parts)
    ending = "ignoring case" * ("i" in value.flags and operator.folds)
    spelling = value.text.removesuffix(AS_TEXT)
    text = " ".join(filter(None, (subject, spelling, " and ".join(others), ending)))
    return text + AS_TEXT * (spelling != value.text), COMPARISON


def _written_construct(value: Value, names: Names) -> tuple[str, int]:
    own, parts = CONSTRUCTS.get(value.text), value.parts
    if own is None or (len(parts) < 2 if own.repeats else len(parts) != len(own.starts_as)):
        raise Refused("this value is not complete")
    if own.repeats:
        return own.syntax.join(written(part, names, own.needs[0]) for part in parts), own.binds
    if parts and parts[0].kind == "name":
        names = names.with_item(parts[0].text, identifier(parts[0].text))
    needs = [*own.needs, *[OPEN] * len(parts)]
    return own.syntax.format(*(written(part, names, needs[at]) for at, part in enumerate(parts))), own.binds


def _written_formula(text: str) -> tuple[str, int]:
    parsed = parse_expression(Source.of_file("", text))
    if parsed.tree is None or parsed.diagnostics:
        raise Refused(parsed.diagnostics[0].message, parsed.diagnostics[0].hint)
    is_atom = isinstance(parsed.tree, nodes.Literal | nodes.Name | nodes.Path | nodes.Call | nodes.Group)
    return parsed.tree.span.text, ATOM if is_atom else OPEN


def phrase(value: Value, types: Mapping[str, str]) -> str:
    """The value in a sentence. `types` are those of the fields, by their labels."""
    parts = [phrase(part, types) for part in value.parts]
    enclosed = [
        f"({text})" if _is_loose(part) else text for part, text in zip(value.parts, parts, strict=True)
    ]
    match value.kind:
        case "text":
            return f"“{value.text}”"
        case "regex":
            return f"/{value.text}/{value.flags}"
        case "null":
            return "nothing"
        case "list":
            return ", ".join(parts[:8]) + (f" and {len(parts) - 8:,} more" if len(parts) > 8 else "")
        case "record":
            return f"({', '.join(f'{key}: {part}' for key, part in zip(value.steps, parts, strict=True))})"
        case "function":
            return f"{value.text}({', '.join(parts)})"
        case "calculation":
            inner = [
                f"({text})" if part.kind == "calculation" else text
                for part, text in zip(value.parts, enclosed, strict=True)
            ]
            rest = (
                f" {STEPS[step[0]]} {text} {step[2:]}".rstrip()
                for step, text in zip(value.steps, inner[1:], strict=True)
            )
            return inner[0] + "".join(rest)
        case "comparison":
            operator = in_words(value.text, types.get(value.parts[0].text, ""))
            text = f"{enclosed[0]} {operator} {' and '.join(enclosed[1:])}".strip()
            return text + ", ignoring case" * ("i" in value.flags)
        case "construct":
            own = CONSTRUCTS[value.text]
            if own.repeats:
                return f" {own.sentence} ".join(enclosed)
            return f"{own.label * bool(own.group)} {own.sentence.format(*enclosed)}".strip()
        case "number" | "boolean" | "field" | "formula" | "name" | "key" | "to" | "discard" | "reject":
            return " ".join(value.text.split())
        case _:
            assert_never(value.kind)


def _is_loose(value: Value) -> bool:
    """Whether a reader could not tell where it ends, in a longer sentence."""
    return value.kind == "construct" and (CONSTRUCTS[value.text].binds < SUM or value.text == "count where")
