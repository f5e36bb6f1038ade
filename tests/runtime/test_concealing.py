"""Rules that mask: a secret is planted in the data, and looked for in all that a run gives or says."""

import gzip
import io
import json
import shutil
import warnings
import zipfile
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import rulelang as api
from tests.helpers import records, workbook

WORD, DIGITS = "QZX", "73519"
# Each has a shape for which some cause or hint would quote the value, or a part of it.
SECRETS = [
    f"{WORD}@example.com", f"{WORD} 12", DIGITS, f"{DIGITS},50", f"-{DIGITS}.125", f"€{DIGITS}", f"{DIGITS}%",
    f"05/03/2026 {WORD}", f'{{"{WORD}', f'["{WORD}"]', f"{WORD}-1-2-3", f"({WORD}",
    f"0{DIGITS}", WORD * 12_000,
]  # fmt: skip
MASKS = ['update every text to "X"  update s to "X"', "update s to sha256(text(value))", 'update s to "X"']
HIDDEN = "route { when n == 1 to hidden }  port hidden { write: false }"
FAILING = [
    "input { s: number }", 'input { s: date "%d.%m.%Y" }', "input { s: list of boolean }", "require s < 0",
    'require s == "a" and n > 9', "let a = s + 1 day", "let a = s > now",
    'let a = in_network(s, "10.0.0.0/8")',
    "split s by /;/ into a, b", 'split s by "-" into a { too many: error }', "let a = 1 / (s - s)",
    'case a using "t.csv" { keys: Key = s  value: Value  unmatched: error }',
    'case a using "t.csv" { keys: Key = s  value: Value }',
    "spawn a from s { when true then value / 3  balance: 2 }", "update s[*].b to 1", "drop s.b",
    'spawn a from s { when false then 1  unmatched: error }', "let a = n matches s", "let a = round(n, s)",
    'route { when n == 1 reject "no" }', "file { skip: /QZX/ }", "needs missing",
    f"{HIDDEN}  total t from hidden {{ a = max(s) + 1 day }}",
    f"{HIDDEN}  ensure count() > 5 from hidden by s",
]  # fmt: skip
POLICIES = ["", "", "on error stop", "on error discard", "on error send reference"]
FLAGS = [
    "", "-q", "-v", "-o out", "-o out --to parquet", "-o out --to jsonl", "-o out --to xlsx",
    "--max-errors 0", "-o out.xlsx --sheets", "--errors errors.csv.gz", "-o out --max-errors 1%",
]  # fmt: skip
TABLE = f"Key,Value\nother,1\n{DIGITS}.0,2\n"


def as_csv(secret):
    cell = '"' + secret.replace('"', '""') + '"'
    return f"n,s\n1,{cell}\n2,{cell},{cell}\n{cell}\n3,{cell}\n"


def as_jsonl(secret):
    text = json.dumps(secret)
    return '{"n":1,"s":S}\n{"n":2,"s":[{"b":S}]}\n{"s":S\n[S]\n{S:1,S:2}\n'.replace("S", text)


def as_parquet(secret):
    pq.write_table(pa.table({"n": [1, 2], "s": [secret, secret]}), file := io.BytesIO())
    return file.getvalue()


INPUTS = [
    ("in.csv", as_csv),
    ("in.jsonl", as_jsonl),
    ("in.parquet", as_parquet),
    ("in.xlsx", lambda secret: workbook(data=[["n", "s"], [1, secret[:99]], [2, secret[:99], secret[:99]]])),
    ("in.csv", lambda _: f"1,{WORD}@example.com\n2,{WORD}@example.org\n"),
    ("in.csv", lambda _: f"{WORD} Ltd\n\nn,s\n1,{WORD}\n2,{WORD}\n4,{WORD}\n7,Total {WORD}\n"),
    ("in.csv", lambda _: f'n;s\n1;{DIGITS[:2]}.{DIGITS[2:]}\n2;"{WORD}\n'),
]


def content(path):
    if path.suffix == ".parquet":
        return str(pq.read_table(path).to_pydict())
    if path.suffix == ".xlsx":
        with zipfile.ZipFile(path) as book:
            return str([book.read(name) for name in book.namelist()])
    return (gzip.decompress if path.suffix == ".gz" else bytes)(path.read_bytes()).decode()


def assert_secret_is_not_in(text):
    assert not [line[:300] for line in text.splitlines() if WORD in line or DIGITS in line.replace(",", "")]


