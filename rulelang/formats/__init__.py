"""Readers and writers. Each format is declared as `FORMAT`, by a module in the folder of its family.

Readers give batches, which either engine can take. No reader guesses a type, and no writer changes a
value: one that a format cannot hold is an EvalError. Heavy libraries load only when their format is used.
"""

import os
from collections.abc import Mapping
from functools import cache
from importlib import import_module

from rulelang.formats.base import Format
from rulelang.formats.databases.address import address_of
from rulelang.formats.streams import COMPRESSIONS

MODULES = {
    "csv": "rulelang.formats.delimited.csv",
    "json": "rulelang.formats.json.document",
    "jsonl": "rulelang.formats.json.jsonl",
    "lines": "rulelang.formats.text.lines",
    "parquet": "rulelang.formats.arrow.parquet",
    "tsv": "rulelang.formats.delimited.tsv",
    "xlsx": "rulelang.formats.xlsx.format",
}


def format_named(name: str) -> Format:
    """One format, without loading the others."""
    format: Format = import_module(MODULES[name]).FORMAT
    return format


@cache
def formats() -> Mapping[str, Format]:
    return {name: format_named(name) for name in MODULES}


def split_compression(name: str) -> tuple[str, str | None]:
    """A file's or a format's name without `.gz` or `.zst`, and which of them it had."""
    stem, extension = os.path.splitext(name)
    return (stem, extension[1:].lower()) if extension[1:].lower() in COMPRESSIONS else (name, None)


def is_other_workbook(path: str) -> bool:
    """Whether this is a spreadsheet in a format that is not read."""
    return path.lower().endswith((".xls", ".xlsb", ".ods", ".numbers"))


def format_of(path: str) -> Format | None:
    """The format that a file's extension stands for."""
    extension = os.path.splitext(split_compression(path)[0])[1][1:].lower()
    if extension in MODULES and extension in (usual := format_named(extension)).extensions:
        return usual
    return next((format for format in formats().values() if extension in format.extensions), None)


def is_data(path: str) -> bool:
    """Whether a file's name rules out that it holds rules. Those may be in plain text, such as a `.txt`."""
    # The usual name is answered without loading any format.
    if path.endswith(".rules"):
        return False
    return bool(address_of(path)) or format_of(path) not in (None, format_named("lines"))
