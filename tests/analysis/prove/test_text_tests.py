"""What `prove` takes for granted about Unicode."""

import string
import sys
import unicodedata

from hypothesis import given
from hypothesis import strategies as st

from rulelang.analysis.prove.model.text_tests import TextTest, spellings
from rulelang.values.text import casefold, nfc

CHARACTERS = [chr(code) for code in range(sys.maxunicode + 1)]


def test_every_other_spelling_of_ascii_is_listed():
    twins = [each for each in CHARACTERS[128:] if nfc(each).isascii()]
    assert twins
    assert all(twin in spellings(nfc(twin)) for twin in twins)


def test_no_accent_after_a_prefix_undoes_what_is_said_to_follow_without_case():
    accents = [each for each in CHARACTERS if unicodedata.combining(each)]
    for letter in string.ascii_letters + "<=>":
        exact, caseless = TextTest("starts", part=letter), TextTest("starts", True, letter.lower())
        always_follows = all(caseless.on(letter + accent) for accent in accents if exact.on(letter + accent))
        assert bool(exact.settles(caseless)) == always_follows


TEXTS = st.text("aAwWßs\u030a\u0301", max_size=4)
TESTS = st.builds(
    lambda name, ignoring_case, part: TextTest(
        name, ignoring_case, (casefold if ignoring_case else nfc)(part)
    ),
    st.sampled_from(["starts", "ends", "contains"]),
    st.booleans(),
    TEXTS.map(lambda text: text[:2]),
)


@given(st.lists(TESTS, min_size=8, max_size=8), TEXTS, TEXTS)
def test_what_one_test_settles_is_true(tests, before, after):
    for first in tests:
        for text in filter(first.on, (first.part + after, before + first.part, before + first.part + after)):
            assert all(first.settles(other) in (None, other.on(text)) for other in tests)
