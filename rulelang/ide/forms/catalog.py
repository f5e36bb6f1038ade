"""The form of every statement and of its parts, declared once: its sentence, its syntax and its slots.

A form whose name starts with `new` adds a statement together with the parts that it cannot do without.
"""

from collections.abc import Mapping

from msgspec.structs import replace

from rulelang.checker import options
from rulelang.ide.forms import common_slots as common
from rulelang.ide.forms.common_slots import (
    CONDITION,
    FIELD,
    LINE,
    NAME,
    PATTERN,
    SOURCE,
    TARGET,
    VALUE,
    choice,
    optional,
    rows,
    variant,
)
from rulelang.ide.forms.constructs import FALLBACK
from rulelang.ide.forms.operators import in_words
from rulelang.ide.forms.option_forms import OPTION_FORMS, first_option
from rulelang.ide.forms.slots import ACROSS, ENDING, SETUP, TEST, Form, Slot
from rulelang.ide.forms.table_slots import IN_STEPS, NEW_TABLE, RESULTS, SHARES, TABLE, TREES
from rulelang.ide.forms.values import Value
from rulelang.ir.statements import ERRORS_PORT

_ENDING = Slot("ending", "where the record goes")
_OUTPUT = Slot("output", "the port")
_TITLE = Slot("text", "the name")
_PLAIN = replace(VALUE, needs=FALLBACK, offers_empty=False)
_ASSIGNMENTS = (TARGET, replace(VALUE, needs=FALLBACK, lead="=", before=" = "))
_WITH = optional(rows("other fields", *_ASSIGNMENTS), "also set", " with ")
_RECORD = Slot("value", "the record", starts_as="record", kinds=("record",))
_MESSAGE = optional(Slot("text", "the message"), "or fail with", " else ")
_FIGURE = Slot("value", "the figure", starts_as="sum")

_TYPES = {"text": "text", "number": "a number", "date": "a date", "moment": "a date and time"}
_TYPES |= {"boolean": "yes or no", "list": "a list", "record": "a record", "any": "anything"}
_PLURALS = {"text": "texts", "number": "numbers", "date": "dates", "moment": "dates and times"}
_PLURALS |= {"boolean": "yes or no", "list": "lists", "record": "records", "any": "anything"}
_TYPE = choice("the type", _TYPES | {f"list of {type}": f"a list of {own}" for type, own in _PLURALS.items()})
_FORMATS = {
    "%d/%m/%Y": "31/12/2026",
    "%m/%d/%Y": "12/31/2026",
    "%d.%m.%Y": "31.12.2026",
    "%d-%m-%Y": "31-12-2026",
    "%d/%m/%y": "31/12/26",
    "%m/%d/%y": "12/31/26",
    "%Y%m%d": "20261231",
    "%Y-%m": "2026-12",
    "%d/%m/%Y %H:%M": "31/12/2026 23:59",
    "%m/%d/%Y %I:%M %p": "12/31/2026 11:59 PM",
    "spreadsheet": "a spreadsheet's day number",
    "epoch": "seconds since 1970",
    "epoch ms": "milliseconds since 1970",
    "syslog": "Dec 31 23:59:00",
}
_LANGUAGES = {"da": "Danish", "nl": "Dutch", "fi": "Finnish", "fr": "French", "de": "German", "it": "Italian"}
_LANGUAGES |= {"nb": "Norwegian", "pl": "Polish", "pt": "Portuguese", "es": "Spanish", "sv": "Swedish"}

_DEPTH = choice("how deep", {"": "at the top level", " everywhere": "at any depth"})
_SELECTOR = {
    "field": Form("the field", "{field}", "{field}", {"field": Slot("selector", "the field")}),
    "matching": Form(
        "the fields whose names",
        "{pattern} {depth}",
        "fields matching {pattern}{depth}",
        {"pattern": PATTERN, "depth": _DEPTH},
    ),
}
_SELECTORS = rows("the fields", variant("which fields", _SELECTOR))
_UPDATED = rows(
    "the fields",
    variant("which fields", _SELECTOR | {"text": Form("every text, at any depth", "", "every text")}),
)

