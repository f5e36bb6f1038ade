"""The slots that several forms have, and short ways to declare others."""

from collections.abc import Mapping

from msgspec.structs import replace

from rulelang.ide.forms.constructs import FALLBACK
from rulelang.ide.forms.slots import Form, Slot

LINE = "\n  "  # the next line of a block


def choice(label: str, choices: Mapping[str, str]) -> Slot:
    return Slot("choice", label, tuple(choices.items()))


def rows(label: str, *columns: Slot, joint: str = ", ") -> Slot:
    return Slot("rows", label, columns=columns, joint=joint)


def variant(label: str, variants: Mapping[str, Form]) -> Slot:
    """The label of each variant stands in a list, and its sentence goes on from there."""
    return Slot("variant", label, variants=variants)


def optional(slot: Slot, lead: str, before: str = "", after: str = "") -> Slot:
    return replace(slot, optional=True, lead=lead, before=before, after=after)


CONDITION = Slot("condition", "the condition")
FIELD = Slot("field", "the field")
FIELDS = rows("the fields", FIELD)
TARGET = Slot("target", "the field to write")
VALUE = Slot("value", "the value", offers_empty=True)
SOURCE = Slot("value", "the field", starts_as="field")
NAME = Slot("identifier", "the name")
COLUMN = Slot("column", "the column")
SHEET = Slot("sheet", "the sheet")
PLACES = Slot("number", "the decimal places", default="2")
DECIMAL_MARK = choice("the decimal mark", {'","': "a comma", '"."': "a point"})
REGEX = Slot("value", "the regex", starts_as="regex", kinds=("regex",))

_ENCODINGS = {
    "cp1252": "Western European, as Excel saves it (cp1252)",
    "cp1250": "Central European (cp1250)",
    "cp1251": "Cyrillic (cp1251)",
    "cp1253": "Greek (cp1253)",
    "cp1254": "Turkish (cp1254)",
    "cp1257": "Baltic (cp1257)",
    "cp932": "Japanese (cp932)",
    "gb18030": "Simplified Chinese (GB18030)",
    "big5": "Traditional Chinese (Big5)",
    "cp949": "Korean (cp949)",
    "utf-16": "Unicode text (UTF-16)",
    "utf-8": "UTF-8",
}
ENCODING = Slot("text", "the encoding", tuple(_ENCODINGS.items()))

_SOUGHT = {"text": Slot("literal", "the text")}
# It ends a sentence such as "the rows that".
PATTERN = variant(
    "the kind of pattern",
    {
        "start": Form("start with", "{text}", "/^{text}/", _SOUGHT),
        "end": Form("end with", "{text}", "/{text}$/", _SOUGHT),
        "contain": Form("contain", "{text}", "/{text}/", _SOUGHT),
        "regex": Form("match the regex", "{regex}", "{regex}", {"regex": REGEX}),
    },
)

_SUBJECT = replace(SOURCE, needs=FALLBACK)
KEYS = replace(
    rows(
        "the keys",
        replace(COLUMN, label="the key column"),
        choice("the relation", {" = ": "equals", " in ": "is one of"}),
        _SUBJECT,
    ),
    implies_field=True,
)
TESTS = replace(
    rows(
        "the tests",
        replace(COLUMN, label="the column of tests"),
        replace(_SUBJECT, lead="hold for", before=" = "),
    ),
    implies_field=True,
)
LEVELS = rows("the levels", replace(COLUMN, label="the column of a level"))
COPIES = rows(
    "the columns to copy",
    replace(COLUMN, label="the column to copy"),
    optional(Slot("target", "the name of the copy"), "as", " as "),
)
