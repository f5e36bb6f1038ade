"""Helpers that tests of several packages share."""

import io
import json
from pathlib import Path

import openpyxl

PASS = "to output"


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


def summary():
    """Of the last run by `both`."""
    return json.loads(Path("out/summary.json").read_text())
