"""The CSV format. It is written with LF, and with quotes only where they must be."""

import re
from decimal import Decimal
from functools import partial
from typing import IO, Any

from rulelang.formats.base import FileWriter, Format, OutputChunk, OutputSchema
from rulelang.formats.delimited.reader import DelimitedReader
from rulelang.values.json_text import to_text
from rulelang.values.numbers import NumberText
from rulelang.values.paths import Record
from rulelang.values.text import SPACES

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
# A spreadsheet reads these as numbers, so a leading `'` would only spoil them.
SIGNED_NUMBER = r"[-+][0-9.,]*[0-9](?:[eE][-+]?[0-9]+)?"


class CsvWriter(FileWriter):
    """Writes a header and a row for each record."""

    encoding = "csv"
    default_delimiter = ","

    def __init__(self, file: IO[bytes], schema: OutputSchema) -> None:
        super().__init__(file, schema)
        self.delimiter = schema.delimiter or self.default_delimiter
        self._headings = [field.heading for field in schema.fields]
        self._needs_quotes = re.compile(f'[{re.escape(self.delimiter)}"\r\n]').search
        if self._headings:
            file.write(self._line([self._cell(field.shown) for field in schema.fields], "backslashreplace"))

    def cells(self, record: Record) -> list[str]:
        values = map(record.get, self._headings)
        if self.schema.escape_formulas:
            return [self._cell(value) for value in values]
        return [
            value if type(value) is str else "" if value is None else self._cell(value) for value in values
        ]

    def row(self, record: Record) -> bytes:
        try:
            return self._line(self.cells(record), "backslashreplace" if self.schema.lenient else "strict")
        except UnicodeEncodeError:
            self.validate(record)
            raise

    def write(self, chunk: OutputChunk) -> None:
        self.file.write(chunk.encoded or b"".join(chunk.rows))

    def _cell(self, value: Any) -> str:
        text = to_text(value)
        if isinstance(value, NumberText | Decimal | float):
            return text.replace(".", ",") if self.schema.decimal == "," else text
        is_formula = self.schema.escape_formulas and text.startswith(FORMULA_STARTS)
        return "'" + text if is_formula and not re.fullmatch(SIGNED_NUMBER, text) else text

    def _line(self, cells: list[str], errors: str) -> bytes:
        line = self.delimiter.join(cells)
        if line.count(self.delimiter) >= len(cells) or '"' in line or "\n" in line or "\r" in line:
            quoted = [
                '"' + cell.replace('"', '""') + '"' if self._needs_quotes(cell) else cell for cell in cells
            ]
            line = self.delimiter.join(quoted)
        if len(cells) < 2 and not line.strip(SPACES):  # it must not read back as a blank line
            line = f'"{line}"'
        return (line + "\n").encode(errors=errors)


FORMAT = Format(
    "csv",
    ("csv",),
    partial(DelimitedReader, default=","),
    CsvWriter,
    family="delimited",
    density=1,
    has_lines=True,
)
