"""Every form, declared once: its sentence, its syntax and its slots."""

from collections.abc import Mapping
from typing import get_args

from msgspec import Struct

from rulelang.checker import options
from rulelang.ide.forms.slots import Control, Slot
from rulelang.ide.hover_docs import hover_doc
from rulelang.ir.statements import Policy

# Where a new statement goes in a file: after the last that is of its section or an earlier one.
SETUP, STEP, ENDING, ACROSS, TEST = range(5)


class Form(Struct, frozen=True):
    """`sentence` and `syntax` name the slots in braces. `{body}` in the syntax is kept as it stands.

    `label` is its entry in the menu of a list; with none, it only shows what is there.
    """

    label: str
    sentence: str
    syntax: str
    slots: Mapping[str, Slot] = {}
    section: int = STEP
    help: str = ""


def _choice(label: str, choices: Mapping[str, str], lead: str = "") -> Slot:
    return Slot("choice", label, tuple(choices.items()), optional=bool(lead), lead=lead)


def _rows(label: str, *columns: Slot, lead: str = "", before: str = "", joint: str = ", ") -> Slot:
    return Slot("rows", label, optional=bool(lead), lead=lead, before=before, columns=columns, joint=joint)


def _optional(control: Control, label: str, lead: str, before: str) -> Slot:
    return Slot(control, label, optional=True, lead=lead, before=before, starts_as="field")


_CONDITION = Slot("condition", "the condition")
_ENDING = Slot("ending", "where the record goes")
_FIELD = Slot("field", "the field")
_FIELDS = _rows("the fields", _FIELD)
_TARGET = Slot("target", "the field to write")
_VALUE = Slot("value", "the value")
_SOURCE = Slot("value", "the field", starts_as="field")
_SHARE = Slot("value", "the share", starts_as="calculation")
_NAME = Slot("identifier", "the name")
_PORT = Slot("port", "the port")
_COLUMN = Slot("column", "the column")
_TABLE = Slot("table", "the table")
_PAIR = (_TARGET, Slot("value", "the value", lead="=", before=" = "))
_WITH = _rows("other fields", *_PAIR, lead="also set", before=" with ")
_KEYS = _rows("the keys", _COLUMN, _optional("value", "the field", "equals", " = "))
_TYPES = {
    "text": "text",
    "number": "a number",
    "date": "a date",
    "moment": "a moment",
    "boolean": "yes or no",
}
_TYPES |= {"list": "a list", "record": "a record", "any": "anything"}
_TYPES |= {f"list of {item}": f"a list of {item}" for item in ("text", "number", "date", "moment", "record")}
_TYPE = _choice("the type", _TYPES)
_SPAWN = {
    "target": _TARGET,
    "sources": _rows("the sources", _FIELD, _optional("text", "its type", "of type", " as ")),
}
_CASE = {
    "all": _choice("which arms count", {"": "the first match", " all": "every match, as a list"}),
    "target": _TARGET,
}
_SPLIT = {
    "source": _SOURCE,
    "by": Slot("value", "the separator"),
    "into": _rows("the pieces", Slot("target", "a new field")),
}
_TOTAL = {
    "name": _NAME,
    "ports": _rows("the ports", _PORT),
    "by": _rows("the groups", _FIELD, lead="for each", before=" by "),
}
_SETTINGS = {
    "timezone": Form(
        "Time zone",
        "The time zone is {value}",
        "timezone {value}",
        {"value": Slot("text", "a zone, such as Europe/Oslo")},
    ),
    "decimal": Form(
        "Decimal mark",
        "The decimal mark is {value}",
        "decimal {value}",
        {"value": _choice("the mark", {'","': "a comma", '"."': "a point"})},
    ),
    "date order": Form(
        "Date order",
        "Dates are written {value}",
        "date order {value}",
        {"value": _choice("the order", {'"dmy"': "day first", '"mdy"': "month first"})},
    ),
    "currency": Form(
        "Currency sign",
        "Amounts may carry the sign {value}",
        "currency {value}",
        {"value": Slot("text", "the sign")},
    ),
    "language": Form(
        "Language of months",
        "Months are named in {value}",
        "language {value}",
        {"value": Slot("text", "a code, such as es")},
    ),
    "nulls": Form(
        "Texts for no value",
        "These texts mean no value: {texts}",
        "nulls {texts}",
        {"texts": _rows("the texts", Slot("text", "a text"))},
    ),
    "on error": Form(
        "Records that fail",
        "A record that fails {policy}",
        "on error {policy}",
        {
            "policy": _choice(
                "the policy",
                dict(zip(get_args(Policy), ("goes to errors", "is discarded", "stops the run"), strict=True)),
            )
        },
    ),
    "param": Form(
        "Parameter",
        "The parameter {name} is {type} {default}",
        "param {name}: {type}{default}",
        {
            "name": _NAME,
            "type": _TYPE,
            "default": Slot(
                "value", "the default", optional=True, lead="by default", before=" = ", starts_as="number"
            ),
        },
    ),
    "new input": Form(
        "Input fields",
        "Read the field {name} as {type}",
        "input {{\n  {name}: {type}\n}}",
        {"name": Slot("target", "the column"), "type": _TYPE},
    ),
    "file": Form("File layout", "The file's layout", "file {body}"),
}

