"""The form that shows a node of the syntax tree, with the values of its slots."""

from collections.abc import Iterable
from typing import Any, assert_never

from msgspec import Struct

from rulelang.checker import options
from rulelang.ide.forms.catalog import FORMS, option_form
from rulelang.ide.forms.names import is_name, label_of
from rulelang.ide.forms.slots import Slot
from rulelang.ide.forms.values import Value, value_of
from rulelang.syntax import nodes, words


class Filled(Struct, frozen=True):
    """A form's name and values. Its condition is edited as a tree, and so is kept apart."""

    form: str
    values: dict[str, Any]
    condition: nodes.Expression | None = None


def filled(node: nodes.Node, owner: nodes.Node | None, known: options.Known) -> Filled | None:
    """None for a node that no form can show whole. `known` are the options of its owner."""
    if isinstance(node, nodes.Option | nodes.Where):
        found = _option(node, known)
    else:
        found = _statement(node) if isinstance(node, nodes.Statement) else _part(node, owner)
    slots = FORMS[found.form].slots if found else {}
    fits = all(
        found and found.values[name] in dict(slot.choices)
        for name, slot in slots.items()
        if slot.control == "choice"
    )
    return found if fits else None


def _form(form: str, condition: nodes.Expression | None = None, /, **values: Any) -> Filled:
    return Filled(form, values, condition)


def _label(node: nodes.Node | None) -> str:
    return label_of(node.span.text) if node else ""


def _labels(parts: Iterable[nodes.Node]) -> list[list[str]]:
    return [[_label(part)] for part in parts]


def _type(type: nodes.TypeName) -> str:
    return "list of " * type.lists + type.name.text


def _is_condition(node: nodes.Expression) -> bool:
    return isinstance(node, nodes.Comparison | nodes.Logic | nodes.Not)


def _statement(node: nodes.Statement) -> Filled | None:
    match node:
        case nodes.Input() | nodes.FileOptions():
            return _form("input" if isinstance(node, nodes.Input) else "file")
        case nodes.Param():
            default = node.default and value_of(node.default)
            return _form("param", name=node.name.text, type=_type(node.type), default=default)
        case nodes.Setting():
            is_choice = FORMS[node.name].slots["value"].control == "choice"
            return _form(
                node.name, value=words.text_literal(node.value.value) if is_choice else node.value.value
            )
        case nodes.Nulls() if all(text.value for text in node.texts):
            return _form("nulls", texts=[[text.value] for text in node.texts])
        case nodes.OnError():
            return _form("on error", policy=node.policy.text)
        case nodes.PortOptions():
            return _form("port", port=node.port.text)
        case nodes.Total():
            return _form("total", name=node.name.text, ports=_labels(node.ports), by=_labels(node.by))
        case nodes.Reconcile():
            return _form("reconcile", before=_label(node.before), after=_label(node.after))
        case nodes.Set() if _is_condition(node.value):
            return _form("set condition", node.value, target=_label(node.target))
        case nodes.Set():
            return _form("set", target=_label(node.target), value=value_of(node.value))
        case nodes.Let() if _is_condition(node.value):
            return _form("let condition", node.value, name=node.name.text)
        case nodes.Let():
            return _form("let", name=node.name.text, value=value_of(node.value))
        case nodes.Drop():
            return _form("drop", fields=_labels(node.targets))
        case nodes.Update():
            return _form("update", fields=_labels(node.targets), value=value_of(node.value))
        case nodes.Keep():
            return _form(
                "keep", fields=[[_label(each.source), _label(each.alias) or None] for each in node.fields]
            )
        case nodes.Rename():
            return _form("rename", old=_label(node.old), new=_label(node.new))
        case nodes.Require():
            return _form("require", node.condition, message=node.message and node.message.value)
        case nodes.Needs() if all(map(is_name, node.fields)):
            return _form("needs", fields=_labels(node.fields))
        case nodes.Stage() | nodes.Test():
            return _form("stage" if isinstance(node, nodes.Stage) else "test", name=node.name.value)
        case nodes.Deliver():
            return _form("ending", ending=Value("to", node.port.text))
        case nodes.Discard():
            return _form("ending", ending=Value("discard"))
        case nodes.Reject():
            return _form("ending", ending=Value("reject", node.message.value))
        case nodes.Route():
            return _form("route", all=" all" * node.all)
        case nodes.Case() if not (node.table and node.subject):
            head = {"all": " all" * node.all, "target": _label(node.target)}
            if node.table:
                return _form("lookup", **head, table=node.table.value)
            return _form("case", **head, on=node.subject and value_of(node.subject))
        case nodes.Split() if node.targets:
            return _form(
                "split", source=value_of(node.source), by=value_of(node.pattern), into=_labels(node.targets)
            )
        case nodes.Split():
            return _form("split matching", source=value_of(node.source), pattern=value_of(node.pattern))
        case nodes.Spawn():
            return _spawn(node)
        case nodes.Include() | nodes.Nulls() | nodes.Function() | nodes.Needs() | nodes.Case():
            return None
        case _:
            assert_never(node)


