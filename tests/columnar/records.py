"""Random inputs: mostly ordinary values, with awkward ones among them."""

import io
import json
from datetime import UTC, date, datetime
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq

SETTINGS = [
    "",
    "",
    'timezone "Europe/Oslo"',
    'timezone "America/St_Johns" date order "mdy" decimal "." currency "$"',
    'timezone "UTC" decimal "," date order "dmy" currency "kr"',
]
_NUMBERS = "0 1 2 5 7 -3 100 1.50 0.05 -0.125 2.5 1234.56 99999999 -0 0.00 007".split()
_ODD_NUMBERS = "1e3 +3 .5 5. 1,234 1,234.50 1.234,50 12,5 (12.00) −5 $12 -$1,000.5 12€ NaN 1_000".split()
_ODD_NUMBERS += ["9" * 40, "9" * 37, "9" * 18 + "." + "9" * 18, "0." + "0" * 29 + "1", "1e-30", "1e2000"]
_ODD_NUMBERS += ["1 234", "12 kr", " 4 ", "1700000000", "1.234.567", "$-5", "(1,000,000)"]
_TEXTS = ["a", "AB", "a-1", "b-22-c", "ab abcd", "5", "1.50", "a,b", "x", "a--", "<P"]
_ODD_TEXTS = "é e\u0301 É-É straße İ ǅ K\u212a ٣ 😀-1 漢-字 \\ =1+1 -2 [1] NA null # \ufeffa \0".split(" ")
_ODD_TEXTS += ["a\nb\n", "a\r\nb", 'a"b', " a ", "\xa0", "\x1f", "\u2028", '{"x": 1}', "05.03.2026 10:30"]
_ODD_TEXTS += ["a,", "a, ", '","', ': "}', "/"]
_MOMENTS = """2026-03-05T10:00:00Z 2026-03-29T00:30:00+01:00 2025-12-31T23:59:59.5-03:30
    2026-01-31T12:00:00Z""".split()
_ODD_MOMENTS = """2026-03-29T02:30:00 2026-03-05T23:59:60Z 2026-6-1T10:00:00Z 0001-01-01T00:00:00Z 1700000000
    9999-12-31T23:59:59Z 2026-02-30T10:00:00Z 1700000000123 1969-12-31T23:59:59.123456789Z
    1890-01-01T12:00:00Z""".split()
_ODD_MOMENTS += ["2026-10-25 02:30:00", "2026-06-01 08:00:00", "2026-03-05 00:00:00", "05/03/2026 10:30"]
_ODD_MOMENTS += ["Sun, 06 Nov 1994 08:49:37 GMT"]
_DATES = "2026-03-05 2024-02-29 2026-01-31 2026-03-29 1960-05-01".split()
_ODD_DATES = "05/03/2026 13.03.2026 03/13/2026 2026/03/05 2026-02-30 26-03-05 0001-01-01 9999-12-31".split()
_ODD_DATES += ["5 Mar 2026"]
_POOLS = {
    "n": (_NUMBERS, _ODD_NUMBERS),
    "m": (_NUMBERS[:5], _ODD_NUMBERS),
    "t": (_TEXTS, _ODD_TEXTS),
    "u": (_TEXTS, _ODD_TEXTS + _NUMBERS + _MOMENTS + _DATES),
    "b": (["true", "false"], ["Y", "0", "tRUE", "maybe", " no"]),
    "at": (_MOMENTS, _ODD_MOMENTS + _DATES),
    "d": (_DATES, _ODD_DATES + _MOMENTS + _ODD_MOMENTS),
    "l": ('[1,2.50] ["a","AB"] [] [5]'.split(), '[null,"x",[1]] [{"k":1e2}] x [1e2000] ["é",true]'.split()),
    "x": (_NUMBERS + _TEXTS, ["true", *_ODD_NUMBERS, *_ODD_TEXTS, *_MOMENTS, *_DATES, *_ODD_DATES]),
    "r": (
        ['{"x":1.50,"y":"a"}', '{"y":"b","x":2,"deep":{"z":true}}'],
        ["{}", '{"x":"5"}', '{"x":[1],"y":null}', "7", '{"x":1e2000}'],
    ),
}
# Columns that no rules declare or read, but whose names they write.
_UNDECLARED = "e f0 f1 fa g h p q y z".split()
_ODD_ROWS = ["", "1,2", ",,,,,,,,,", '5" x,1,a,a,y,,,,,', '"a" b,,,,,,,,,', " , ,,,,,,,,", "1," * 10 + "1"]
_ODD_ROWS += ["1," * 10, "1," * 8 + "1", "1," * 9 + '""']
_ODD_LINES = r"""[1] { {} {"n":1,"n":2} {"r":{"x":1,"x":2}} {"t":"\ud800"} {"t":"\u0022"} {"n":NaN} {"n":-0}
    {"_port":1,"f0":2} {"n":1,"_error":"e","_rule":null,"_file":"f","_row":1} {"n":1}{"n":2}""".split()