def rules_of(policy, failing, mask):
    """Nothing that is made from the secret is delivered, so it has no right to be anywhere."""
    return "\n".join([policy, failing, mask, "keep s"])


@given(*map(st.sampled_from, (SECRETS, MASKS, FAILING, POLICIES, FLAGS, INPUTS, ("interpreter", "columnar"))))
@settings(phases=[Phase.generate])
def test_a_run_shows_no_value(rulelang, secret, mask, failing, policy, flags, input, engine):
    name, make = input
    files = {"r.rules": rules_of(policy, failing, mask), "t.csv": TABLE, name: make(secret)}
    for path in Path().iterdir():
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    words = [*flags.split(), "--engine", engine, "--summary", "summary.json", "--now", "2026-01-01T00:00:00Z"]
    done = rulelang("run", "r.rules", name, *words, files=files)
    checked = rulelang("check", "r.rules", "--data", name)
    written = [content(path) for path in Path().rglob("*") if path.is_file() and path.name not in files]
    assert_secret_is_not_in("\n".join([done.out, done.err, checked.out, checked.err, *written]))


@given(*map(st.sampled_from, (SECRETS, MASKS, FAILING, POLICIES, ("interpreter", "columnar"))))
@settings(phases=[Phase.generate])
def test_the_api_shows_no_value(folder, secret, mask, failing, policy, engine):
    (folder / "t.csv").write_text(TABLE)
    rules, record = api.loads(rules_of(policy, failing, mask)), {"n": 1, "s": secret}
    calls = [lambda: [each for each in rules.apply(record) if each.port != "hidden"]]
    calls += [
        lambda data=data: rules.run(data, engine=engine)
        for data in ([record], pa.Table.from_pylist([record]))
    ]
    for call in calls:
        with warnings.catch_warnings(record=True) as said:
            warnings.simplefilter("always")
            try:
                told = repr(call())
            except (api.RecordError, api.RulesError, api.EnsureError) as error:
                told = f"{error} {error!r} {vars(error)}"
        assert_secret_is_not_in(told + str([each.message for each in said]))


def test_without_a_mask_the_secret_is_found(run):
    with pytest.raises(AssertionError):
        assert_secret_is_not_in(run("require s < 0", "in.csv", as_csv(SECRETS[0])).err)


@pytest.mark.parametrize("rules", ['update s to "X"', "on error send reference"])
def test_an_error_record_has_only_its_cause_and_its_place(both, rules):
    both(f"{rules}\nrequire n > 0", "s,n\na,1\nb,x\nc,0\nd,1,e\n", "-o", "out")
    assert Path("out/errors.csv").read_text().splitlines()[:3] == [
        "_error,_rule,_file,_row",
        "`n`: the value is not a number,r.rules:2,in.csv,2",
        "`n`: the value does not meet `n > 0`,r.rules:2,in.csv,3",
    ]


def test_the_original_can_be_asked_for_and_the_summary_still_shows_no_value(both):
    done = both(
        'on error send original  update s to "X"  require n > 0',
        {"in.jsonl": f'{{"s":"a","n":"{WORD}"}}'},
        "-o",
        "out",
    )
    (record,) = records(Path("out/errors.jsonl").read_text())
    assert (record["s"], record["n"]) == ("a", WORD)
    assert_secret_is_not_in(done.err + Path("out/summary.json").read_text())


def test_explain_shows_the_data_to_its_owner(rulelang):
    files = {"r.rules": 'require n > 0  update s to "X"', "in.csv": f"s,n\na,{WORD}\n"}
    assert (
        f'"{WORD}" is not a number'
        in rulelang("explain", "r.rules", "in.csv", "--record", 1, files=files).out
    )


@pytest.mark.parametrize("engine", ["interpreter", "columnar"])
@pytest.mark.parametrize("format", ["csv", "jsonl", "parquet", "xlsx"])
def test_short_error_records_are_not_run_again_as_empty_records(run, rulelang, format, engine):
    run('update s to "X"  require n > 0', "in.csv", "s,n\na,1\nb,x\n", "-o", "out", "--to", format)
    done = rulelang("run", "r.rules", f"out/errors.{format}", "-o", "again", "--engine", engine)
    assert done.status != 0 and "on error send original" in done.err
    assert not list(Path().glob("again/*"))
