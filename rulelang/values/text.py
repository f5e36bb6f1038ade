"""White space, Unicode normalization and case folding."""

from unicodedata import normalize

# Unicode's White_Space. Python's own `strip` also takes four control characters.
SPACES = (
    " \t\n\r\x0b\x0c\x85\xa0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a"
    "\u2028\u2029\u202f\u205f\u3000"
)


def nfc(text: str) -> str:
    return text if text.isascii() else normalize("NFC", text)


def casefold(text: str) -> str:
    """The text as `ignoring case` sees it."""
    return text.lower() if text.isascii() else normalize("NFC", normalize("NFD", text).casefold())
