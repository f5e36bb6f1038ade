"""Loads cases/*.toml as plain objects, and holds any engine to them. cases/README.md has their form."""

import csv
import io
import json
import re
import shlex
import tomllib
from dataclasses import dataclass, field
from pathlib import Path

NOW = "2026-06-01T12:00:00Z"
_EXTENSIONS = {"csv": "csv", "jsonl": "jsonl", "lines": "log"}
_KEYS = {*_EXTENSIONS, *"rules files flags out errors summary stops table json_table values".split()}


@dataclass(frozen=True)
class Expected:
    out: str | None  # all of standard output; None for a run that stops
    errors: dict[int, str] = field(default_factory=dict)  # by row: a part of "cause (rule)"
    summary: dict = field(default_factory=dict)  # some of the keys of --summary
    stops: str | None = None  # a part of the message of a run that stops


@dataclass(frozen=True)
class Case:
    name: str
    rules: str
    input_name: str
    input_text: str
    files: dict[str, str]
    flags: list[str]
    expected: Expected


def load():
    cases = []
    for path in sorted(Path(__file__).with_name("cases").glob("*.toml")):
        for title, entry in tomllib.loads(path.read_text(encoding="utf-8")).items():
            assert entry.keys() <= _KEYS, title
            cases += _cases(f"{path.stem}: {title}", entry)
    return cases


def verify(case, rulelang, engine):
    """Run a case through the command, by way of the `rulelang` fixture."""
    files = {"r.rules": case.rules, case.input_name: case.input_text, **case.files}
    reports = ["--errors", "errors.jsonl", "--summary", "summary.json"]
    flags = ["--engine", engine, "--verbose", "--now", NOW, *reports, *case.flags]
    done, expected = rulelang("run", "r.rules", case.input_name, *flags, files=files), case.expected
    if expected.stops:
        assert done.status == 1 and expected.stops in done.err, done.err
        return done
    assert (done.status, done.out) == (0, expected.out), done.err
    sent = [json.loads(line) for line in Path("errors.jsonl").read_bytes().splitlines()]
    causes = {record["_row"]: f"{record['_error']} ({record['_rule']})" for record in sent}
    assert list(causes) == list(expected.errors), causes
    for row, part in expected.errors.items():
        assert part in causes[row]
    summary = json.loads(Path("summary.json").read_bytes())
    assert summary["read"] == summary["delivered"] + summary["discarded"] + summary["errors"]
    assert {key: summary[key] for key in expected.summary} == expected.summary
    return done


def _cases(name, entry):
    rules, flags = entry.get("rules", ""), shlex.split(entry.get("flags", ""))
    if "out" in entry or "stops" in entry:
        (format,) = entry.keys() & _EXTENSIONS.keys()
        errors = {int(row): part for row, part in entry.get("errors", {}).items()}
        expected = Expected(entry.get("out"), errors, entry.get("summary", {}), entry.get("stops"))
        files = entry.get("files", {})
        return [Case(name, rules, f"in.{_EXTENSIONS[format]}", entry[format], files, flags, expected)]
    tables = [(_as_csv, _rows(entry["table"]))] if "table" in entry else []
    tables += [(_as_jsonl, _rows(entry["json_table"]))] if "json_table" in entry else []
    for line in entry.get("values", "").splitlines():
        expression, result = line.rsplit(" => ", 1)
        tables.append((_as_jsonl, [[f"= {expression.strip()}"], [result.strip()]]))
    assert tables, name
    return [case for write, rows in tables for case in _table_cases(name, rules, flags, write, rows)]


def _rows(table):
    return [[cell.strip() for cell in re.split(r"(?<= )\|(?= |$)", line)] for line in table.splitlines()]


def _table_cases(name, rules, flags, write, table):
    header, *rows = table
    assert all(len(row) == len(header) for row in rows), name
    width = sum(not heading.startswith("= ") for heading in header)
    fields, records = ["row", *header[:width]], [[str(n), *row[:width]] for n, row in enumerate(rows, 1)]
    extension = "csv" if write is _as_csv else "jsonl"
    for column, heading in enumerate(header[width:], width):
        results = [row[column] for row in rows]
        errors = {n: cell[1:].strip() for n, cell in enumerate(results, 1) if cell.startswith("!")}
        kept = [[*record, cell] for record, cell in zip(records, results, strict=True) if cell[:1] != "!"]
        yield Case(
            f"{name}: {heading[2:]} ({extension})",
            f"{rules}\nset result {heading}\n",
            f"in.{extension}",
            write(fields, records),
            {},
            flags,
            Expected(write([*fields, "result"], kept), errors),
        )


def _as_csv(fields, rows):
    text = io.StringIO()
    cells = [[json.loads(cell) if cell.startswith('"') else cell for cell in row] for row in rows]
    csv.writer(text, lineterminator="\n").writerows([fields, *cells])
    return text.getvalue()


def _as_jsonl(fields, rows):
    pairs = [[f'"{name}":{cell}' for name, cell in zip(fields, row, strict=True) if cell] for row in rows]
    return "".join("{" + ",".join(record) + "}\n" for record in pairs)
