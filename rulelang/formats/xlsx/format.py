"""The xlsx format."""

from rulelang.formats.base import Format
from rulelang.formats.xlsx.reader import WorkbookReader
from rulelang.formats.xlsx.writer import XlsxWriter

FORMAT = Format("xlsx", ("xlsx", "xlsm"), WorkbookReader, XlsxWriter, family="xlsx", is_text=False)