_NAMED_SOURCES = rows(
    "the sources", FIELD, optional(Slot("text", "its type"), "known in the table as", " as ")
)
_SOURCES = variant(
    "which sources",
    {
        "named": Form("the field", "{fields}", "{fields}", {"fields": _NAMED_SOURCES}),
        "each": Form("each item of", "{items}", "each {items}", {"items": SOURCE}),
        "matching": Form(
            "the fields whose names", "{pattern}", "fields matching {pattern}", {"pattern": PATTERN}
        ),
    },
)
_SPAWN = {"target": TARGET, "sources": _SOURCES}
_CASE = {
    "all": choice("which arms count", {"": "the first match", " all": "every match, as a list"}),
    "target": TARGET,
}
_SPLIT = {
    "source": SOURCE,
    "by": Slot("value", "the separator"),
    "into": rows("the pieces", Slot("target", "a new field")),
}
_GROUPINGS = {
    "field": Form("value of", "{field}", "{field}", {"field": FIELD}),
    "items": Form(
        "item of a list",
        "{items} called {name}",
        "{name} in {items}",
        {
            "items": Slot("value", "the list", starts_as="field", needs=FALLBACK),
            "name": Slot("target", "the name of the group"),
        },
    ),
    "hierarchy": Form(
        "level of the hierarchy",
        "{tree} at or above {field} called {name}",
        "{name} in {tree}({field})",
        {
            "tree": Slot("hierarchy", "the hierarchy"),
            "field": FIELD,
            "name": Slot("target", "the name of the group"),
        },
    ),
}
_TOTAL = {
    "name": NAME,
    "ports": rows("the ports", _OUTPUT),
    "by": optional(rows("the groups", variant("how to group", _GROUPINGS)), "for each", " by "),
}
_COUNTED = replace(_OUTPUT, choices=((ERRORS_PORT, ERRORS_PORT),))
_ENSURE = {"ports": rows("the ports", _COUNTED), "by": _TOTAL["by"], "message": _MESSAGE}

_CAUSE = {"cause": optional(Slot("text", "the cause"), "with a cause that has", " ")}
_EXPECTED = variant(
    "what is expected",
    {
        "record": Form(
            "a record in",
            "{port} {fields}",
            "{port}{fields}",
            {"port": Slot("port", "the port"), "fields": optional(_RECORD, "with", " ")},
        ),
        "errors": Form("that it fails", "{cause}", "errors{cause}", _CAUSE),
        "nothing": Form("that it is discarded", "", "nothing"),
        "failure": Form("that an Ensure fails", "{cause}", "failure{cause}", _CAUSE),
    },
)


def _setting(label: str, sentence: str, name: str, slot: Slot) -> Form:
    return Form(label, sentence, f"{name} {{value}}", {"value": slot}, SETUP, is_single=True)


def _suggesting(label: str, choices: Mapping[str, str]) -> Slot:
    return Slot("text", label, tuple(choices.items()))


