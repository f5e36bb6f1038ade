"""The xlsx format."""

from rulelang.formats.common.base import Format
from rulelang.formats.common.workbook.reader import WorkbookReader
from rulelang.formats.common.workbook.writer import XlsxWriter

FORMAT = Format("xlsx", ("xlsx", "xlsm"), WorkbookReader, XlsxWriter, family="xlsx", is_text=False)
