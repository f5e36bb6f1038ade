"""The fuzz targets. Each takes any text, and raises only for a bug of ours. `__main__.py` runs them."""

import csv
import io
from contextlib import suppress
from datetime import UTC
from functools import cache
from random import Random

from msgspec import to_builtins

import rulelang
from rulelang.checker import check
from rulelang.checker.files import Files
from rulelang.diagnostics import Refused
from rulelang.formats import format_named
from rulelang.formats.errors import FileError
from rulelang.formats.streams import Stream
from rulelang.ide.forms.catalog import FORMS
from rulelang.ide.forms.conditions import Comparison
from rulelang.ide.forms.document import Document
from rulelang.ide.forms.edits import Edit, edited
from rulelang.ide.forms.values import Value
from rulelang.interpreter import Interpreter
from rulelang.interpreter.frame import EvalContext, RecordFailure
from rulelang.library import FUNCTIONS
from rulelang.source import Source
from rulelang.values.errors import EvalError
from rulelang.values.json_text import error_text, to_json
from rulelang.values.moments import EPOCH, read_date, read_moment, time_text
from rulelang.values.numbers import normalize, number_text, read_number
from rulelang.values.settings import Settings

SETTINGS = (Settings(), Settings("Europe/Oslo", ",", "dmy", "kr"), Settings("Pacific/Apia", ".", "mdy", "$"))
RECORDS = (
    {},
    {"a": "5", "b": "x-y", "s": "a,b", "n": "1.50"},
    {"a": [1, "2"], "b": {"c": None}, "s": True, "n": 0},
    {"a": "2026-03-05T10:00:00Z", "b": "2026-03-05", "s": "", "n": -1e300},
)


class _OnlyGiven(Files):
    def read(self, name):
        if self.absolute(name) not in self._known:
            raise FileNotFoundError(2, "No such file or directory")
        return super().read(name)


def rules(text, table=b"k,v\n5,1\n"):
    checked = check(Source.of_file("r.rules", text), files=_OnlyGiven({"/fuzz/t.csv": table}, "/fuzz"))
    assert checked.result or checked.diagnostics
    for diagnostic in checked.diagnostics:
        assert diagnostic.message in str(diagnostic)
    if checked.result:
        interpreter = Interpreter(checked.result)
        run = EvalContext(EPOCH, {name: param.default for name, param in checked.result.params.items()})
        for record in RECORDS:
            try:
                for port, fields in interpreter.deliveries(record, run):
                    laid_out = interpreter.layout.names(tuple(record))[port]
                    assert all(name in laid_out or value is None for name, value in fields.items())
                    assert to_json(fields)
            except RecordFailure as failure:
                assert error_text(failure.fault)


def cells(text):
    """The lines of the text fill a table of conditions and formulas."""
    lines, table = text.split("\n"), io.StringIO()
    csv.writer(table).writerows([("c", "f"), *zip(lines[::2], [*lines[1::2], "1"], strict=False)])
    rules(
        'spawn x from n using "t.csv" { condition: c  formula: f }', table.getvalue().encode(errors="replace")
    )


def unary_tests(text):
    """Each line is a cell under `tests:`, and one of a key with wildcards."""
    csv.writer(table := io.StringIO()).writerows([("a", "v"), *((line, 1) for line in text.split("\n"))])
    for options in ("tests: a", 'tests: a  decimal: ","', "keys: a  wildcards: true"):
        rules(f'case x using "t.csv" {{ {options}  value: v }}', table.getvalue().encode(errors="replace"))


def pairs(text):
    with suppress(EvalError):
        found = FUNCTIONS["pairs"].bound(Settings())(text)
        assert all(isinstance(value, str | None) for value in found.values())


def time_formats(text):
    """The first line is a format, and the second a text to read by it."""
    format, _, written = text.partition("\n")
    for call in ("moment(a, f)", "date(a, f)", "format_time(now, f)", "moment(format_time(now, f), f)"):
        with suppress(rulelang.RecordError):
            _expression(call)({"a": written, "f": format})


@cache
def _expression(text):
    return rulelang.expression(text, now="2026-12-31T13:04:05Z", timezone="Europe/Oslo", language="de")


def file_options(text):
    """The first line is the inside of a `file` block, and the rest a file, which is read in each format."""
    options, _, data = text.partition("\n")
    program = check(
        Source("r.rules", f"file {{ {options} }} set x = a"), files=_OnlyGiven({}, "/fuzz")
    ).result
    for name in ("csv", "json", "lines") if program else ():
        stream = Stream("in", io.BytesIO(data.encode()), len(data.encode()), None)
        with suppress(FileError):
            reader = format_named(name).open(stream, program.file, ["a"])
            for batch in reader.batches(reader.columns or ()):
                assert batch.count() == len(list(batch.records()))


def edits(text):
    """The first line is typed into every slot and chooses the edits, and the rest is the rules."""
    typed, _, text = text.partition("\n")
    choose, document = Random(typed).choice, _document(text)
    for _ in range(4 * bool(document.cards)):
        cards = document.cards
        nodes = [node for card in cards if card.condition for node in card.condition.walk()]
        part, target = (choose([*cards, *nodes, *(card.parent for card in cards)]) for _ in range(2))
        form = choose([*getattr(part, "offers", ()), getattr(part, "form", "set")])
        value = Value(choose(["text", "number", "regex", "field", "formula", "to"]), typed)
        fillings = {
            "value": value,
            "ending": value,
            "rows": [[typed]],
            "condition": Comparison("==", (value, value)),
        }
        values = {name: fillings.get(slot.control, typed) for name, slot in FORMS[form].slots.items()}
        action = choose(["fill", "add", "delete", "duplicate", "move", "regroup", "ungroup"])
        position, group = choose(["before", "after", "inside"]), choose(["all", "any", "not"])
        edit = Edit(
            action, part.id, position, target.id, form, to_builtins(values), fillings["condition"], group
        )
        with suppress(Refused):
            document, _ = edited(document, edit, document.names({}), _document)
        assert document.root is not None
        if not document.cards:
            return


def _document(text):
    return Document(Source.of_file("r.rules", text), _OnlyGiven({}, "/fuzz"))


def numbers(text):
    for number in _readings(read_number, text):
        assert number.is_finite() and read_number(number_text(normalize(number)), Settings()) == number


def moments(text):
    for read in (read_moment, read_date):
        for time in _readings(read, text):
            assert getattr(time, "tzinfo", UTC) is UTC and read(time_text(time), Settings()) == time


def _readings(read, text):
    for settings in SETTINGS:
        try:
            value = read(text, settings)
        except EvalError:
            continue
        if value is not None:
            yield value
