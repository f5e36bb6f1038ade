"""What holds for any input. The oracles are `fractions` and the plain definitions."""

import math
import re
from contextlib import suppress
from datetime import UTC, date, datetime
from decimal import Decimal
from fractions import Fraction
from functools import cache

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rulelang
from rulelang.checker import check_expression
from rulelang.ir.origins import number_of, refined
from rulelang.library import FUNCTIONS, OPERATORS
from rulelang.source import Source
from rulelang.values.compare import equal
from rulelang.values.errors import EvalError
from rulelang.values.lookup import ConstantIndex, LookupUndecided
from rulelang.values.numbers import places_of
from rulelang.values.settings import Settings
from tests.checker.programs import random_rules
from tests.fuzz import targets
from tests.interpreter import suite

compiled = cache(rulelang.expression)

numbers = st.builds(
    lambda digits, places: Decimal(f"{digits}e-{places}"), st.integers(-(10**40), 10**40), st.integers(0, 25)
)
TEXTS = [
    *(
        "",
        " ",
        "a",
        "A",
        "é",
        "e\u0301",
        "0",
        "1",
        "5",
        "5.0",
        "-2",
        "1,234",
        "12,50",
        "$5",
        "1e999",
        "true",
        "no",
    ),
    *("2026-03-05", "05/03/2026", "2026-03-05T00:00:00Z", "2026-03-05 00:00", "1772668800", "0001-01-01"),
    *("9999-12-31T23:59:59-12:00", "%", "%Y", "(", "a*", "[1]", '{"k": 1}', "\0", "\ud800"),
]
SCALARS = [*TEXTS, None, True, False, date(2026, 3, 5), datetime(2026, 3, 5, tzinfo=UTC)]
SCALARS += map(Decimal, ("0", "1", "5", "-2", "12.5", "1772668800", "1e900"))
scalars = st.sampled_from(SCALARS)
values = scalars | st.lists(scalars, max_size=3) | st.dictionaries(st.just("k"), scalars)
records = st.fixed_dictionaries({"a": values, "b": values, "c": values})
spellings = st.sampled_from(
    [{}, {"timezone": "Europe/Oslo", "decimal": ",", "date_order": "dmy", "currency": "$"}]
)


def outcome(text, record, **spelling):
    try:
        return compiled(text, **spelling)(record)
    except rulelang.RecordError:
        return "error"


@given(numbers, numbers, st.integers(-3, 20))
def test_arithmetic_agrees_with_fractions(a, b, places):
    x, y, scale = Fraction(a), Fraction(b), Fraction(10) ** places
    expected = {
        "a + b": x + y,
        "a - b": x - y,
        "a * b": x * y,
        "-a": -x,
        "abs(a)": abs(x),
        "floor(a)": math.floor(x),
        "ceil(a)": math.ceil(x),
        "round_even(a, places)": round(x, places),
        "round(a, places)": math.floor(abs(x) * scale + Fraction(1, 2)) / scale * (-1 if x < 0 else 1),
        "sum(a, b, a)": 2 * x + y,
        "max(a, b)": max(x, y),
    }
    if y:
        expected |= {"a / b": round(x / y, 18), "a % b": x - y * math.trunc(x / y)}
    record = {"a": str(a), "b": b, "places": places}
    for text, exact in expected.items():
        written = compiled(f"text({text})")(record)
        assert Fraction(written) == exact, text
        assert re.fullmatch(r"(?!-0$)-?(0|[1-9]\d*)(\.\d*[1-9])?", written), text
    assert compiled("a < b")(record) == (x < y)


@given(st.integers(-(10**9), 10**9), st.lists(st.integers(1, 50), min_size=1, max_size=6))
@settings(max_examples=40)
def test_balanced_shares_add_up_and_stay_within_a_cent(cents, weights):
    arms = " ".join(f"when true then value * {weight} / {sum(weights)}" for weight in weights)
    outputs = rulelang.loads(f"spawn share from total {{ {arms} balance: 2 }}").apply(
        {"total": f"{cents}e-2"}
    )
    shares = [Fraction(output.record["share"]) * 100 for output in outputs]
    assert sum(shares) == cents
    for share, weight in zip(shares, weights, strict=True):
        assert share.denominator == 1 and abs(share - Fraction(cents * weight, sum(weights))) < 1