_STEPS = {
    "new route": Form(
        "Route",
        "Route a record when {condition} {ending}",
        "route {{\n  when {condition} {ending}\n}}",
        {"condition": CONDITION, "ending": _ENDING},
        help="Send records to different outputs.",
        card="route",
    ),
    "new case": Form(
        "Classify",
        "Classify into {target}\nwhen {condition} then {value}",
        "case {target} {{\n  when {condition} then {value}\n}}",
        {"target": TARGET, "condition": CONDITION, "value": VALUE},
        help="Fill a field by conditions.",
        card="case",
    ),
    "new case on": Form(
        "Classify by value",
        "Classify by value of {on} into {target}\nwhen it is {tests} then {value}",
        "case {target} on {on} {{\n  when {tests} then {value}\n}}",
        {"on": SOURCE, "target": TARGET, "tests": rows("the values", _PLAIN), "value": VALUE},
        help="Fill a field by the values of another.",
        card="case on",
    ),
    "new lookup": Form(
        "Look up",
        "Look up {target} in {table} {sheet} {encoding} {header} {decimal}\n"
        "using {rows}\nand {result} {copy}",
        "case {target} using {table} {{{sheet}{encoding}{header}{decimal}{rows}\n  {result}{copy}\n}}",
        {"target": TARGET, **NEW_TABLE, "result": variant("what to take", RESULTS)},
        help="Fill a field from a table.",
        card="lookup",
    ),
    "set": Form(
        "Set",
        "Set {target} to {value}",
        "set {target} = {value}",
        {"target": TARGET, "value": VALUE},
        help="Write a value, a calculation or a function.",
    ),
    "set condition": Form(
        "Mark",
        "Mark in {target} whether {condition}",
        "set {target} = {condition}",
        {"target": TARGET, "condition": CONDITION},
        help="Write yes or no to a field.",
    ),
    "new split": Form(
        "Split",
        "Split {source} at {by} into {into} {rest}",
        "split {source} by {by} into {into}{rest}",
        _SPLIT
        | {
            "rest": optional(
                Slot("target", "the list"), "and the rest into the list", " {\n  too many: list ", "\n}"
            )
        },
        help="Cut text into pieces.",
        card="split",
    ),
    "split matching": Form(
        "Extract",
        "Extract from {source} the named groups of {pattern}",
        "split {source} matching {pattern}{body}",
        {"source": SOURCE, "pattern": common.REGEX},
        help="Take pieces out of text with a regex.",
    ),
    "spawn": Form(
        "Spawn records",
        "Spawn records with {target} from {sources}",
        "spawn {target} from {sources}{body}",
        _SPAWN,
        help="Make several records of one.",
    ),
    "new allocation": Form(
        "Share out",
        "Share out {sources} into {target} by {table} {sheet} {encoding} {header} {decimal}\n"
        "among {rows}\n{shares}\n{copy} {steps}",
        "spawn {target} from {sources} using {table} "
        "{{{sheet}{encoding}{header}{decimal}{rows}\n  {shares}{copy}{steps}\n}}",
        _SPAWN | NEW_TABLE | {"shares": variant("how to share", SHARES), "steps": IN_STEPS},
        help="Allocate an amount by a table, to the cent.",
        card="allocation",
    ),
    "require": Form(
        "Require",
        "Require that {condition} {message}",
        "require {condition}{message}",
        {"condition": CONDITION, "message": _MESSAGE},
        help="Send other records to errors.",
    ),
    "needs": Form(
        "Require values",
        "Require values in {fields}",
        "needs {fields}",
        {"fields": rows("the fields", SOURCE)},
        help="Send records that lack one to errors.",
    ),
    "let condition": Form(
        "Name a condition",
        "Name a condition: {name} means that {condition}",
        "let {name} = {condition}",
        {"name": NAME, "condition": CONDITION},
        help="To use it in the rules below.",
    ),
    "let": Form(
        "Name a value",
        "Name a value: {name} is {value}",
        "let {name} = {value}",
        {"name": NAME, "value": VALUE},
        help="Like a field that is not written out.",
    ),
    "update": Form(
        "Update",
        "Update {fields} to {value}",
        "update {fields} to {value}",
        {"fields": _UPDATED, "value": VALUE},
        help="Rewrite or mask several fields alike.",
        brings=("value",),
    ),
    "rename": Form(
        "Rename",
        "Rename {old} to {new}",
        "rename {old} to {new}",
        {"old": FIELD, "new": Slot("target", "the new name")},
        help="Give a field another name.",
    ),
    "drop": Form(
        "Drop", "Drop {fields}", "drop {fields}", {"fields": _SELECTORS}, help="Remove some fields."
    ),
    "keep": Form(
        "Keep only",
        "Keep only {fields}",
        "keep {fields}",
        {"fields": rows("the fields", FIELD, optional(Slot("target", "the new name"), "as", " as "))},
        help="Choose the fields and their order.",
    ),
    "stage": Form(
        "Stage",
        "Stage {name}",
        "stage {name} {body}",
        {"name": _TITLE},
        help="Name some steps, for error reports.",
    ),
    "ending": Form("Send or discard", "{ending}", "{ending}", {"ending": _ENDING}, ENDING),
}

