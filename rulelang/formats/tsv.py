"""The TSV format: CSV with tabs."""

from functools import partial

from rulelang.formats.common.base import Format
from rulelang.formats.common.delimited import DelimitedReader
from rulelang.formats.csv import CsvWriter


class TsvWriter(CsvWriter):
    """A CsvWriter whose delimiter is a tab."""

    default_delimiter = "\t"


FORMAT = Format("tsv", ("tsv", "tab"), partial(DelimitedReader, default="\t"), TsvWriter, family="delimited")
