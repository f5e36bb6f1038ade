"""The form that shows a node of the syntax tree, with the values of its slots."""

from collections.abc import Iterable, Mapping
from typing import Any, assert_never

from msgspec import Struct

from rulelang.ide.forms.catalog import FORMS
from rulelang.ide.forms.names import label_of
from rulelang.ide.forms.option_filling import option_value, pattern_variant
from rulelang.ide.forms.slots import Form, Slot, Variant
from rulelang.ide.forms.values import Value, value_of
from rulelang.library import FUNCTIONS
from rulelang.syntax import nodes, words


class Filled(Struct, frozen=True):
    """A form's name and values. Its condition is edited as a tree, and so is kept apart."""

    form: str
    values: dict[str, Any]
    condition: nodes.Expression | None = None


def filled(node: nodes.Node, owner: nodes.Node | None, options: Mapping[str, str]) -> Filled | None:
    """None for a node that no form can show whole. `options` has the form of each option of its owner."""
    if isinstance(node, nodes.Option | nodes.Where):
        found = _option(node, options[node.name.text]) if node.name.text in options else None
    else:
        found = _statement(node) if isinstance(node, nodes.Statement) else _part(node, owner)
    return found if found and _all_fit(FORMS[found.form], found.values) else None


def _all_fit(form: Form, values: Mapping[str, Any]) -> bool:
    return all(_fits(slot, values.get(name)) for name, slot in form.slots.items())


def _fits(slot: Slot, value: Any) -> bool:
    """Whether the slot would write it again. An optional one would leave out empty text, as in `a as ""`."""
    if slot.optional and not value:
        return slot.control != "text" or value is None
    if isinstance(value, Variant):
        return _all_fit(slot.variants[value.name], value.values)
    if slot.control == "rows":
        return all(_fits(*each) for row in value for each in zip(slot.columns, row, strict=True))
    return slot.control != "choice" or value in dict(slot.choices)


def _form(form: str, condition: nodes.Expression | None = None, /, **values: Any) -> Filled:
    return Filled(form, values, condition)


def _label(node: nodes.Node | None) -> str:
    return label_of(node.span.text) if node else ""


def _unless_empty(node: nodes.Text | None) -> str | None:
    """An empty message or cause means the same as none."""
    return node.value if node and node.value else None


def _labels(parts: Iterable[nodes.Node]) -> list[list[str]]:
    return [[_label(part)] for part in parts]


def _groupings(parts: Iterable[nodes.Target | nodes.ItemGrouping]) -> list[list[Variant]]:
    def grouping(node: nodes.Target | nodes.ItemGrouping) -> Variant:
        if isinstance(node, nodes.Target):
            return Variant("field", {"field": _label(node)})
        name, items = _label(node.name), value_of(node.items)
        is_own = items.kind == "function" and items.text not in FUNCTIONS
        if is_own and [part.kind for part in items.parts] == ["field"]:
            return Variant("hierarchy", {"name": name, "tree": items.text, "field": items.parts[0].text})
        return Variant("items", {"name": name, "items": items})

    return [[grouping(each)] for each in parts]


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
        case nodes.Nulls():
            return _form("nulls", value=[[value_of(text)] for text in node.texts])
        case nodes.Include():
            return _form("include", path=node.path.value)
        case nodes.Function():
            parameters = [[each.name.text, each.type and _type(each.type)] for each in node.parameters]
            return _form("function", name=node.name.text, parameters=parameters, value=value_of(node.body))
        case nodes.Hierarchy():
            return _form("hierarchy", name=node.name.text, table=node.table.value)
        case nodes.OnError():
            return _form("on error", value=" ".join(each.text for each in (node.policy, node.form) if each))
        case nodes.PortOptions():
            return _form("port", port=node.port.text)
        case nodes.Total():
            return _form("total", name=node.name.text, ports=_labels(node.ports), by=_groupings(node.by))
        case nodes.Ensure():
            groups = {"ports": _labels(node.ports), "by": _groupings(node.by)}
            return _form("ensure", node.condition, **groups, message=_unless_empty(node.message))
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
            return _form("drop", fields=_selectors(node.targets))
        case nodes.Update():
            return _form("update", fields=_selectors(node.targets), value=value_of(node.value))
        case nodes.Keep():
            return _form(
                "keep", fields=[[_label(each.source), _label(each.alias) or None] for each in node.fields]
            )
        case nodes.Rename():
            return _form("rename", old=_label(node.old), new=_label(node.new))
        case nodes.Require():
            return _form("require", node.condition, message=_unless_empty(node.message))
        case nodes.Needs():
            return _form("needs", fields=[[value_of(each)] for each in node.fields])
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
        case nodes.Case():
            head = {"all": " all" * node.all, "target": _label(node.target)}
            if node.table:
                return None if node.subject else _form("lookup", **head, table=node.table.value)
            return (
                _form("case on", **head, on=value_of(node.subject)) if node.subject else _form("case", **head)
            )
        case nodes.Split() if node.targets:
            return _form(
                "split", source=value_of(node.source), by=value_of(node.pattern), into=_labels(node.targets)
            )
        case nodes.Split():
            return _form("split matching", source=value_of(node.source), pattern=value_of(node.pattern))
        case nodes.Spawn():
            own = {"target": _label(node.target), "sources": _sources(node.sources)}
            return _form("allocation", **own, table=node.table.value) if node.table else _form("spawn", **own)
        case _:
            assert_never(node)


def _selectors(targets: Iterable[nodes.Selector]) -> list[list[Variant]]:
    def selector(node: nodes.Selector) -> Variant:
        if isinstance(node, nodes.EveryText):
            return Variant("text", {})
        if not isinstance(node, nodes.MatchingFields):
            return Variant("field", {"field": _label(node)})
        return Variant(
            "matching", {"pattern": pattern_variant(node.pattern), "depth": " everywhere" * node.everywhere}
        )

    return [[selector(each)] for each in targets]


def _sources(node: nodes.NamedSources | nodes.MatchingSources | nodes.EachSource) -> Variant:
    match node:
        case nodes.NamedSources():
            rows = [[_label(each.field), each.type_id and each.type_id.text] for each in node.fields]
            return Variant("named", {"fields": rows})
        case nodes.EachSource():
            return Variant("each", {"items": value_of(node.items)})
        case nodes.MatchingSources():
            return Variant("matching", {"pattern": pattern_variant(node.pattern)})
        case _:
            assert_never(node)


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
                optional="optional" * node.optional,
                exact="exact" * node.type.exact,
            )
        case nodes.TotalField():
            return _form("total field", name=_label(node.name), value=value_of(node.value))
        case nodes.TestNow():
            return _form("test now", moment=node.moment.value)
        case nodes.TestParam():
            return _form("test param", name=node.name.text, value=value_of(node.value))
        case nodes.Given():
            return _form("given", record=value_of(node.record))
        case nodes.Expect() if expected := _expected(node):
            return _form("expect", expected=expected)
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


def _expected(node: nodes.Expect) -> Variant | None:
    match node.port.text, node.detail:
        case "nothing", None:
            return Variant("nothing")
        case "errors" | "failure" as name, nodes.Text() | None as cause:
            return Variant(name, {"cause": _unless_empty(cause)})
        case port, nodes.RecordLiteral() | None as fields:
            return Variant("record", {"port": port, "fields": fields and value_of(fields)})
    return None


def _option(node: nodes.Option | nodes.Where, form: str) -> Filled | None:
    if isinstance(node, nodes.Where):
        return _form(form, node.condition)
    value = option_value(node, FORMS[form].slots["value"])
    return None if value is None else _form(form, value=value)