_ACROSS = {
    "new total": Form(
        "Total",
        "Total the records of {ports} {by} under the name {name}\nin which {figures}",
        "total {name} from {ports}{by} {{\n  {figures}\n}}",
        _TOTAL
        | {
            "figures": replace(
                rows(
                    "the figures",
                    Slot("target", "the name of the figure"),
                    replace(_FIGURE, lead="is", before=" = "),
                    joint=LINE,
                ),
                default=[["records", Value("construct", "count")]],
            )
        },
        ACROSS,
        "Count or add up, group by group.",
        card="total",
    ),
    "new ensure": Form(
        "Ensure",
        "Ensure that {figure} {test} {limit} in {ports} {by} {message}",
        "ensure {figure} {test} {limit} from {ports}{by}{message}",
        {
            "figure": replace(_FIGURE, default=Value("construct", "count"), needs=FALLBACK),
            "test": choice("the comparison", {sign: in_words(sign) for sign in (">", ">=", "==", "<=", "<")}),
            "limit": Slot("value", "the limit", starts_as="number", needs=FALLBACK),
            **_ENSURE,
        },
        ACROSS,
        "Check the whole run, and write nothing if that fails.",
        card="ensure",
    ),
    "new port": Form(
        "Port options",
        "Port options of {port} {option}",
        "port {port} {{\n  {option}\n}}",
        {"port": _OUTPUT, "option": first_option("port", options.PORT)},
        ACROSS,
        "Take out repeats, or write a file for each value.",
        card="port",
    ),
    "reconcile": Form(
        "Reconcile",
        "Reconcile {before} as it was read with {after}",
        "reconcile {before} with {after}",
        {"before": FIELD, "after": FIELD},
        ACROSS,
        "Show that what came in went out.",
    ),
    "new test": Form(
        "Test",
        "Test {name}\ngiven {record}\nexpect {expected}",
        "test {name} {{\n  given {record}\n  expect {expected}\n}}",
        {"name": _TITLE, "record": _RECORD, "expected": _EXPECTED},
        TEST,
        "Pin what happens to a record.",
        card="test",
    ),
}

