"""The expected results of examples/budget, against a calculation that uses nothing of the package."""

import csv
from collections import Counter
from datetime import datetime
from decimal import Decimal
from itertools import pairwise

import openpyxl

from tests.docs.pages import ROOT

FOLDER = ROOT / "examples" / "budget"


def sheet(title):
    header, *rows = openpyxl.load_workbook(FOLDER / "allocation.xlsx")[title].iter_rows(3, values_only=True)
    return [dict(zip(header, row, strict=True)) for row in rows]


def table(name):
    return list(csv.DictReader((FOLDER / name).read_text().splitlines()))


def upwards(node, parents):
    while node:
        yield node
        node = parents.get(node)


def nearest(rows, column, node, parents):
    found = ([row for row in rows if row[column] == each] for each in upwards(node, parents))
    return next(filter(None, found), [])


def shared(cents, rows, column):
    """Each row with its whole cents. Those that are left over go to the largest remainders."""
    parts = [divmod(abs(cents) * row[column], sum(each[column] for each in rows)) for row in rows]
    left = abs(cents) - sum(whole for whole, _ in parts)
    lucky = sorted(range(len(rows)), key=lambda at: -parts[at][1])[:left]
    return [(row, (parts[at][0] + (at in lucky)) * (-1 if cents < 0 else 1)) for at, row in enumerate(rows)]


def test_the_postings_and_the_report():
    org, chart = {row["Unit"]: row["Parent"] for row in sheet("Units")}, {}
    for row in sheet("Accounts"):
        chart |= pairwise(filter(None, (row["Account"], row["Group"], row["Class"])))
    drivers, steps, postings = sheet("Drivers"), sheet("Steps"), []
    for line in table("budget.csv"):
        day = datetime.fromisoformat(line["Booked"])
        valid = [row for row in drivers if (row["Valid from"] or day) <= day <= (row["Valid to"] or day)]
        rows = nearest(valid, "Account", line["Account"], chart)
        for row, cents in shared(int(Decimal(line["Cost"]) * 100), rows, "Quantity"):
            postings.append((line["Text"], row["Unit"], cents))
    for step in sorted({row["Step"] for row in steps}):
        before, postings = postings, []
        for text, unit, cents in before:
            rows = nearest([row for row in steps if row["Step"] == step], "From", unit, org)
            moved = [(text, row["To"], share) for row, share in shared(cents, rows, "Weight")]
            postings += moved or [(text, unit, cents)]
    report = Counter()
    for _, unit, cents in postings:
        report.update(dict.fromkeys(upwards(unit, org), cents))

    written = table("expected/postings.csv")
    assert [(row["Text"], row["Unit"], Decimal(row["Share"]) * 100) for row in written] == postings
    assert {row["Node"]: Decimal(row["Cost"]) * 100 for row in table("expected/report.csv")} == report
    assert report["Company"] == sum(Decimal(line["Cost"]) * 100 for line in table("budget.csv"))
