"""The form of each option of a block, as a sentence."""

from collections.abc import Mapping

from msgspec.structs import replace

from rulelang.checker import options
from rulelang.ide.forms import common_slots as common
from rulelang.ide.forms.common_slots import COLUMN, PATTERN, SHEET, choice, rows, variant
from rulelang.ide.forms.slots import SETUP, Form, Slot


def _option(name: str, sentence: str, slot: Slot, help: str = "") -> tuple[str, Form]:
    """`name` is the option's with its colon, and then the block's if the form is only for that one."""
    key = "condition" if slot.control == "condition" else "value"
    label = sentence.partition("{")[0].strip(" ,") + "…"
    ways = [text for _, text in slot.choices] or [each.label for each in slot.variants.values()]
    syntax, help = f"{name.partition(':')[0]}: {{{key}}}", help or " · ".join(ways)
    return name, Form(label, sentence, syntax, {key: slot}, SETUP, help, is_single=key == "value")


def _worded(name: str, lead: str, words: Mapping[str, str]) -> tuple[str, Form]:
    """The first word is what holds without the option, so a new form starts at the second."""
    return _option(
        name, f"{lead} {{value}}", replace(choice(lead.strip(",").lower(), words), default=[*words][1])
    )


_FAILS = "the record fails"
_TOO_MANY = {
    "list": Form("the rest go in the list", "{field}", "list {field}", {"field": Slot("target", "the list")}),
    "last": Form("the last field keeps the rest", "", "last"),
    "error": Form(_FAILS, "", "error"),
}
_SPLIT = (
    _worded("too few:", "With too few pieces,", {"error": _FAILS, "continue": "the other fields stay empty"}),
    _option("too many:", "With too many pieces, {value}", variant("with too many pieces", _TOO_MANY)),
    _worded("original:", "The field that is split", {"keep": "is kept", "remove": "is removed"}),
    _worded("trim:", "Spaces around the pieces", {"false": "are kept", "true": "are removed"}),
)

_SPAWN = (
    _option(
        "balance:",
        "Round the shares to {value} decimal places, so that they add up exactly",
        common.PLACES,
        "No cent is lost or made.",
    ),
    _worded(
        "unmatched: spawn",
        "If nothing matches,",
        {"discard": "the record is dropped", "error": _FAILS, "keep": "the record goes on as it is"},
    ),
    _worded("parent:", "The original record", {"remove": "is replaced", "keep": "goes on too"}),
    _worded("sources:", "The source fields", {"keep": "stay in the new records", "remove": "are removed"}),
)

_SEVERAL = "If several rows match,"
_TABLE = (
    _option("keys:", "Use the rows where {value}", common.KEYS, "A column equals a field of the record."),
    _option("where:", "Use only rows for which {condition}", common.CONDITION, "Bands, periods and words."),
    _option("tests:", "Check that the tests in {value}", common.TESTS, "Cells such as >= 100 or [1..10)."),
    _option("condition:", "Check the condition in {value}", COLUMN, "Each cell is a condition."),
    _option("type:", "Match each source field's name with {value}", COLUMN, "For several source fields."),
    _option("weight:", "Share in proportion to {value}", COLUMN, "A column such as headcount."),
    _option("value:", "Take the value from {value}", COLUMN, "The column that has the result."),
    _option("operator:", "Calculate with the operator in {value}", COLUMN, "Cells with = + - * or /."),
    _option("formula:", "Work out the formula in {value}", COLUMN, "Each cell is a formula."),
    _option("copy:", "Copy {value} to the record", common.COPIES, "More columns of the table."),
    _worded(
        "match: case",
        _SEVERAL,
        {"all": "their order decides", "best": "the most specific counts", "one": _FAILS},
    ),
    _worded(
        "match: spawn", _SEVERAL, {"all": "all count", "best": "only the most specific count", "one": _FAILS}
    ),
    _worded("unmatched: case", "If no row matches,", {"continue": "the record goes on", "error": _FAILS}),
    _worded("wildcards:", "The signs * and ? in keys", {"false": "are plain text", "true": "are wildcards"}),
    _option("steps:", "Share out in the steps of {value}", COLUMN, "What one step gives meets the next."),
    _worded(
        "struck rows:",
        "A row that is struck through",
        {"error": "is a fault", "skip": "is left out", "count": "still counts"},
    ),
    _option("sheet:", "The table is on the sheet {value}", SHEET, "For a workbook with several."),
    _option("encoding:", "The encoding is {value}", common.ENCODING, "For a file that is not UTF-8."),
    _option("decimal:", "The table's decimal mark is {value}", common.DECIMAL_MARK),
)

