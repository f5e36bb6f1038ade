"""Packing written sheets into an xlsx file. The same sheets always give the same bytes."""

import shutil
import tempfile
import zipfile
from collections.abc import Sequence
from html import escape
from typing import IO

MAIN = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
XML = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n'
MOST_PLACES = 15
# The numbers of the cell styles. A number with `n` places has `PLACES + n`.
DATE, TIMESTAMP, TIME, DURATION, HEADING, PLACES = range(1, 7)

_CODES = ["yyyy-mm-dd", "yyyy-mm-dd h:mm:ss", "h:mm:ss", "[h]:mm:ss", "General"]
_CODES += [("0." + "0" * places).rstrip(".") for places in range(MOST_PLACES + 1)]
_FIRST_CODE = 164
_RELATION = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
_PACKAGE = "http://schemas.openxmlformats.org/package/2006"
_CONTENT = "application/vnd.openxmlformats-officedocument.spreadsheetml"
_LARGE = 1 << 30


def _styles() -> str:
    codes = "".join(
        f'<numFmt numFmtId="{id}" formatCode="{code}"/>' for id, code in enumerate(_CODES, _FIRST_CODE)
    )
    styles = "".join(
        f'<xf numFmtId="{number and _FIRST_CODE + number - 1}" fontId="{int(number == HEADING)}" fillId="0" '
        'borderId="0" xfId="0" applyNumberFormat="1" applyFont="1"/>'
        for number in range(len(_CODES) + 1)
    )
    font = '<sz val="11"/><name val="Calibri"/></font>'
    fills = "".join(f'<fill><patternFill patternType="{kind}"/></fill>' for kind in ("none", "gray125"))
    return (
        f'<styleSheet xmlns="{MAIN}"><numFmts count="{len(_CODES)}">{codes}</numFmts>'
        f'<fonts count="2"><font>{font}<font><b/>{font}</fonts><fills count="2">{fills}</fills>'
        '<borders count="1"><border><left/><right/><top/><bottom/><diagonal/></border></borders>'
        '<cellStyleXfs count="1"><xf numFmtId="0" fontId="0" fillId="0" borderId="0"/></cellStyleXfs>'
        f'<cellXfs count="{len(_CODES) + 1}">{styles}</cellXfs>'
        '<cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>'
    )


def _relations(targets: Sequence[tuple[str, str]]) -> str:
    each = [
        f'<Relationship Id="rId{n}" Type="{_RELATION}/{kind}" Target="{to}"/>'
        for n, (kind, to) in enumerate(targets, 1)
    ]
    return f'<Relationships xmlns="{_PACKAGE}/relationships">{"".join(each)}</Relationships>'


def write_workbook(file: IO[bytes], sheets: Sequence[tuple[str, IO[bytes]]]) -> None:
    """`sheets` has the title of each, and a file that holds its XML."""
    paths = [f"worksheets/sheet{number}.xml" for number in range(1, len(sheets) + 1)]
    kinds = {"workbook.xml": "sheet.main", "styles.xml": "styles", **dict.fromkeys(paths, "worksheet")}
    overrides = "".join(
        f'<Override PartName="/xl/{path}" ContentType="{_CONTENT}.{kind}+xml"/>'
        for path, kind in kinds.items()
    )
    titles = "".join(
        f'<sheet name="{escape(title)}" sheetId="{n}" r:id="rId{n}"/>'
        for n, (title, _) in enumerate(sheets, 1)
    )
    parts = {
        "[Content_Types].xml": f'<Types xmlns="{_PACKAGE}/content-types">'
        '<Default Extension="xml" ContentType="application/xml"/>'
        '<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
        f"{overrides}</Types>",
        "_rels/.rels": _relations([("officeDocument", "xl/workbook.xml")]),
        "xl/workbook.xml": f'<workbook xmlns="{MAIN}" '
        f'xmlns:r="{_RELATION}"><bookViews><workbookView/></bookViews>'
        f"<sheets>{titles}</sheets></workbook>",
        "xl/_rels/workbook.xml.rels": _relations(
            [*(("worksheet", path) for path in paths), ("styles", "styles.xml")]
        ),
        "xl/styles.xml": _styles(),
    }
    # By way of a file that can seek, so that a pipe gets the same bytes.
    with tempfile.TemporaryFile() as whole:
        with zipfile.ZipFile(whole, "w", zipfile.ZIP_DEFLATED, compresslevel=4) as archive:
            for path, text in parts.items():
                with archive.open(path, "w") as part:
                    part.write((XML + text).encode())
            for path, (_, sheet) in zip(paths, sheets, strict=True):
                with archive.open(f"xl/{path}", "w", force_zip64=sheet.seek(0, 2) > _LARGE) as part:
                    sheet.seek(0)
                    shutil.copyfileobj(sheet, part, 1 << 20)
        whole.seek(0)
        shutil.copyfileobj(whole, file)
