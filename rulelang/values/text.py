"""White space, Unicode normalization and case folding."""

from bisect import bisect_right
from itertools import accumulate
from unicodedata import combining, is_normalized, normalize

# Unicode's White_Space. Python's own `strip` also takes four control characters.
SPACES = (
    " \t\n\r\x0b\x0c\x85\xa0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a"
    "\u2028\u2029\u202f\u205f\u3000"
)


def nfc(text: str) -> str:
    return text if text.isascii() else normalize("NFC", text)


def casefold(text: str) -> str:
    """The text as `ignoring case` sees it. The four forms of Turkish `i` are one letter, as in a regex."""
    if text.isascii():
        return text.lower()
    return normalize("NFC", normalize("NFD", text).casefold().replace("i\u0307", "i").replace("ı", "i"))


class Composed:
    """Text with its accents composed, for a search. Its parts are given back as they came."""

    __slots__ = ("_letters", "_starts", "text")

    def __init__(self, text: str) -> None:
        self.text = nfc(text)
        self._letters = [] if self.text == text else _letters(text)
        self._starts = [0, *accumulate(map(len, map(nfc, self._letters)))] if self._letters else []

    def part(self, start: int, end: int) -> str:
        """The original of `text[start:end]`. Of a letter that is cut, it has the composed part."""
        if not self._letters:
            return self.text[start:end]
        first, last = bisect_right(self._starts, start - 1), bisect_right(self._starts, end) - 1
        if first > last:
            return self.text[start:end]
        whole = "".join(self._letters[first:last])
        return self.text[start : self._starts[first]] + whole + self.text[self._starts[last] : end]


def _letters(text: str) -> list[str]:
    """The shortest pieces that compose on their own."""
    starts = [0]
    for at, character in enumerate(text[1:], 1):
        if not combining(normalize("NFD", character)[0]) and is_normalized(
            "NFC", nfc(text[starts[-1] : at])[-1] + nfc(character)
        ):
            starts.append(at)
    return [text[start:end] for start, end in zip(starts, [*starts[1:], None], strict=True)]


def split_text(text: str, separator: str, most: int = -1) -> list[str]:
    """As `str.split`, where a composed accent is the same as a decomposed one."""
    separator = nfc(separator)
    if nfc(text) == text:
        return text.split(separator, most)
    composed, pieces, start = Composed(text), [], 0
    for piece in composed.text.split(separator, most):
        pieces.append(composed.part(start, start + len(piece)))
        start += len(piece) + len(separator)
    return pieces
