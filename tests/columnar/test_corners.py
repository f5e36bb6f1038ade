"""Legal rules and inputs that the random ones are unlikely to come upon."""

import io

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.columnar.compare import same_on_both

ROWS = "n,t\n1,5 USD\n2,a-b\n3,\n"
WITH_FIELDS = " ".join(f"case c{n} {{ when n == {n % 3} then 1 with w{n} = 2 }}" for n in range(40))


def runs_the_same(rulelang, rules, data, *flags, name="in.csv"):
    done = same_on_both(rulelang, "r.rules", name, *flags, files={"r.rules": rules, name: data})
    assert done.status != 2, done.err
    return done


@pytest.mark.parametrize(
    "rules",
    [
        'set t = replace(t, "USD", "$")',
        'set t = replace(t, "a", "$$1")',
        "set r = { a: { b: 1 } }  keep n, r.a.b as b  route { when n > 1 to large }",
        "case c { when n > 1 then 1 with fa = 1, fb = 2  else 2 with fb = 3, fa = 4 }"
        "  spawn v from fields matching /^f/",
        f"{WITH_FIELDS}  spawn v from fields matching /^n$/",
        f"split t by /(?:.{{900}}){{2}}/ into {', '.join(f'p{n}' for n in range(20))} "
        "{ too few: continue }",
        "set r = t matches /(?:.{900}){50}/",
        "set l = each i in [] yield i + n  spawn v from each l { unmatched: keep }  set w = v",
    ],
    ids=lambda rules: rules[:40],
)
def test_rules(rulelang, rules):
    runs_the_same(rulelang, rules, ROWS)


@pytest.mark.parametrize("name", ["in.csv", "in.jsonl", "in.log"])
def test_batches_of_only_blank_lines(rulelang, small_batches, name):
    first = '{"line": "1"}' if name == "in.jsonl" else "line"
    runs_the_same(rulelang, "input { line: number }  on error discard", first + "\n" * 3_000, name=name)


@pytest.mark.parametrize("mark", [*"|^ e1.\\-]\x01\x1f"])
@pytest.mark.parametrize("quote", ["", '"'])
def test_odd_delimiters(rulelang, mark, quote):
    rows = [["n", "t"], ["2", f"{quote}a{quote}"], ["3", ""], ["4"], ["5", "é\0"]]
    data = "".join(mark.join(row) + "\n" for row in rows)
    runs_the_same(rulelang, "set h = n / 2  set b = n > 2", data, "--delimiter", mark)


def test_every_row_ends_in_a_delimiter(rulelang):
    done = runs_the_same(rulelang, "set c = a + 1", "a,b\n1,x,\n2,y,\n")
    assert done.out == "a,b,c\n1,x,2\n2,y,3\n"


@pytest.mark.parametrize("width", [300, 12_000])
def test_thousands_of_columns(rulelang, width):
    rows = [[f"c{n}" for n in range(width)], ['"1"'] * width, ["2"] * (width - 1)]
    runs_the_same(rulelang, "set d = c1 + 1", "".join(",".join(row) + "\n" for row in rows))


@given(
    header=st.sampled_from(["a", "a,b", "a,b,c", "a, b", "a,b,"]),
    rows=st.lists(
        st.sampled_from([*',,,\n\n\r "x1\0', '""', '"x"', "1,2\n", "1,2,3\n", "\r\n"]), max_size=14
    ),
)
@pytest.mark.parametrize("options", ["", "file { short rows: pad }"])
def test_any_csv_text(rulelang, options, header, rows):
    files = {"r.rules": f"{options} set d = a", "in.csv": f"{header}\n{''.join(rows)}"}
    same_on_both(rulelang, "r.rules", "in.csv", "--delimiter", ",", "--header-row", "1", files=files)


CELLS = ["", "x", '"x"', '""', '"a,b"', '"a""b"', '"a\nb"', '"\r\n"', '",\n,"', '""""'] * 3
CELLS += ['a"b', '"a"b', '"a" ', ' "a"', '"', '"\r"']


@pytest.mark.parametrize("most_quotes", [0, 1_000], ids=["by one regex", "quote by quote"])
@given(
    rows=st.lists(
        st.sampled_from([3] * 9 + [1, 2, 4]).flatmap(
            lambda size: st.tuples(*[st.sampled_from(CELLS)] * size)
        ),
        min_size=1,
        max_size=3,
    ),
    end=st.sampled_from(["\n", "\r\n"]),
)
def test_rows_with_quotes(rulelang, monkeypatch, most_quotes, rows, end):
    monkeypatch.setattr("rulelang.columnar.sources.delimited._MOST_QUOTES_IN_SAMPLE", most_quotes)
    files = {"r.rules": "set d = c", "in.csv": "".join(",".join(row) + end for row in ["abc", *rows])}
    same_on_both(rulelang, "r.rules", "in.csv", "--delimiter", ",", "--header-row", "1", files=files)


def test_dates_that_repeat(rulelang):
    days = ["2026-03-05", "2026-02-30", "5 March 2026", "", "soon", "2026-03-06"] * 9
    data = "n,day\n" + "".join(f"{n},{day}\n" for n, day in enumerate(days))
    runs_the_same(rulelang, "input { day: date }  set next = day + 1 day", data, "-o", "out")