_STEPS = {
    "new route": Form(
        "Route to ports",
        "When {condition} {ending}",
        "route {{\n  when {condition} {ending}\n}}",
        {"condition": _CONDITION, "ending": _ENDING},
        help="Send records to different outputs.",
    ),
    "new case": Form(
        "Classify",
        "Classify into {target} when {condition} then {value}",
        "case {target} {{\n  when {condition} then {value}\n}}",
        {"target": _TARGET, "condition": _CONDITION, "value": _VALUE},
        help="Fill a field by conditions.",
    ),
    "new lookup": Form(
        "Look up in a table",
        "Look up {target} in {table} by {keys} and take {value}",
        "case {target} using {table} {{\n  keys: {keys}\n  value: {value}\n}}",
        {"target": _TARGET, "table": _TABLE, "keys": _KEYS, "value": _COLUMN},
        help="Fill a field from a spreadsheet.",
    ),
    "set": Form(
        "Set a field",
        "Set {target} to {value}",
        "set {target} = {value}",
        {"target": _TARGET, "value": _VALUE},
        help="A value, a calculation or a function.",
    ),
    "split": Form(
        "Split a field",
        "Split {source} at {by} into {into}",
        "split {source} by {by} into {into}{body}",
        _SPLIT,
        help="Cut text into pieces.",
    ),
    "split matching": Form(
        "Split by a regex",
        "Split {source} into the named groups of {pattern}",
        "split {source} matching {pattern}{body}",
        {"source": _SOURCE, "pattern": Slot("value", "the regex", starts_as="regex")},
    ),
    "spawn": Form(
        "Spawn records",
        "Spawn {target} from {sources}",
        "spawn {target} from {sources}{body}",
        _SPAWN,
        help="Make several records of one.",
    ),
    "new allocation": Form(
        "Share out by a table",
        "Spawn {target} from {sources} for the rows of {table} in proportion to {weight} and copy {copy}",
        "spawn {target} from {sources} using {table} {{\n"
        "  weight: {weight}\n  copy: {copy}\n  balance: 2\n}}",
        _SPAWN | {"table": _TABLE, "weight": _COLUMN, "copy": _COLUMN},
        help="Allocate an amount, to the cent.",
    ),
    "require": Form(
        "Require",
        "Require that {condition} {message}",
        "require {condition}{message}",
        {"condition": _CONDITION, "message": _optional("text", "the message", "or fail with", " else ")},
        help="Send other records to errors.",
    ),
    "needs": Form(
        "Require values", "These must have a value: {fields}", "needs {fields}", {"fields": _FIELDS}
    ),
    "let condition": Form(
        "Name a condition",
        "Let {name} mean that {condition}",
        "let {name} = {condition}",
        {"name": _NAME, "condition": _CONDITION},
    ),
    "let": Form(
        "Name a value", "Let {name} be {value}", "let {name} = {value}", {"name": _NAME, "value": _VALUE}
    ),
    "update": Form(
        "Update fields",
        "Update {fields} to {value}",
        "update {fields} to {value}",
        {"fields": _FIELDS, "value": _VALUE},
    ),
    "rename": Form(
        "Rename a field",
        "Rename {old} to {new}",
        "rename {old} to {new}",
        {"old": _FIELD, "new": Slot("target", "the new name")},
    ),
    "drop": Form("Drop fields", "Drop {fields}", "drop {fields}", {"fields": _FIELDS}),
    "keep": Form(
        "Keep only some fields",
        "Keep only {fields}",
        "keep {fields}",
        {"fields": _rows("the fields", _FIELD, _optional("target", "the new name", "as", " as "))},
    ),
    "ending": Form("Send or discard", "{ending}", "{ending}", {"ending": _ENDING}, ENDING),
}

