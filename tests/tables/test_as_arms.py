"""The index on a table's keys never changes a result: a table does what the same rules do as arms."""

import json
from decimal import Decimal

from hypothesis import given, settings
from hypothesis import strategies as st

from rulelang import Rules, RulesError, loads
from tests.tables.conftest import loaded, table

KEY_CELLS = ["", "", "25", "25.00", "051", "51", "a", "A", "é", "true", "1", "1,234", "2026-01-05"]
KEY_VALUES = [
    None,
    "",
    25,
    Decimal("25.00"),
    "25",
    "25.00",
    "051",
    "51",
    51,
    "a",
    "e\u0301",
    True,
    1,
    "1,234",
]
KEY_VALUES += ["2026-01-05", [25]]
CONDITIONS = ["", "", "n > 5", "n < 5", "10 / n > 1", 'k != "a"']

rows = st.lists(
    st.tuples(
        st.sampled_from(KEY_CELLS),
        st.sampled_from(KEY_CELLS[:5]),
        st.sampled_from(["", "p", "q"]),
        st.sampled_from("=+-*/"),
        st.sampled_from(["2", "0.3", "-7"]),
        st.sampled_from(CONDITIONS),
    ),
    min_size=1,
    max_size=8,
)
amounts = st.sampled_from([None, 0, 3, "8", "x"])
keys = st.sampled_from(KEY_VALUES)
records = st.lists(
    st.fixed_dictionaries({"k": keys, "j": keys, "n": amounts, "p": amounts, "r": amounts}),
    min_size=6,
    max_size=6,
)
declarations = st.sampled_from(["any", "any", "text", "number"]).map(
    lambda type: f"input {{ k: any  j: {type}  n: any  p: any  r: any }}\n"
)
HEADER = ["k", "j", "T", "O", "V", "C", "row"]


def condition(row, *more):
    tests = [f"{name} == {json.dumps(cell)}" for name, cell in zip("kj", row, strict=False) if cell]
    return " and ".join([*tests, *more, *filter(None, row[5:6])]) or "true"


def results(load, records):
    """Of a failure only the cause, as the two name different places."""
    try:
        rules = load()
    except RulesError:
        return None
    return [
        [out.error.split(": ")[-1] if out.error else out.to_json() for out in rules.apply(r)] for r in records
    ]


def assert_alike(block, rows, arms, records):
    content = table(HEADER, *([*row, number] for number, row in enumerate(rows)))
    expected = results(lambda: loads(arms), records)
    assert expected is not None
    assert results(lambda: Rules(loaded(block, content)), records) == expected


@settings(max_examples=settings.default.max_examples // 2)
@given(rows, records, declarations)
def test_a_spawn(rows, records, declared):
    source = {"": [], "p": ['source == "p"'], "q": ['source == "r"']}
    arms = "".join(
        f"when {condition(row, *source[row[2]])} then {'' if row[3] == '=' else 'value ' + row[3]} {row[4]}"
        f' with row = "{number}"\n'
        for number, row in enumerate(rows)
    )
    options = "keys: k, j  type: T  operator: O  value: V  condition: C  copy: row"
    block = f'{declared} spawn x from p, r as q using "t.csv" {{ {options} }}'
    assert_alike(block, rows, f"{declared} spawn x from p, r {{ {arms} }}", records)


@settings(max_examples=settings.default.max_examples // 2)
@given(rows, records, declarations, st.sampled_from(["case", "case all"]))
def test_a_case(rows, records, declared, statement):
    if statement == "case":  # a row below one that always holds is a fault of the table
        rows = rows[: next((at + 1 for at, row in enumerate(rows) if condition(row) == "true"), None)]
    arms = "".join(f'when {condition(row)} then "{number}"\n' for number, row in enumerate(rows))
    block = f'{declared} {statement} x using "t.csv" {{ keys: k, j  value: row  condition: C  else "none" }}'
    assert_alike(block, rows, f'{declared} {statement} x {{ {arms} else "none" }}', records)


@settings(max_examples=settings.default.max_examples // 2)
@given(rows, records, declarations)
def test_the_best_match_of_a_case_is_the_first_by_fewest_empty_keys(rows, records, declared):
    ranked = sorted(enumerate(rows), key=lambda entry: entry[1][:2].count(""))
    arms = "".join(f'when {condition(row)} then "{number}"\n' for number, row in ranked)
    block = f'{declared} case x using "t.csv" {{ keys: k, j  value: row  condition: C  match: best }}'
    assert_alike(block, rows, f"{declared} case x {{ {arms} }}", records)