_ODD_LINES.append("")


def _row(random, oddness, undeclared=()):
    pools = _POOLS | dict.fromkeys(undeclared, _POOLS["t"])
    return {
        name: None if random.random() < 0.08 else random.choice(pool[random.random() < oddness])
        for name, pool in pools.items()
    }


def ordinary_records(random, count):
    rows = [_row(random, 0) for _ in range(count)]
    return [row | {name: row[name] and json.loads(row[name]) for name in "lr"} for row in rows]


def _rows(random):
    oddness = random.choice([0, 0, 0.02, 0.02, 0.2])
    undeclared = random.sample(_UNDECLARED, random.choice([0, 0, 2, 5]))
    return [_row(random, oddness, undeclared) for _ in range(random.choice([1, 2, 12, 40, 40, 90]))]


def _with_odd_lines(random, lines, odd):
    for _ in range(random.choice([0, 0, 1, 3])):
        lines.insert(random.randint(1, len(lines)), random.choice(odd))
    end = random.choice(["\n", "\n", "\r\n", "\r"])
    return (end.join(lines) + random.choice([end, end, ""])).encode()


def as_csv(random):
    mark, quotes_all = random.choice([",", ",", ";", "\t", ", "]), random.random() < 0.2
    is_plain = random.random() < 0.3  # files with no quote at all have a path of their own

    def cell(text):
        needs_quotes = quotes_all or any(c in text for c in f'"\r\n{mark[0]}')
        return text if not needs_quotes else "" if is_plain else '"' + text.replace('"', '""') + '"'

    rows = _rows(random)
    lines = [mark.join(rows[0])] + [mark.join(cell(text or "") for text in row.values()) for row in rows]
    spare = "," * (len(rows[0]) - len(_POOLS))
    return _with_odd_lines(random, lines, [(row and row + spare).replace(",", mark) for row in _ODD_ROWS])


def as_jsonl(random):
    comma, escapes, varies = random.choice([",", ",", ", "]), random.random() < 0.3, random.random() < 0.4

    def value(name, text):
        try:
            is_json = name not in "tu" and text != "NaN" and json.loads(text) is not None
        except ValueError:
            is_json = False
        return text if is_json else json.dumps(text, ensure_ascii=escapes)

    lines, is_flat = [], random.random() < 0.4
    colon = ": " if comma == ", " else ":"
    for row in _rows(random):
        row = row | {"l": None, "r": None} if is_flat else row
        pairs = [
            f'"{name}"{colon}{value(name, text) if text else "null"}'
            for name, text in row.items()
            if text or not varies
        ]
        if varies and random.random() < 0.2:
            random.shuffle(pairs)
        lines.append("{" + comma.join(pairs) + "}")
    return _with_odd_lines(random, lines, _ODD_LINES)


def as_parquet(random):
    rows, pick = _rows(random), random.choice
    numbers = [
        ([0, 1, 7, -3, 2**63 - 1], pa.int64()),
        ([Decimal("1.50"), Decimal("-0.05"), Decimal(0), Decimal("9" * 30)], pa.decimal128(38, 2)),
        ([0.1, 2.0, -0.0, 1234.5, 0.1 + 0.2, float("nan")], pa.float64()),
        ([1.0, 1e-7, 2.5e17, pick([1e300, float("inf")])], pa.float64()),
        ([0.1, 3.0], pa.float32()),
    ]
    moments = [datetime(2026, 3, 29, 0, 30, tzinfo=UTC), datetime(1969, 6, 1, 2, 3, 4, 5000, tzinfo=UTC)]
    typed = {
        "n": pick(numbers),
        "m": pick(numbers),
        "b": ([True, False], pa.bool_()),
        "at": (moments, pa.timestamp(pick(["ms", "us", "ns"]), pick([None, "UTC", "Asia/Tokyo"]))),
        "d": ([date(2026, 3, 5), date(2024, 2, 29), date(1, 1, 1)], pa.date32()),
        "l": pick(
            [([[1.0, 2.5], [], [None]], pa.list_(pa.float64())), ([["a"], ["5", "é"]], pa.list_(pa.string()))]
        ),
        "x": pick([*numbers, ([b"\x00"], pa.binary()), (["a", "5"], pa.dictionary(pa.int8(), pa.string()))]),
        "r": (
            [{"x": 1.0, "y": "a"}, {"x": None, "y": "é"}],
            pa.struct([("x", pa.float64()), ("y", pa.string())]),
        ),
    }
    columns = {name: pa.array([row[name] for row in rows], pa.string()) for name in rows[0]}
    for name, (values, type) in typed.items():
        weights = [10] * (len(values) - 1) + [1 if len(values) > 2 else 10]  # the last is the awkward one
        columns[name] = pa.array([row[name] and random.choices(values, weights)[0] for row in rows], type)
    pq.write_table(pa.table(columns), file := io.BytesIO())
    return file.getvalue()


WRITERS = {"csv": as_csv, "jsonl": as_jsonl, "parquet": as_parquet}