_ACROSS = {
    "new total": Form(
        "Total",
        "Total {name} of {ports} {by} with the sum of {field}",
        "total {name} from {ports}{by} {{\n  records = count()\n  total = sum({field})\n}}",
        _TOTAL | {"field": _FIELD},
        ACROSS,
        "Add up records, group by group.",
    ),
    "port": Form(
        "Port options",
        "The port {port}",
        "port {port} {body}",
        {"port": _PORT},
        ACROSS,
        "Find repeats, or write a file for each value.",
    ),
    "reconcile": Form(
        "Reconcile",
        "Reconcile {before} as it was read with {after}",
        "reconcile {before} with {after}",
        {"before": _FIELD, "after": _FIELD},
        ACROSS,
        "Show that what came in went out.",
    ),
}

_PARTS = {
    "code": Form("", "", "{body}"),
    "test": Form("", "Test {name}", "test {name} {body}", {"name": Slot("text", "the name")}, TEST),
    "stage": Form("", "Stage {name}", "stage {name} {body}", {"name": Slot("text", "the name")}),
    "input": Form("", "Input fields", "input {body}", section=SETUP),
    "route": Form(
        "",
        "Route each record by {all}",
        "route{all} {body}",
        {"all": _choice("which arms count", {"": "the first match", " all": "every match"})},
    ),
    "case": Form(
        "",
        "Classify into {target} by {all} {on}",
        "case{all} {target}{on} {body}",
        _CASE | {"on": _optional("value", "the subject", "on", " on ")},
    ),
    "lookup": Form(
        "",
        "Look up {target} in {table} by {all}",
        "case{all} {target} using {table} {body}",
        _CASE | {"table": _TABLE},
    ),
    "allocation": Form(
        "",
        "Spawn {target} from {sources} for the rows of {table}",
        "spawn {target} from {sources} using {table}{body}",
        _SPAWN | {"table": _TABLE},
    ),
    "spawn each": Form(
        "",
        "Spawn {target} from each item of {items}",
        "spawn {target} from each {items}{body}",
        {"target": _TARGET, "items": _SOURCE},
    ),
    "spawn matching": Form(
        "",
        "Spawn {target} from the fields that match {pattern}",
        "spawn {target} from fields matching {pattern}{body}",
        {"target": _TARGET, "pattern": Slot("value", "the regex", starts_as="regex")},
    ),
    "set condition": Form(
        "",
        "Set {target} to whether {condition}",
        "set {target} = {condition}",
        {"target": _TARGET, "condition": _CONDITION},
    ),
    "total": Form("", "Total {name} of {ports} {by}", "total {name} from {ports}{by} {body}", _TOTAL, ACROSS),
    "total field": Form(
        "Field",
        "{name} is {value}",
        "{name} = {value}",
        {"name": Slot("target", "the name"), "value": Slot("value", "the value", starts_as="function")},
    ),
    "declaration": Form(
        "Field",
        "{name} is {type} {formats} {names} {optional} {exact}",
        "{name}: {type}{exact}{formats}{names}{optional}",
        {
            "name": Slot("target", "the column"),
            "type": _TYPE,
            "formats": _rows(
                "the formats",
                Slot("text", "a format, such as %d/%m/%Y"),
                lead="written as",
                before=" ",
                joint=" or ",
            ),
            "names": _rows("other names", Slot("text", "a heading"), lead="also called", before=" from "),
            "optional": _choice("optional", {"": "have it", " optional": "have it or not"}, "files"),
            "exact": _choice("padding", {"": "ignored", " exact": "kept"}, "padding is"),
        },
    ),
    "new route arm": Form(
        "When…",
        "When {condition} {ending}",
        "when {condition} {ending}",
        {"condition": _CONDITION, "ending": _ENDING},
    ),
    "new route else": Form("Otherwise…", "Otherwise {ending}", "else {ending}", {"ending": _ENDING}, ENDING),
    "route arm": Form("", "When {condition}", "when {condition} {body}", {"condition": _CONDITION}),
    "route else": Form("", "Otherwise", "else {body}", section=ENDING),
    "arm": Form(
        "When…",
        "When {condition} then {value} {with}",
        "when {condition} then {value}{with}",
        {"condition": _CONDITION, "value": _VALUE, "with": _WITH},
    ),
    "arm on": Form(
        "When it is…",
        "When it is {tests} then {value} {with}",
        "when {tests} then {value}{with}",
        {"tests": _rows("the values", _VALUE), "value": _VALUE, "with": _WITH},
    ),
    "share": Form(
        "A share for every record",
        "Always spawn {value} {with}",
        "when true then {value}{with}",
        {"value": _SHARE, "with": _WITH},
    ),
    "else": Form(
        "Otherwise…",
        "Otherwise {value} {with}",
        "else {value}{with}",
        {"value": _VALUE, "with": _WITH},
        ENDING,
    ),
    "with": Form(
        "Fields for every arm",
        "Always set {fields}",
        "with {fields}",
        {"fields": _rows("the fields", *_PAIR)},
        SETUP,
    ),
}