_POLICIES = {"send": "go to errors", "discard": "are discarded", "stop": "stop the run"}
_POLICIES |= {
    "send original": "go to errors as they came, even unmasked",
    "send reference": "go to errors with only their cause and row",
}
_SETTINGS = {
    "new input": Form(
        "Input fields",
        "Input fields begin with {name} which is {type}",
        "input {{\n  {name}: {type}\n}}",
        {"name": Slot("target", "the column"), "type": _TYPE},
        SETUP,
        card="input",
        is_single=True,
    ),
    "new file": Form(
        "File layout",
        "File layout: {option}",
        "file {{\n  {option}\n}}",
        {"option": first_option("file", options.FILE)},
        SETUP,
        "Headings, sheets, encoding and rows to skip.",
        card="file",
        is_single=True,
    ),
    "timezone": _setting("Time zone", "The time zone is {value}", "timezone", Slot("zone", "the time zone")),
    "decimal": _setting("Decimal mark", "The decimal mark is {value}", "decimal", common.DECIMAL_MARK),
    "date order": _setting(
        "Date order",
        "The date order is {value}",
        "date order",
        choice("the order", {'"dmy"': "day first", '"mdy"': "month first"}),
    ),
    "repeated hour": _setting(
        "Repeated hour",
        "In the repeated hour, when the clock goes back, a local time is {value}",
        "repeated hour",
        choice("which of the two", {'"earlier"': "the earlier one", '"later"': "the later one"}),
    ),
    "currency": _setting(
        "Currency sign",
        "The currency sign on amounts is {value}",
        "currency",
        _suggesting("the sign", {sign: sign for sign in "$€£¥"}),
    ),
    "language": _setting(
        "Language of months",
        "The language of months is {value}",
        "language",
        _suggesting("the language", _LANGUAGES),
    ),
    "nulls": _setting(
        "Texts for no value",
        "The texts for no value are {value}",
        "nulls",
        rows("the texts", Slot("value", "a text", kinds=("text",))),
    ),
    "on error": _setting(
        "Records that fail",
        "Records that fail {value}",
        "on error",
        choice("what happens to them", _POLICIES),
    ),
    "param": Form(
        "Parameter",
        "The parameter {name} is {type} {default}",
        "param {name}: {type}{default}",
        {
            "name": NAME,
            "type": replace(_TYPE, default="number"),
            "default": optional(Slot("value", "the default", typed_by="type"), "by default", " = "),
        },
        SETUP,
    ),
    "function": Form(
        "Function",
        "The function {name} {parameters} gives {value}",
        "function {name}({parameters}) = {value}",
        {
            "name": NAME,
            "parameters": replace(
                optional(
                    rows(
                        "the parameters", Slot("parameter", "a parameter"), optional(_TYPE, "which is", ": ")
                    ),
                    "of",
                ),
                default=[["", None]],
            ),
            "value": Slot("value", "the result", starts_as="calculation"),
        },
        SETUP,
        "Name a calculation, to use it in several rules.",
    ),
    "new hierarchy": Form(
        "Hierarchy",
        "The hierarchy {name} is in {table} {sheet} {encoding}\nwith {shape}",
        "hierarchy {name} using {table} {{{sheet}{encoding}\n  {shape}\n}}",
        {
            "name": NAME,
            **{name: NEW_TABLE[name] for name in ("table", "sheet", "encoding")},
            "shape": variant("how the tree is written", TREES),
        },
        SETUP,
        "A tree of departments or accounts.",
        card="hierarchy",
    ),
    "include": Form(
        "Include",
        "Include the rules of {path}",
        "include {path}",
        {"path": Slot("rules", "the rules file")},
        SETUP,
    ),
}

_CARDS = {
    "code": Form("", "", "{body}"),
    "input": Form("", "Input fields", "input {body}", section=SETUP),
    "file": Form("", "File layout", "file {body}", section=SETUP),
    "hierarchy": Form(
        "",
        "The hierarchy {name} is in {table}",
        "hierarchy {name} using {table} {body}",
        {"name": NAME} | TABLE,
        SETUP,
    ),
    "route": Form(
        "",
        "Route each record by {all}",
        "route{all} {body}",
        {"all": choice("which arms count", {"": "the first match", " all": "every match"})},
    ),
    "case": Form("", "Classify into {target} by {all}", "case{all} {target} {body}", _CASE),
    "case on": Form(
        "",
        "Classify by value of {on} into {target} by {all}",
        "case{all} {target} on {on} {body}",
        _CASE | {"on": SOURCE},
    ),
    "lookup": Form(
        "", "Look up {target} in {table} by {all}", "case{all} {target} using {table} {body}", _CASE | TABLE
    ),
    "split": Form(
        "", "Split {source} at {by} into {into}", "split {source} by {by} into {into}{body}", _SPLIT
    ),
    "allocation": Form(
        "",
        "Share out {sources} into {target} by {table}",
        "spawn {target} from {sources} using {table}{body}",
        _SPAWN | TABLE,
    ),
    "total": Form(
        "",
        "Total the records of {ports} {by} under the name {name}",
        "total {name} from {ports}{by} {body}",
        _TOTAL,
        ACROSS,
    ),
    "ensure": Form(
        "",
        "Ensure that {condition} in {ports} {by} {message}",
        "ensure {condition} from {ports}{by}{message}",
        {"condition": CONDITION, **_ENSURE},
        ACROSS,
    ),
    "port": Form("", "Port options of {port}", "port {port} {body}", {"port": _OUTPUT}, ACROSS),
    "test": Form("", "Test {name}", "test {name} {body}", {"name": _TITLE}, TEST),
    "route arm": Form("", "When {condition}", "when {condition} {body}", {"condition": CONDITION}),
    "route else": Form("", "Otherwise", "else {body}", section=ENDING),
}