@pytest.mark.parametrize("comma", [",", ", "])
@pytest.mark.parametrize(
    "value",
    [
        r'"\u0000\/\u007f\ud83d\ude00"',
        r'"\",\"t\":\""',
        r'"a\\"',
        '"}"',
        "1" * 30,
        "1" * 5_000,
        "-0",
        "1E400",
        "[" * 300 + "]" * 300,
    ],
    ids=lambda value: value[:20],
)
def test_json_values(rulelang, comma, value):
    colon = comma.replace(",", ":")
    line = f'{{"t"{colon}{value}{comma}"u"{colon}{value}}}\n'
    for to in ("jsonl", "csv"):
        runs_the_same(rulelang, "set v = t  set w = text(u)", line * 3, "--to", to, name="in.jsonl")


def parquet_of(column):
    pq.write_table(pa.table({"v": column}), file := io.BytesIO())
    return file.getvalue()


@pytest.mark.parametrize(
    "column",
    [
        pa.nulls(2),
        pa.array([None, None], pa.decimal128(5, 2)),
        pa.array([2**64 - 1, None], pa.uint64()),
        pa.array([1, None], pa.decimal256(50, 40)),
        pa.array([1, None], pa.decimal32(5, 2)),
        pa.array([0, 1], pa.decimal128(38, 30)),
        pa.array([1.5, None], pa.float16()),
        pa.array([1e-4, 1e-5, 1e14, 123456789012345.6, 1e16, 5e-324, -1e22]),
        pa.array([1e-4, 0.00012345678901234567, 999999999999999.9]),
        pa.array([1, -(2**62), None], pa.timestamp("ns", "+05:30")),
        pa.array([1, 2**62, None], pa.timestamp("us", "UTC")),
        pa.array([1, 2**31 - 1], pa.date32()),
        pa.array([1, None], pa.time64("us")),
        pa.array([1, None], pa.duration("s")),
        pa.array(["a", None], pa.string_view()),
        pa.array([[("k", 1)], None], pa.map_(pa.string(), pa.int8())),
        pa.array([b"0123456789abcdef", None], pa.uuid()),
    ],
    ids=lambda column: str(column.type),
)
@pytest.mark.parametrize("to", ["csv", "jsonl", "parquet"])
def test_arrow_types(rulelang, column, to):
    rules = "set copy = v  set t = text(v)  set n = if v is number then v + 1 else null"
    runs_the_same(rulelang, rules, parquet_of(column), "--to", to, "-o", "out", name="in.parquet")


def test_a_parquet_column_that_is_not_utf_8(rulelang):
    files = {"r.rules": "set w = v", "in.parquet": parquet_of(pa.array([b"\xff"]).view(pa.string()))}
    done = same_on_both(rulelang, "r.rules", "in.parquet", "--to", "csv", files=files)
    assert done.status == 1
    assert "`v`" in done.err
    assert "UTF-8" in done.err
    same_on_both(
        rulelang, "r.rules", "in.parquet", "-o", "out/o.parquet", files=files | {"r.rules": "set w = 1"}
    )


def test_rules_that_write_no_port_still_reconcile(rulelang):
    files = {"r.rules": "port output { write: false }\nreconcile n with n", "in.csv": "n\n1\n2\n"}
    done = same_on_both(rulelang, *files, "-o", "out", files=files)
    assert done.status == 0 and "3 in, 3 out" in done.err


@pytest.mark.parametrize("settings", ["", 'decimal ","'])
@pytest.mark.parametrize("usual", ["12", "-12.5", "0.25"])
@pytest.mark.parametrize(
    "odd", ["1|2", "1.23456", " 7 ", "1,5", "1.234", "007", "-0", "5.", ".5", "1e3", "+4", "9" * 19, "x", ""]
)
def test_one_odd_number_after_many_plain_ones(rulelang, settings, usual, odd):
    data = "n;t\n" + f"{usual};a\n" * 40 + f"{odd};b\n"
    if (settings, usual, odd) == ("", "12", "1.234"):  # nothing else tells what that point is
        settings = 'decimal "."'
    rules = f"{settings}\nset twice = n * 2  set same = n"
    runs_the_same(rulelang, rules, data, "--delimiter", ";", "-o", "out")


@pytest.mark.parametrize("output", ["out/all.csv", "out/all.tsv"])
@pytest.mark.parametrize("name", ["in.csv", "in.tsv"])
@pytest.mark.parametrize(
    "rule",
    [
        'set u = "a,b"',
        r'set u = "a\tb"',
        r'set u = if n > 1 then "\"" else t',
        r'set u = "{t}\n"',
        'set u = ""',
        'split t by "-" into u, v { too few: continue }',
        'decimal ","  set u = n / 4',
    ],
)
def test_cells_that_need_quotes_only_in_the_output(rulelang, output, name, rule):
    data = "n,t\n1,a\tb-c\n2,d-\n" if name == "in.csv" else "n\tt\n1\ta,b-c\n2\td-\n"
    assert runs_the_same(rulelang, rule, data, "-o", output, name=name).status == 0