_OPTION_SLOTS = {
    **dict.fromkeys(("value", "formula", "condition", "type", "operator", "weight"), _COLUMN),
    **dict.fromkeys(("sheet", "encoding", "delimiter", "decimal"), Slot("text", "the text")),
    "keys": _KEYS,
    "tests": _KEYS,
    "copy": _rows("the columns", _COLUMN, _optional("target", "the field", "as", " as ")),
    "where": _CONDITION,
    "header": Slot("number", "the row, or none", (("none", "none"),)),
    "balance": Slot("number", "the decimal places"),
    "skip": _rows("the regexes", Slot("value", "the regex", starts_as="regex")),
    "starts": Slot("value", "the regex", starts_as="regex"),
    "records": Slot("target", "the path"),
    "unique": _FIELDS,
    "files by": _FIELD,
    "repeats": _PORT,
}

# Where the name alone makes no sentence.
_OPTION_LEADS = {"skip": "Skip the rows that match", "starts": "A record starts where a line matches"}


def option_form(name: str, known: options.Known) -> str:
    """The name of an option's form. `unmatched` has other words in a `case` than in a `spawn`."""
    return f"{name}: {' '.join(known[name])}".strip()


def _option_forms() -> dict[str, Form]:
    found = {}
    for known in (options.SPLIT, options.CASE_TABLE, options.SPAWN_TABLE, options.FILE, options.PORT):
        for name, words in known.items():
            slot = _OPTION_SLOTS.get(name) or _choice(name, {word: word for word in words if word != "list"})
            key, label, doc = (
                "condition" if name == "where" else "value",
                name.capitalize(),
                hover_doc(f"{name}:"),
            )
            help = doc.text.replace("`", "") if doc else ""
            found[option_form(name, known)] = Form(
                label,
                f"{_OPTION_LEADS.get(name, label)} {{{key}}}",
                f"{name}: {{{key}}}",
                {key: slot},
                SETUP,
                help,
            )
    return found


FORMS = {
    **{
        name: Form(each.label, each.sentence, each.syntax, each.slots, SETUP)
        for name, each in _SETTINGS.items()
    },
    **_STEPS,
    **_ACROSS,
    **_PARTS,
    **_option_forms(),
}
STEPS = tuple(_STEPS)
TOP_LEVEL = (*_STEPS, *_ACROSS, *_SETTINGS)
