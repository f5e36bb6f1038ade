"""What the kernels take for granted about Polars and Unicode, against the interpreter's own functions."""

import sys
import unicodedata
from decimal import Decimal

import polars as pl
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from rulelang.columnar import characters, decimals
from rulelang.columnar.regexes import translated
from rulelang.values import numbers
from rulelang.values.errors import EvalError
from rulelang.values.patterns import Pattern
from rulelang.values.text import SPACES, casefold, nfc

CHARACTERS = [chr(code) for code in range(sys.maxunicode + 1) if not 0xD800 <= code <= 0xDFFF]


def test_polars_has_our_idea_of_a_space():
    column = pl.Series(CHARACTERS)
    assert set(column.filter(column.str.strip_chars() == "")) == set(SPACES)
    assert set(column.filter(column.str.contains(r"\s"))) == set(SPACES)


ASSIGNED = [each for each in CHARACTERS[:0x20000] if unicodedata.category(each) not in ("Cn", "Co", "Lo")]
TREATMENTS = [
    (characters.composed, nfc),
    (characters.folded, casefold),
    (characters.lowered, str.lower),
    (characters.uppered, str.upper),
]


@pytest.mark.parametrize(("on_columns", "exact"), TREATMENTS)
def test_each_character_is_treated_as_python_does(on_columns, exact):
    texts = [f"a{each}" for each in ASSIGNED]
    assert on_columns(pl.Series(texts))[0].to_list() == list(map(exact, texts))


def test_a_character_that_counts_as_composed_joins_no_other():
    pairs = [first + second for each in CHARACTERS for first, second in [_last_step(each)] if second]
    assert characters.composed(pl.Series(pairs))[0].to_list() == list(map(nfc, pairs))


def _last_step(character):
    parts = unicodedata.normalize("NFD", character)
    return nfc(parts[:-1]), parts[-1] if len(parts) > 1 else ""


@given(st.lists(st.text("aAßẞΣσςİıǅé\u0301\u0323\u0338=가\u11a8ேொΐŉ😀 ", max_size=5), min_size=8))
def test_characters_side_by_side_are_treated_as_python_does(texts):
    for on_columns, exact in TREATMENTS:
        assert on_columns(pl.Series(texts))[0].to_list() == list(map(exact, texts))


def test_read_lines_which_polars_marks_as_unstable_gives_each_line_as_it_is():
    assert pl.read_lines(b'a\r\n\n"b,\n \xc3\xa9').to_series().to_list() == ["a", "", '"b,', " é"]


plain_numbers = st.from_regex(r"-?[0-9]{1,24}(\.[0-9]{1,18})?", fullmatch=True)


@given(st.lists(st.tuples(plain_numbers, plain_numbers), min_size=1, max_size=5))
def test_arithmetic_is_exact_or_unanswered(pairs):
    left, right = (decimals.from_plain(pl.Series(side)) for side in zip(*pairs, strict=True))
    for name in ("add", "subtract", "multiply", "divide", "remainder"):
        result = getattr(decimals, name)(left, right)
        for text, pair in zip(decimals.plain_text(result) if result else (), pairs, strict=False):
            assert text is None or text == format(getattr(numbers, name)(*map(Decimal, pair)), "f")


PARTS = r"a b - é . \d \w \s \W \b ^ $ \n [a-] [^a] [\d\s] [^\W1] [a&&b] [[:alpha:]] \Z \A".split()
# What only looks like a group, a class, an end or a count.
PARTS += r"\(?< [(?<] [^(?<n>] \$ [$] \[ \] \\ \\{e<=1} \\$".split()
regexes = st.recursive(
    st.sampled_from(PARTS),
    lambda inner: st.one_of(
        st.builds("{}{}".format, inner, inner),
        st.builds("(?:{}|{})".format, inner, inner),
        st.builds("(?<n>{})".format, inner),
        st.builds("({}){}".format, inner, st.sampled_from(["", "?", "*", "+", "+?", "{1,2}", "++"])),
    ),
    max_leaves=6,
)


@given(
    regexes,
    st.sampled_from(["", "i", "m", "s"]),
    st.lists(st.text("abA1-é_ \n\r\x1c٣(<P$[\\", max_size=5), min_size=8),
)
def test_a_translated_regex_finds_the_same(source, flags, texts):
    try:
        pattern = Pattern(f"({source})", flags)
    except EvalError:
        assume(False)
    assume(translation := translated(pattern, captures=True))
    texts = [text for text in [*texts, "<", "P", "\\"] if text.isascii() or not translation.needs_ascii]
    found = pl.Series(texts, dtype=pl.String).str.extract_groups(translation.source).struct.unnest().rows()
    nothing = (None,) * pattern.group_count
    assert found == [match.groups() if (match := pattern.search(text)) else nothing for text in texts]


@pytest.mark.parametrize("text", ["1|2", "1.5|2.5"])
def test_no_text_with_a_bar_is_cast_to_a_number(text):
    assert pl.Series([text]).cast(pl.Decimal(38, 1), strict=False).to_list() == [None]
