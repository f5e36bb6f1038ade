"""The TSV format: CSV with tabs."""

from functools import partial

from rulelang.formats.base import Format
from rulelang.formats.delimited.csv import CsvWriter
from rulelang.formats.delimited.reader import DelimitedReader


class TsvWriter(CsvWriter):
    """A CsvWriter whose delimiter is a tab."""

    default_delimiter = "\t"


FORMAT = Format(
    "tsv",
    ("tsv", "tab"),
    partial(DelimitedReader, default="\t"),
    TsvWriter,
    family="delimited",
    density=1,
    has_lines=True,
)