@given(records, spellings)
def test_a_negated_operator_is_the_exact_opposite(record, spelling):
    for operator in {each for each in OPERATORS.values() if each.opposite}:
        rest = ("", " b", " b and c")[len(operator.takes) - 1]
        for ending in ("", " ignoring case")[: 1 + operator.folds]:
            positive = outcome(f"a {operator.name}{rest}{ending}", record, **spelling)
            opposite = {True: False, False: True, "error": "error"}[positive]
            assert outcome(f"a {operator.opposite}{rest}{ending}", record, **spelling) == opposite
            assert outcome(f"not a {operator.name}{rest}{ending}", record, **spelling) == opposite


@given(records, spellings)
def test_equality_and_order_read_the_same_from_either_side(record, spelling):
    for forwards, backwards in (("a == b", "b == a"), ("a < b", "b > a"), ("a <= b", "b >= a")):
        assert outcome(forwards, record, **spelling) == outcome(backwards, record, **spelling)


@given(records, spellings)
def test_any_values_give_a_function_its_type_or_a_record_error(record, spelling):
    kinds = {"text": str, "number": Decimal, "boolean": bool, "moment": datetime, "date": date, "list": list}
    kinds |= {"record": dict}
    for name, function in FUNCTIONS.items():
        if function.returns.kind in ("any", "time"):
            continue
        result = outcome(f"{name}({', '.join('abc'[: len(function.takes)])})", record, **spelling)
        assert result in (None, "error") or type(result) is kinds[function.returns.kind], name
    for text in ("a + b months", "a - b seconds"):
        result = outcome(text, record, **spelling)
        assert result in (None, "error") or isinstance(result, date)


@given(numbers, numbers)
def test_a_result_has_no_more_places_than_its_column(a, b):
    record = {"a": a, "b": b}
    calls = [
        f"{name}({x})"
        for name, each in FUNCTIONS.items()
        if each.scale is not None and each.takes
        for x in _uses(each)
    ]
    for text in [*calls, *(f"a {sign} b" for sign in "+-*/%")]:
        expr = check_expression(Source("", text)).sound()
        scale = refined(expr, lambda name: number_of(places_of(record[name]))).scale
        result = outcome(text, record)
        assert result == "error" or places_of(result) <= scale, text


def _uses(function):
    if function.scale == "given":
        return ["a", "a, 3", "a, -1"]
    return ["a, b" if function.gathers or function.required == 2 else "a"]


@given(st.lists(scalars, max_size=6), spellings)
def test_a_lookup_agrees_with_equal(constants, spelling):
    lookup = ConstantIndex(constants, Settings(**spelling))
    for value in SCALARS:
        try:
            expected = [n for n, each in enumerate(constants) if equal(value, each, Settings(**spelling))]
        except EvalError:
            with pytest.raises(LookupUndecided):
                lookup.positions(value)
        else:
            with suppress(LookupUndecided):
                assert sorted(lookup.positions(value)) == expected


PROGRAMS = [case.rules for case in suite.load() if not case.files and "pad_left" not in case.rules]


@given(st.lists(records, max_size=8), st.sampled_from(["send", "discard"]))
def test_every_record_is_delivered_discarded_or_sent(rows, policy):
    rules = rulelang.loads(f"""
        on error {policy}
        route {{ when c is null discard  when c == true reject "no" }}
        spawn x from a, b {{ when value > 0 then value }}
        route all {{ when x > 1 to large  when c is truthy to flagged }}
    """)
    ports = [{output.port for output in rules.apply(row)} for row in rows]
    sent, discarded = ports.count({"errors"}), ports.count(set())
    summary = rules.run(rows).summary
    assert not any("errors" in each and len(each) > 1 for each in ports)
    assert (summary["errors"], summary["discarded"]) == (sent, discarded)
    assert summary["read"] == len(rows) == summary["delivered"] + discarded + sent


@given(st.sampled_from(PROGRAMS), st.sampled_from(PROGRAMS), st.randoms(use_true_random=True))
@settings(max_examples=300)
def test_mangled_rules_give_diagnostics_or_run(first, second, random):
    words, others = re.findall(r"\w+|\s+|.", first), re.findall(r"\w+|\S", second) or [""]
    for _ in range(random.randrange(3)):
        start = random.randint(0, len(words))
        words[start : start + random.randrange(3)] = [random.choice(others), " "][: random.randrange(3)]
    targets.rules("".join(words))


@given(st.randoms(use_true_random=True))
def test_rules_that_check_run_on_any_record(random):
    for _ in range(10):
        targets.rules(random_rules(random))
