"""The slots with which a look-up, an allocation or a hierarchy starts. Each writes options of its block."""

from msgspec.structs import replace

from rulelang.ide.forms import common_slots as common
from rulelang.ide.forms.common_slots import COLUMN, LINE, SOURCE, choice, optional, variant
from rulelang.ide.forms.constructs import FALLBACK
from rulelang.ide.forms.option_forms import OPTION_FORMS
from rulelang.ide.forms.slots import Form, Slot

TABLE = {"table": Slot("table", "the table")}
_BAND = {
    "value": replace(SOURCE, needs=FALLBACK),
    "low": replace(COLUMN, label="the column of lower ends"),
    "sign": choice("the upper end", {"<": "up to but not including", "<=": "up to and including"}),
    "high": replace(COLUMN, label="the column of upper ends"),
}
_MATCHED_ROWS = {
    "keys": Form("the rows where", "{keys}", f"{LINE}keys: {{keys}}", {"keys": common.KEYS}),
    "band": Form(
        "the rows whose band holds",
        "{value} from {low} {sign} {high}",
        f"{LINE}where: {{value}} >= row.{{low}}{LINE}where: {{value}} {{sign}} row.{{high}}",
        _BAND,
    ),
    "words": Form(
        "the rows whose words are in",
        "{value} with the words in {column}",
        f"{LINE}where: {{value}} contains row.{{column}} ignoring case",
        {"value": _BAND["value"], "column": replace(COLUMN, label="the column of words")},
    ),
    "hierarchy": Form(
        "the nearest rows up the hierarchy",
        "{tree} from {value} with the nodes in {column}",
        f"{LINE}keys: {{column}} in {{tree}}({{value}}){LINE}match: best",
        {
            "tree": Slot("hierarchy", "the hierarchy"),
            "value": SOURCE,
            "column": replace(COLUMN, label="the column of nodes"),
        },
    ),
    "tests": Form("the rows whose tests in", "{tests}", f"{LINE}tests: {{tests}}", {"tests": common.TESTS}),
    "all": Form("all its rows, for every record", "", ""),
}
NEW_TABLE = TABLE | {
    "sheet": optional(common.SHEET, "on the sheet", f"{LINE}sheet: "),
    "encoding": optional(common.ENCODING, "in the encoding", f"{LINE}encoding: "),
    "header": optional(OPTION_FORMS["header:"].slots["value"], "where the headings", f"{LINE}header: "),
    "decimal": optional(common.DECIMAL_MARK, "with the decimal mark", f"{LINE}decimal: "),
    "rows": variant("which rows", _MATCHED_ROWS),
    "copy": optional(common.COPIES, "and copy", f"{LINE}copy: "),
}
TREES = {
    "parents": Form(
        "each node in",
        "{node} and its parent in {parent}",
        f"node: {{node}}{LINE}parent: {{parent}}",
        {
            "node": replace(COLUMN, label="the column of nodes"),
            "parent": replace(COLUMN, label="the column of parents"),
        },
    ),
    "levels": Form("the levels, from the top, in", "{levels}", "levels: {levels}", {"levels": common.LEVELS}),
}
_RESULT = {"value": replace(COLUMN, label="the column of values")}
_FORMULA = {"formula": replace(COLUMN, label="the column of formulas")}
_BALANCE = optional(common.PLACES, "rounded so that they add up, to this many places:", f"{LINE}balance: ")
_UNBALANCED = {"balance": replace(_BALANCE, default=None)}
SHARES = {
    "weight": Form(
        "in proportion to",
        "{weight} {balance}",
        "weight: {weight}{balance}",
        {"weight": replace(COLUMN, label="the column of weights"), "balance": _BALANCE},
    ),
    "operator": Form(
        "by the value in",
        "{value} and the operator in {operator} {balance}",
        f"value: {{value}}{LINE}operator: {{operator}}{{balance}}",
        _RESULT | {"operator": replace(COLUMN, label="the column of operators")} | _UNBALANCED,
    ),
    "value": Form("as the fixed amount in", "{value}", "value: {value}", _RESULT),
    "formula": Form(
        "by the formula in", "{formula} {balance}", "formula: {formula}{balance}", _FORMULA | _UNBALANCED
    ),
}
IN_STEPS = optional(replace(COLUMN, label="the column of steps"), "in the steps of", f"{LINE}steps: ")
RESULTS = {
    "value": Form("take the value in", "{value}", "value: {value}", _RESULT),
    "formula": Form("work out the formula in", "{formula}", "formula: {formula}", _FORMULA),
}
