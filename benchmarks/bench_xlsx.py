"""Reading and writing a workbook, against the plainest script on openpyxl."""

import csv
import sys
from collections.abc import Iterator
from pathlib import Path

import xlsxwriter

from benchmarks.harness import RULELANG, Job, Result, alternate, process

READ = """
import csv, openpyxl
sheet = openpyxl.load_workbook("in.xlsx", read_only=True).active
with open("theirs/a.csv", "w") as file:
    csv.writer(file).writerows(sheet.values)
"""
WRITE = """
import csv, openpyxl
sheet = (book := openpyxl.Workbook(write_only=True)).create_sheet()
for row in csv.reader(open("in.csv")):
    sheet.append(row)
book.save("theirs/a.xlsx")
"""


def measure(folder: Path, scale: float) -> Iterator[Result]:
    count = int(100_000 * scale)
    rows = [["id", "area", "supplier", "amount", "units", "note"]]
    rows += [
        [n, f"area {n % 40}", f"supplier {n * 7 % 5000}", n % 9000 + 0.25, n % 12, f"invoice {n}"]
        for n in range(count)
    ]
    with xlsxwriter.Workbook(folder / "in.xlsx") as book, (folder / "in.csv").open("w") as file:
        sheet = book.add_worksheet()
        for number, row in enumerate(rows):
            sheet.write_row(number, 0, row)
        csv.writer(file, lineterminator="\n").writerows(rows)
    (folder / "r.rules").write_text("to output")
    for work, script, input, output in (("read", READ, "in.xlsx", "csv"), ("write", WRITE, "in.csv", "xlsx")):
        ours = Job(folder, "ours", [*RULELANG, "run", "r.rules", input, "-o", f"ours/a.{output}"])
        times = alternate({"ours": ours, "theirs": Job(folder, "theirs", [sys.executable, "-c", script])}, 3)
        process([*RULELANG, "run", "r.rules", f"ours/a.{output}", "-o", "back.csv"], folder)
        assert (folder / "back.csv").read_text() == (folder / "in.csv").read_text()
        yield Result(f"{work} {count:,} rows of xlsx", times["ours"], "openpyxl", times["theirs"])