_PARTS = {
    "declaration": Form(
        "Field",
        "{name} is {type} {formats} {names} {optional} {exact}",
        "{name}: {type}{exact}{formats}{names}{optional}",
        {
            "name": Slot("target", "the column"),
            "type": _TYPE,
            "formats": optional(
                rows("the formats", _suggesting("the format", _FORMATS), joint=" or "), "written as", " "
            ),
            "names": optional(rows("other names", Slot("text", "a heading")), "also called", " from "),
            "optional": optional(
                choice("if it is missing", {"optional": "may be missing"}), "in some files", " "
            ),
            "exact": optional(choice("its spaces", {"exact": "are kept"}), "spaces around it", " "),
        },
    ),
    "total field": Form(
        "Figure",
        "{name} is {value}",
        "{name} = {value}",
        {"name": Slot("target", "the name"), "value": _FIGURE},
    ),
    "new route arm": Form(
        "When…",
        "When {condition} {ending}",
        "when {condition} {ending}",
        {"condition": CONDITION, "ending": _ENDING},
        card="route arm",
    ),
    "new route else": Form(
        "Otherwise…",
        "Otherwise {ending}",
        "else {ending}",
        {"ending": _ENDING},
        ENDING,
        card="route else",
        is_single=True,
    ),
    "arm": Form(
        "When…",
        "When {condition} then {value} {with}",
        "when {condition} then {value}{with}",
        {"condition": CONDITION, "value": VALUE, "with": _WITH},
    ),
    "arm on": Form(
        "When it is…",
        "When it is {tests} then {value} {with}",
        "when {tests} then {value}{with}",
        {"tests": rows("the values", _PLAIN), "value": VALUE, "with": _WITH},
    ),
    "share": Form(
        "Always spawn…",
        "Always spawn {value} {with}",
        "when true then {value}{with}",
        {"value": Slot("value", "the share", starts_as="calculation"), "with": _WITH},
        help="A share of every record.",
    ),
    "else": Form(
        "Otherwise…",
        "Otherwise {value} {with}",
        "else {value}{with}",
        {"value": VALUE, "with": _WITH},
        ENDING,
        is_single=True,
    ),
    "with": Form(
        "Always set…",
        "Always set {fields}",
        "with {fields}",
        {"fields": rows("the fields", *_ASSIGNMENTS)},
        SETUP,
    ),
    "test now": Form(
        "The time is…",
        "The time is {moment}",
        "now {moment}",
        {"moment": Slot("text", "a time, such as 2026-03-05T09:00:00Z")},
        SETUP,
        is_single=True,
    ),
    "test param": Form(
        "The parameter…",
        "The parameter {name} is {value}",
        "param {name} = {value}",
        {"name": NAME, "value": replace(VALUE, starts_as="number")},
        SETUP,
    ),
    "given": Form("Given…", "Given {record}", "given {record}", {"record": _RECORD}),
    "expect": Form("Expect…", "Expect {expected}", "expect {expected}", {"expected": _EXPECTED}, ENDING),
}

FORMS = {**_STEPS, **_ACROSS, **_SETTINGS, **_CARDS, **_PARTS, **OPTION_FORMS}
STEPS = tuple(_STEPS)
TOP_LEVEL = (*_STEPS, *_ACROSS, *_SETTINGS)