_HIERARCHY = (
    _option("node:", "Each node is named in {value}", COLUMN, "A column such as the department."),
    _option("parent: hierarchy", "Its parent is named in {value}", COLUMN, "It is empty at the top."),
    _option("levels:", "The levels, from the top, are {value}", common.LEVELS, "A column for each level."),
)

_DELIMITERS = {";": "semicolons", ",": "commas", "tab": "tabs", "|": "upright bars"}
_HEADER = {
    "row": Form("are in row", "{row}", "{row}", {"row": Slot("number", "the row")}),
    "none": Form("are missing: the first row is a record", "", "none"),
}
_SHEETS = {
    "named": Form("the sheets", "{sheets}", "{sheets}", {"sheets": rows("the sheets", SHEET)}),
    "all": Form("every sheet", "", "all"),
}
_SKIPPED = {
    name: replace(form, label=f"the rows that {form.label}") for name, form in PATTERN.variants.items()
}
_SKIPPED["none"] = Form("no other row, even if it looks like a total", "", "none")
_QUOTES = {
    "double": "is doubled",
    "backslash": "follows a backslash",
    "none": "is plain text: no cell is quoted",
}
_FILE = (
    _option("header:", "The headings {value}", variant("where the headings are", _HEADER)),
    _option(
        "skip:",
        "Skip {value}",
        rows("the rows to skip", variant("which rows", _SKIPPED)),
        "Totals, comments and the like.",
    ),
    _option(
        "sheet: file",
        "Read the records from {value}",
        variant("which sheets", _SHEETS),
        "Sheets of a workbook.",
    ),
    _option(
        "delimiter:",
        "Cells are separated by {value}",
        Slot("text", "the separator", tuple(_DELIMITERS.items())),
    ),
    _worded("quotes:", "A quote inside a cell", _QUOTES),
    _worded(
        "short rows:", "A row with too few cells", {"error": "fails", "pad": "is filled with empty ones"}
    ),
    _option(
        "records:",
        "The records are under the keys {value}",
        rows("the keys", Slot("target", "the key"), joint="."),
        "For a JSON document.",
    ),
    _option(
        "starts:",
        "Records begin at the lines that {value}",
        PATTERN,
        "For a log with entries of several lines.",
    ),
)

_PORT = (
    _option(
        "unique:", "Take out repeats of {value}", common.FIELDS, "The first record with these values stays."
    ),
    _option(
        "repeats:",
        "Send the repeats to {value}",
        Slot("port", "the port for repeats"),
        "In place of duplicates.",
    ),
    _option("files by:", "Write a file for each {value}", common.FIELD, "One for each value of a field."),
    _worded("same input:", "Equal records in one input", {"repeat": "are repeats", "keep": "are all kept"}),
    _worded("write:", "Its records", {"true": "are written", "false": "are only counted and totalled"}),
)

OPTION_FORMS = dict([*_SPLIT, *_HIERARCHY, *_TABLE, *_SPAWN, *_FILE, *_PORT])


def forms_for(block: str, known: options.Known) -> dict[str, str]:
    """The name of each option's form in a block such as `case`, in the order of its menu."""
    found = {name: f"{name}: {block}" if f"{name}: {block}" in OPTION_FORMS else f"{name}:" for name in known}
    by_form = {form: name for name, form in found.items()}
    return {by_form[form]: form for form in OPTION_FORMS if form in by_form}


def first_option(block: str, known: options.Known) -> Slot:
    """A slot for the option with which a new block starts."""

    def going_on(form: Form) -> Form:
        lead, brace, rest = form.sentence.partition("{")
        return replace(form, label=lead[0].lower() + lead[1:].strip(), sentence=brace + rest)

    return variant(
        "the option", {name: going_on(OPTION_FORMS[name]) for name in forms_for(block, known).values()}
    )