def _spawn(node: nodes.Spawn) -> Filled | None:
    target, sources = _label(node.target), node.sources
    if isinstance(sources, nodes.NamedSources):
        rows = [[_label(each.field), each.type_id and each.type_id.text] for each in sources.fields]
        if node.table:
            return _form("allocation", target=target, sources=rows, table=node.table.value)
        return _form("spawn", target=target, sources=rows)
    if node.table:
        return None
    if isinstance(sources, nodes.EachSource):
        return _form("spawn each", target=target, items=value_of(sources.items))
    return _form("spawn matching", target=target, pattern=value_of(sources.pattern))


def _assignments(extras: Iterable[nodes.With]) -> list[list[Any]]:
    return [[_label(each.target), value_of(each.value)] for extra in extras for each in extra.assignments]


def _part(node: nodes.Node, owner: nodes.Node | None) -> Filled | None:
    match node:
        case nodes.Declaration():
            return _form(
                "declaration",
                name=_label(node.target),
                type=_type(node.type),
                formats=[[each.value] for each in node.type.formats],
                names=[[each.value] for each in node.other_names],
                optional=" optional" * node.optional,
                exact=" exact" * node.type.exact,
            )
        case nodes.TotalField():
            return _form("total field", name=_label(node.name), value=value_of(node.value))
        case nodes.RouteArm():
            return _form("route arm" if node.condition else "route else", node.condition)
        case nodes.With():
            return _form("with", fields=_assignments([node]))
        case nodes.ValueArm():
            result = {"value": value_of(node.value), "with": _assignments(node.extras)}
            if not node.tests:
                return _form("else", **result)
            if isinstance(owner, nodes.Case) and owner.subject:
                return _form("arm on", tests=[[value_of(test)] for test in node.tests], **result)
            if len(node.tests) == 1:
                is_always = isinstance(owner, nodes.Spawn) and node.tests[0].span.text == "true"
                return _form("share", **result) if is_always else _form("arm", node.tests[0], **result)
    return None


def _option(node: nodes.Option | nodes.Where, known: options.Known) -> Filled | None:
    if node.name.text not in known:
        return None
    form = option_form(node.name.text, known)
    if isinstance(node, nodes.Where):
        return _form(form, node.condition)
    slot = FORMS[form].slots["value"]
    rows = [_option_row(each, slot.columns or (slot,)) for each in node.values]
    if None in rows or (len(rows) > 1 and not slot.columns):
        return None
    return _form(form, value=rows if slot.columns else (rows[0] or [])[0])


_TOKENS = {
    "text": ("text",),
    "number": ("number", "word"),
    "value": ("regex",),
    "column": ("word", "field", "text"),
}


def _option_row(node: nodes.OptionValue | nodes.ListOption, slots: tuple[Slot, ...]) -> list[Any] | None:
    first, more = slots[0].control, slots[1].control if len(slots) > 1 else None
    if (
        isinstance(node, nodes.ListOption)
        or node.kind not in _TOKENS.get(first, ("word", "field"))
        or (node.expression and "value" not in (first, more))
        or (node.alias and more != "target")
        or node.steps
    ):
        return None
    if node.kind == "regex":
        source, _, flags = node.span.text[1:].rpartition("/")
        return [Value("regex", source, flags=flags)]
    text = _label(node.word) if first in ("field", "target") else node.word.text
    alias = node.alias and label_of(words.written_name(node.alias.text))
    return [text, value_of(node.expression) if node.expression else alias] if more else [text]
