"""The names of the files of `files by`. No two values share one, on any file system."""

import hashlib
import re
import unicodedata
from collections.abc import Iterable

from rulelang.values.text import nfc

NULL_NAME = "(null)"
_LONGEST_BYTES = 120
is_device = re.compile(r"(?i)(?:con|prn|aux|nul|conin\$|conout\$|(?:com|lpt)[0-9¹²³]) *(?:\..*)?").fullmatch
_escape = re.compile(r'[%~/\\:*?"<>|]|\A[._ ]|[. ]\Z').sub


def _escaped(text: str) -> str:
    return "".join(f"%{byte:02X}" for byte in text.encode(errors="surrogatepass"))


class ValueNames:
    """Gives each value its name. One that differs from an earlier one only in case gets a suffix.

    A value keeps the name that it has among `earlier`, which are those of an earlier run.
    """

    def __init__(self, earlier: Iterable[str] = ()) -> None:
        self._earlier = set(map(nfc, earlier))
        self._taken = {NULL_NAME, *map(_folded, self._earlier)}

    def of(self, value: str | None) -> str:
        if value is None:
            return NULL_NAME
        name = _escape(lambda found: _escaped(found[0]), value)
        name = "".join(c if c == " " or unicodedata.category(c)[0] not in "CZ" else _escaped(c) for c in name)
        name = _escaped(name[0]) + name[1:] if is_device(name) else name
        short = name.encode()[:_LONGEST_BYTES].decode(errors="ignore")
        digest = hashlib.sha256(value.encode(errors="surrogatepass")).hexdigest()
        suffixed = f"{short or '(empty)'}~{digest[:16]}"
        is_own = nfc(name) in self._earlier and name != NULL_NAME and nfc(suffixed) not in self._earlier
        if is_own:
            self._earlier.remove(nfc(name))
        elif not name or short != name or _folded(name) in self._taken:
            name = suffixed
        self._taken.add(_folded(name))
        return name


def _folded(name: str) -> str:
    return unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", name).upper().casefold())
