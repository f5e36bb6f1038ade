import io
import json
from pathlib import Path

import openpyxl
import pytest

from tests.columnar.compare import same_on_both

PASS = "to output"


@pytest.fixture
def run(rulelang):
    """Runs rules over one input, which is written under `name` first."""

    def run(rules, name, data, *flags):
        return rulelang("run", "r.rules", name, *flags, files={"r.rules": rules, name: data})

    return run


def records(text):
    return [json.loads(line) for line in text.split("\n") if line]


def workbook(**sheets):
    """The bytes of an xlsx file. A pair stands for a value with its number format."""
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for number, row in enumerate(rows, 1):
            for column, value in enumerate(row, 1):
                value, shown_as = value if isinstance(value, tuple) else (value, None)
                cell = sheet.cell(number, column, value)
                cell.number_format = shown_as or cell.number_format
    book.save(file := io.BytesIO())
    return file.getvalue()


@pytest.fixture
def both(rulelang):
    """Runs rules over the files that are named `in*`, on both engines, which must agree."""

    def run(rules, files, *flags):
        files = {"in.csv": files} if isinstance(files, str | bytes) else files
        inputs = dict.fromkeys(name.partition("/")[0] for name in files if name.startswith("in"))
        return same_on_both(rulelang, "r.rules", *inputs, *flags, files={"r.rules": rules, **files})

    return run


def summary():
    """Of the last run by `both`."""
    return json.loads(Path("out/summary.json").read_text())
