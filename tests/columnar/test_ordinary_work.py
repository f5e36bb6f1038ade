"""Ordinary work runs on whole columns: neither record by record, nor value by value."""

from pathlib import Path

import pytest

from rulelang.columnar.kernels import KERNELS
from rulelang.library import FUNCTIONS, OPERATORS
from rulelang.library.declaration import ALPHABETICAL, INTRINSICS
from tests.columnar.compare import fallback_counts, python_work, same_on_both

TABLE = {"t.csv": "k,Value,Op,When,Copy\na,0.5,*,n > 1,x\nb,2,+,n < 90,y\n,7,=,,z\n"}
KEYED = 'using "t.csv" { keys: k  value: Value  condition: When  copy: Copy'
SHARES = "when true then value / 3  when true then value / 3 * 2  balance: 2"
OSLO = 'timezone "Europe/Oslo"'


@pytest.mark.parametrize(
    ("rules", "value"),
    [
        ("set r = round(v * 0.19, 2) + v / 3 - v % 2", "12.50"),
        ("set r = fixed(max(v, 1, n), 2)  set s = ceil(-v) + floor(abs(v))", "-7.255"),
        ('decimal ","  set r = v * 2', "1.234,50"),
        ('decimal "."  set r = v * 2', "(1,234.50)"),
        ('currency "€"  set r = v * 2', "1 234.50 €"),
        ('date order "dmy"  set r = date(v) + 1 month', "31/01/2026"),
        ('input { v: date "%d.%m.%Y" }  set r = weekday(v)', "05.03.2026"),
        ("set r = v > now - 30 days  set s = moment(v) + 2 hours", "2026-05-20T10:00:00.25+05:30"),
        (f"{OSLO}  set r = hour(v)  set s = days_between(v, now)", "2026-07-01 08:00:00"),
        (f'{OSLO}  date order "mdy"  set r = format_time(moment(v), "%H:%M")', "07/04/2026 08:00"),
        ("set r = moment(v)", "2026-03-05 10:11:12.1234+01"),
        ("set r = moment(v)", "Thu, 5 Mar 2026 10:11:12 -0330 (NST)"),
        ("input { v: number }  set r = round(v * v, 2)", "0.00019986009793144799"),
        ("set r = seconds_between(v, now)", "1700000000123"),
        ("set r = upper(substring(v, 1, 2))  set s = concat(pad_left(v, 9, '0'), length(v))", "abc"),
        (r"set r = v matches /^\w+@/ and v like '%.org' and v contains 'X' ignoring case", "a@x.org"),
        (r"set r = replace(v, /\s+/, '_')  set s = find(v, /(\d+)/)", "a  12"),
        ("set r = v == 'crème' or v starts with 'é'", "crème"),
        ("set r = v in ['a', 'b', 'c'] or n in [1, 2, 3]", "c"),
        ("set r = if n == 0 then 0 else v / n  set s = k ?? 0", "5"),
        ("set r = v contains 'STRASSE' ignoring case  set s = upper(v)", "Zürich Straße 😀 Привет 漢字"),
        (r"set r = v matches /\bcafé\b/i", "au Café noir"),
        (
            'input { v: moment "%m/%d/%Y %I:%M %p %z" }  set r = format_time(v, "%-d %b")',
            "3/5/2026 1:07 PM +0100",
        ),
        ('language "es"  input { v: date "%Y%m%d" or "%d-%b-%y" }  set r = quarter(v)', "05-mar-26"),
        ('input { v: date "spreadsheet" }  set r = month_end(v)  set s = latest(v, r)', "46086"),
        ("set r = round(v * v, 2)", "0.30000000000000004"),
        ("set r = in_network(v, '10.0.0.0/8')  set s = substitute(v, /(\\d+)$/, '<$1>')", "10.1.2.3"),
        ("nulls 'n/a'  set r = try(number(v)) ?? power(n, 2)  set s = row_number()", "n/a"),
        ("function f(a) = a * 2  update v to f(value)", "4"),
        ("port output { unique: n }  total t from output by k { s = sum(v) }  reconcile v with v", "1.5"),
        ("input { v: boolean }  route { when v to yes  else to no }", "Yes"),
        ("split v by '-' into a, b", "x-y-z"),
        ("split v by /[-;] ?/ into a, b { too many: list c  trim: true }", "x; y-z"),
        (r"split v matching /^(?<a>\S+) (?<b>.*)$/ { original: remove }", "x y z"),
        ("case r on v { when 'a' then 1 with w = k  when 'b', 'c' then 2  else 3 }", "c"),
        ("case all r { when n > 1 then 'a'  when v is number then 'b' }", "1"),
        ("route all { when n > 1 to a  when n < 50 { set r = 1  to b } }", "1"),
        (f"spawn r from v, n {{ {SHARES}  with s = source }}", "100.01"),
        ("spawn r from fields matching /^[vn]$/ { sources: remove }  keep r, k", "1"),
        (f"case r {KEYED} }}", "1"),
        (f"spawn r from v {KEYED}  operator: Op  match: best }}", "10"),
    ],
)
def test_from_csv(rulelang, rules, value):
    rows = "".join(f'{n},{"abc"[n % 3]},"{value}"\n' for n in range(100))
    done = same_on_both(
        rulelang, "r.rules", "in.csv", files={"r.rules": rules, "in.csv": "n,k,v\n" + rows, **TABLE}
    )
    assert (done.status, fallback_counts(done), python_work(done)) == (0, (0, 100), [])


