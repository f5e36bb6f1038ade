"""The CSV format. It is written with LF, and with quotes only where they must be."""

import re
from decimal import Decimal
from functools import partial
from typing import IO, Any

from rulelang.formats.base import FileWriter, Format, OutputChunk, OutputSchema
from rulelang.formats.delimited import appending, formulas
from rulelang.formats.delimited.reader import DelimitedReader
from rulelang.formats.delimited.rows import csv_line
from rulelang.formats.options import ReadOptions
from rulelang.formats.streams import Stream
from rulelang.values.json_text import to_text
from rulelang.values.numbers import NumberText
from rulelang.values.paths import Record

_is_number = re.compile(formulas.SIGNED_NUMBER).fullmatch


def _text(value: Any, schema: OutputSchema) -> str:
    text = to_text(value)
    is_number = isinstance(value, NumberText | Decimal | float)
    return text.replace(".", ",") if is_number and schema.decimal == "," else text


class CsvWriter(FileWriter):
    """Writes a header and a row for each record."""

    encoding = "csv"
    default_delimiter = ","

    def __init__(self, file: IO[bytes], schema: OutputSchema) -> None:
        super().__init__(file, schema)
        self.delimiter = schema.delimiter or self.default_delimiter
        self._headings = [field.heading for field in schema.fields]
        self._escaping = formulas.escaping_of(schema)
        self._starts_formula = re.compile(formulas.formula_start(schema)).match
        if self._headings:
            self.write(
                OutputChunk([self._line([field.shown for field in schema.fields], "backslashreplace")])
            )

    def row(self, record: Record) -> bytes:
        cells = [
            value if type(value) is str else "" if value is None else _text(value, self.schema)
            for value in map(record.get, self._headings)
        ]
        try:
            return self._line(cells, "backslashreplace" if self.schema.lenient else "strict")
        except UnicodeEncodeError:
            self.validate(record)
            raise

    def write(self, chunk: OutputChunk) -> None:
        self.file.write(chunk.encoded or b"".join(chunk.rows))
        self.tally[formulas.ESCAPED] += formulas.marks_in([chunk.encoded] if chunk.encoded else chunk.rows)

    def _line(self, cells: list[str], errors: str) -> bytes:
        line, escaping = csv_line(cells, self.delimiter), self._escaping
        if escaping == "all" or (escaping == "live" and ("=" in line or "(" in line or "!" in line)):
            starts = self._starts_formula
            if found := [at for at, cell in enumerate(cells) if starts(cell) and not _is_number(cell)]:
                for at in found:
                    cells[at] = formulas.MARK + cells[at]
                data = (csv_line(cells, self.delimiter) + "\n").encode(errors=errors)
                return formulas.counting(data, len(found))
        line += "\n"  # in place
        return line.encode(errors=errors)

    @classmethod
    def read_back(cls, value: Any, schema: OutputSchema) -> str | None:
        """Without the mark of a formula, which one run may write and another not."""
        text = value if type(value) is str else str(_text(value, schema))
        if schema.escape_formulas == "all" and re.match(formulas.MARK + formulas.STARTS, text):
            return text[1:]
        return formulas.unmarked(text) or None

    @classmethod
    def read_options(cls, written: Stream, schema: OutputSchema) -> ReadOptions:
        delimiter = appending.delimiter_of(written, schema.delimiter or cls.default_delimiter)
        return ReadOptions(
            delimiter, header=1, quotes="double", keeps_rest=True, decimal=schema.decimal or "."
        )

    @classmethod
    def append(cls, earlier: Stream, added: Stream, file: IO[bytes], schema: OutputSchema) -> None:
        appending.append(earlier, added, file, schema, cls.default_delimiter)


FORMAT = Format(
    "csv",
    ("csv",),
    partial(DelimitedReader, default=","),
    CsvWriter,
    family="delimited",
    density=1,
    has_lines=True,
)
