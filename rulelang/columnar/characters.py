"""Unicode on columns: the values that Polars treats just as Python does.

The two have their own versions of Unicode. So each block of 256 characters is compared when the data first
holds one of them, and a value with a character on which they differ is left to Python.
"""

from collections.abc import Callable, Iterable, Sequence
from itertools import compress, groupby
from unicodedata import category, combining, decomposition, is_normalized

import polars as pl
from polars import Series

from rulelang.columnar.series import FALSE, gathered, scatter, true, where
from rulelang.values.patterns import Pattern
from rulelang.values.text import casefold, nfc

_BLOCK = 256
_MOST_ROUNDS = 6
_SAMPLE = 50
_ASCII = bytes(range(128))
# Accents and Hangul's letters join with characters of other blocks.
_JOINING = (range(0x300, 0x370), range(0x1100, 0x1200))
# What case folding does to common letters that are already in lower case.
_FOLDED = {"ß": "ss", "ς": "σ", "µ": "μ", "ı": "i"}


def _members(codes: Iterable[int]) -> str:
    """The inside of a regex's class."""
    runs = [list(run) for _, run in groupby(enumerate(sorted(codes)), lambda each: each[1] - each[0])]
    return "".join(rf"\x{{{run[0][1]:x}}}-\x{{{run[-1][1]:x}}}" for run in runs)


def _beyond_ascii(text: Series) -> Series | None:
    """Those characters of all the values, if they are few: a regex is several times as slow as this."""
    sample = "".join(filter(None, text.head(_SAMPLE).to_list()))
    if len(sample.encode()) > 1.3 * len(sample):
        return None
    return Series([text.str.join("").cast(pl.Binary)[0].translate(None, _ASCII).decode()])


class Repertoire:
    """The characters that pass a test, which takes a block at a time. All of ASCII passes.

    Unless it `allows_stacked_marks`, two marks in a row fail too, as they may be out of order.
    """

    def __init__(
        self, test: Callable[[list[str]], Iterable[bool]], allows_stacked_marks: bool = True
    ) -> None:
        self._test = test
        self._allows_stacked_marks = allows_stacked_marks
        # Those tested, those that passed, and the regex of a misfit. Replaced whole, as workers share it.
        self._known = frozenset(range(128)), frozenset(range(128)), r"[^\x00-\x7f]"

    def misfits(self, text: Series) -> Series:
        """Where a value has another character."""
        if (others := _beyond_ascii(text)) is not None and not others.str.contains(self._known[2]).any():
            return FALSE
        for _ in range(_MOST_ROUNDS):
            tested, _, misfit = self._known
            found = true(text.str.contains(misfit))
            if not found.any():
                return FALSE
            new = text.filter(found).str.extract(f"[^{_members(tested)}]", 0).drop_nulls().unique()
            if not len(new):
                break
            self._learn({ord(character) // _BLOCK for character in new})
        return found

    def _learn(self, blocks: Iterable[int]) -> None:
        tested, passed, _ = self._known
        for block in blocks:
            codes = range(block * _BLOCK, (block + 1) * _BLOCK)
            tested, passed = (
                tested.union(codes),
                passed.union(compress(codes, self._test([*map(chr, codes)]))),
            )
        misfit = f"[^{_members(passed)}]"
        if not self._allows_stacked_marks and (marks := [code for code in passed if combining(chr(code))]):
            misfit += f"|[{_members(marks)}]{{2}}"
        self._known = tested, passed, misfit


def _is_composed(block: list[str]) -> list[bool]:
    """Whether each stays as it is under NFC, whatever stands before it."""
    seconds = {
        chr(int(parts[1], 16))
        for c in block
        if len(parts := decomposition(c).split()) == 2 and parts[0][0] != "<"
    }
    return [
        is_normalized("NFC", c) and c not in seconds and not any(ord(c) in each for each in _JOINING)
        for c in block
    ]


def _agree(
    texts: Sequence[str], native: Callable[[Series], Series], exact: Callable[[str], object]
) -> list[bool]:
    return [theirs == exact(text) for text, theirs in zip(texts, native(Series(texts)), strict=True)]


def _all(*tests: Iterable[bool]) -> list[bool]:
    return list(map(all, zip(*tests, strict=True)))


def _folded(text: Series) -> Series:
    text = text.str.to_lowercase()
    has_any = text.str.join("").str.contains("|".join(_FOLDED))[0]
    return text.str.replace_many(list(_FOLDED), list(_FOLDED.values())) if has_any else text


def _has_same_cases(block: list[str]) -> list[bool]:
    # Whether a sigma is final depends on the letters around it.
    probes = [f"{c} a{c}Σ aΣ{c} {c}Σ" for c in block]
    return _all(
        _agree(probes, lambda text: text.str.to_lowercase(), str.lower),
        _agree(block, lambda text: text.str.to_uppercase(), str.upper),
    )


def _has_same_classes(block: list[str]) -> list[bool]:
    def agree(source: str) -> list[bool]:
        search = Pattern(source).search
        return _agree(block, lambda text: text.str.contains(source), lambda c: bool(search(c)))

    return _all(*map(agree, (r"\w", r"\d", r"\s", r"\b")))


def has_simple_case(character: str) -> bool:
    """Whether it has at most one other case, whose other case it is."""
    lower, upper = character.lower(), character.upper()
    is_pair = len(lower) == len(upper) == 1 and lower.upper() == upper and upper.lower() == lower
    return character == "ς" or (is_pair and character in (lower, upper) and category(character) != "Cn")


_COMPOSED = Repertoire(_is_composed, allows_stacked_marks=False)
_FOLDABLE = Repertoire(
    lambda block: _all(_is_composed(block), _agree(block, _folded, casefold)), allows_stacked_marks=False
)
_SAME_CASES = Repertoire(_has_same_cases)
SAME_CLASSES = Repertoire(_has_same_classes)
SIMPLE_CASES = Repertoire(
    lambda block: _all(_has_same_classes(block), _has_same_cases(block), map(has_simple_case, block))
)


def _patched(
    native: Series, text: Series, misfits: Series, exact: Callable[[str], str]
) -> tuple[Series, int]:
    """The native results, with Python's for the misfits; and how many those are."""
    if not misfits.any():
        return native, 0
    positions = where(misfits)
    answers = Series([exact(each) for each in gathered(text, positions).to_list()], dtype=pl.String)
    return scatter(positions, answers, len(text)).zip_with(misfits, native), len(positions)


def composed(text: Series) -> tuple[Series, int]:
    return _patched(text, text, _COMPOSED.misfits(text), nfc)


def folded(text: Series) -> tuple[Series, int]:
    return _patched(_folded(text), text, _FOLDABLE.misfits(text), casefold)


def lowered(text: Series) -> tuple[Series, int]:
    return _patched(text.str.to_lowercase(), text, _SAME_CASES.misfits(text), str.lower)


def uppered(text: Series) -> tuple[Series, int]:
    return _patched(text.str.to_uppercase(), text, _SAME_CASES.misfits(text), str.upper)