@pytest.mark.parametrize(
    "rules",
    [
        "set r = a.b.c * 2",
        "input { a.b.c: number }  route { when a.b.c > 1 to large }",
        "set r = any item in items where item.price > 1",
        "spawn item from each items { sources: remove }  set r = item.price + 1",
        "keep a, n as m",
    ],
)
def test_from_json(rulelang, rules):
    line = '{"n": %d, "a": {"b": {"c": 1.50}, "t": "\\u00e9"}, "items": [{"price": 1}, {"price": 2.0}]}\n'
    files = {"r.rules": rules, "in.jsonl": "".join(line % n for n in range(100))}
    done = same_on_both(rulelang, "r.rules", "in.jsonl", files=files)
    assert (done.status, fallback_counts(done), python_work(done)) == (0, (0, 100), [])


def test_records_with_many_orders_of_keys_are_written_as_columns(rulelang, monkeypatch):
    monkeypatch.setattr("rulelang.columnar.encoders.python._whole_records", None)
    optional = ["".join(f'"k{bit}":{bit},' for bit in range(7) if n >> bit & 1) for n in range(128)]
    files = {"r.rules": "set n = n + 1", "in.jsonl": "".join(f'{{{keys}"n":1}}\n' for keys in optional)}
    for to in ("jsonl", "csv"):
        assert fallback_counts(same_on_both(rulelang, "r.rules", "in.jsonl", "--to", to, files=files)) == (
            0,
            128,
        )


def test_a_function_with_no_kernel_is_called_once_for_each_distinct_value(rulelang, monkeypatch):
    asked = []
    monkeypatch.setattr(FUNCTIONS["pairs"], "body", lambda text: asked.append(text) or {})
    files = {"r.rules": "set r = pairs(v) == null", "in.csv": "v\n" + "a\nb\n" * 100}
    done = rulelang("run", "r.rules", "in.csv", "--engine", "columnar", "-v", files=files)
    assert (fallback_counts(done), sorted(asked)) == ((0, 200), ["a", "b"])
    assert python_work(done) == ["2 values of `pairs(v)` at r.rules:1"]


def test_every_kernel_belongs_to_a_declaration():
    assert KERNELS.keys() <= {
        each.name
        for each in (*FUNCTIONS.values(), *OPERATORS.values(), *INTRINSICS.values(), *ALPHABETICAL.values())
    }


@pytest.mark.parametrize("match", ["", "best"])
def test_the_hits_of_a_large_table_are_ranked_alike_on_both_engines(rulelang, small_batches, match):
    table = "id,group\n" + ",any\n" * (match == "best") + "".join(f"k{n},g{n % 3}\n" for n in range(21_000))
    # The rows with a stray quote go to the interpreter, whose hits are counted apart.
    data = "id,note\n" + "".join(f"k{n % 700 * 2},\n" for n in range(3_000)) + 'k1398,a"b\n' * 3
    rules = f'case group using "t.csv" {{ keys: id  value: group  {match and "match: best"} }}'
    files = {"r.rules": rules, "t.csv": table, "in.csv": data}
    shown = same_on_both(rulelang, "r.rules", "in.csv", "-o", "out", files=files).err
    first = 2 + (match == "best")
    assert f"700 of {20_998 + first:,} rows held" in shown
    assert f"most hits: row {first + 1398} (7), row {first} (5), row {first + 2} (5)" in shown
    assert f"no hits: rows {'2, ' * (match == 'best')}{first + 1}, {first + 3}," in shown


@pytest.mark.parametrize("flags", [[], ["--no-escape-formulas"], ["--escape-formulas"]])
def test_json_goes_into_csv_as_columns_though_its_header_is_known_only_at_the_end(
    rulelang, small_batches, monkeypatch, flags
):
    monkeypatch.setattr("rulelang.columnar.encoders.python._whole_records", None)
    lines = [f'{{"n":-{n},"t":"=A{n}","l":[{{"a":""}},"x,\\n",""]}}\n' for n in range(300)]
    files = {"r.rules": "spawn i from each l", "in.jsonl": "".join(lines) + '{"l":[1],"late":"-x"}\n'}
    done = same_on_both(rulelang, *files, "--to", "csv", *flags, files=files)
    assert done.out.startswith("n,t,l,late,i\n")
    assert fallback_counts(done) == (1, 301)  # for `-0`


def test_errors_in_bulk_are_not_escaped_where_that_is_turned_off(rulelang):
    files = {"r.rules": "input { n: number }", "in.csv": "n\n=A1\n1\n2\n"}
    same_on_both(rulelang, *files, "--errors", "out/e.csv", "--no-escape-formulas", files=files)
    assert "\n=A1," in Path("out/e.csv").read_text()


@pytest.mark.parametrize(
    ("count", "cell", "handed_over"), [(1_200, "1", 0), (1_000, '"1"', 0), (5_000, '"1"', 2)]
)
def test_a_file_with_many_columns(rulelang, count, cell, handed_over):
    header, row = ",".join(f"c{n}" for n in range(count)), ",".join([cell] * count)
    files = {"r.rules": "set r = c1 + 1", "in.csv": f"{header}\n{row}\n{row}\n"}
    assert fallback_counts(same_on_both(rulelang, *files, files=files)) == (handed_over, 2)
