"""The fuzz targets. Each takes any text, and raises only for a bug of ours. `__main__.py` runs them."""

import csv
import io
from datetime import UTC

from rulelang.checker import check
from rulelang.checker.files import Files
from rulelang.interpreter import Interpreter
from rulelang.interpreter.frame import EvalContext, RecordFailure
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
