import io
import json

import openpyxl
import pytest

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
