"""Text functions."""

import re
from decimal import Decimal
from functools import lru_cache
from typing import Any
from unicodedata import category, normalize

from rulelang import limits
from rulelang.library.declaration import function
from rulelang.values.convert import as_text, from_python
from rulelang.values.errors import EvalError
from rulelang.values.json_text import to_json, to_text
from rulelang.values.numbers import whole
from rulelang.values.patterns import Pattern, group_of
from rulelang.values.settings import Settings
from rulelang.values.text import SPACES, Composed, nfc, split_text
from rulelang.values.types import ANY, BOOLEAN, LIST, NUMBER, RECORD, REGEX, TEXT, list_of

_FARTHEST = 10**18
# A quote closes a value only at the end of a word, so `'can't open'` is whole.
_CLOSES = r"(?=[,;)\]}]|\.?(?!\S))"
_DOUBLE = rf'(?:[^"\\]++|\\.|"(?!{_CLOSES}))*+'
_SINGLE = rf"(?:[^'\\]++|\\.|(?<!=)'(?!{_CLOSES}))*+"
# A line that was cut short ends inside its double quotes. An apostrophe may be part of a word.
_pairs = re.compile(
    rf"""(?s)"(?:[^"\\]++|\\.)*+"|'[^']*+'(?!\S)|([^\s="]++)"""
    rf"""(?:(=)(?:"({_DOUBLE})(?:"[,;]?|\\?\Z)|'({_SINGLE})'{_CLOSES}[,;]?|(\S*+)))?"""
).findall
_PAIR_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", '"': '"', "'": "'", "\\": "\\"}


def _refuse_longer(length: int) -> None:
    if length > limits.RECORD_BYTES:
        raise EvalError(f"the text would be past the limit of {limits.RECORD_BYTES >> 20} MiB")


def _count(number: Decimal) -> int:
    return whole(number, 0, _FARTHEST)


def _width(number: Decimal) -> int:
    return whole(number, 0, limits.RECORD_BYTES)


def _not_empty(text: Any) -> str:
    if text == "":
        raise EvalError("is empty, and at least one character is needed", text)
    return str(text)


@function(TEXT, returns=TEXT, examples={'lower("Crème")': '"crème"'})
def lower(text: str) -> str:
    """The text in lower case."""
    return text.lower()


@function(TEXT, returns=TEXT, examples={'upper("crème")': '"CRÈME"'})
def upper(text: str) -> str:
    """The text in upper case."""
    return text.upper()


@function(TEXT, returns=TEXT, examples={'unaccent("Crêperie São João")': '"Creperie Sao Joao"'})
def unaccent(text: str) -> str:
    """The text without its accents and other combining marks. Letters such as `ø` and `ß` stay."""
    return nfc("".join([each for each in normalize("NFD", text) if category(each) != "Mn"]))


@function(TEXT, returns=TEXT, examples={'trim("  a b ")': '"a b"'})
def trim(text: str) -> str:
    """The text without the spaces, tabs and line breaks around it."""
    return text.strip(SPACES)


@function((TEXT, LIST), returns=NUMBER, scale=0, examples={'length("crème")': "5", "length([1, 2])": "2"})
def length(settings: Settings, text_or_list: Any) -> Decimal:
    """How many code points a text has, or how many items a list."""
    return Decimal(
        len(text_or_list if isinstance(text_or_list, list) else as_text(text_or_list, settings) or "")
    )


@function(ANY, returns=TEXT, takes_null=True, examples={'concat("A-", 7, null)': '"A-7"'})
def concat(settings: Settings, *value: Any) -> str:
    """The values as one text. Nulls are skipped."""
    return str(join(settings, value, ""))


@function(
    TEXT,
    NUMBER,
    NUMBER,
    returns=TEXT,
    checks={2: _count},
    examples={'substring("HW-100", 3)': '"100"', 'substring("HW-100", -3, 1)': '"1"'},
)
def substring(text: str, start: Decimal, count: Decimal | None = None) -> str:
    """The text from `start`, which counts from 0, or from the end if it is negative."""
    rest = text[whole(start, -_FARTHEST, _FARTHEST) :]
    return rest if count is None else rest[: _count(count)]


@function(
    TEXT,
    (TEXT, REGEX),
    TEXT,
    returns=TEXT,
    checks={1: _not_empty},
    examples={'replace("a.b", ".", "-")': '"a-b"', r'replace("a  b", /\s+/, " ")': '"a b"'},
)
def replace(settings: Settings, text: str, text_or_regex: Any, by: str) -> str:
    """The text with every occurrence replaced. `by` is taken literally: for `$1`, there is `substitute`."""
    if isinstance(text_or_regex, Pattern):
        kept = text_or_regex.split(text, empty_matches=True)
    else:
        kept = split_text(text, _not_empty(as_text(text_or_regex, settings)))
    _refuse_longer(len(text) + len(kept) * len(by))
    return by.join(kept)


@lru_cache(maxsize=512)
def template_parts(template: str, regex: Pattern) -> list[str | int]:
    """The literal texts of a template, and the numbers of the groups between them. Raises EvalError."""
    parts: list[str | int] = []
    for found in re.finditer(r"\$(?:([0-9]{1,3})|\{(\w{1,200})\})|\$\$?|[^$]+", template):
        name = found[1] or found[2]
        if name is None:
            parts.append("$" if found[0] == "$$" else found[0])
        elif (group := int(name) if name.isdecimal() else regex.group_numbers.get(name, -1)) in range(
            regex.group_count + 1
        ):
            parts.append(group)
        else:
            hint = "write `${1}0` for a group before a digit, and `$$` for a dollar sign"
            raise EvalError(f"names `{found[0]}`, which is no group of {regex!r}", template, hint)
    return parts


@function(
    TEXT,
    REGEX,
    TEXT,
    returns=TEXT,
    examples={r'substitute("123456", /\d{4}(\d{2})/, "**$1")': '"**56"'},
)
def substitute(text: str, regex: Pattern, template: str) -> str:
    """As `replace`, where `$1` and `${name}` in the template are the regex's groups, and `$$` is `$`."""
    parts, pieces, start, length = template_parts(template, regex), list[str](), 0, len(text)
    composed = Composed(text)
    for found in regex.find_all(text):
        new = "".join(
            [part if isinstance(part, str) else group_of(found, part, composed) or "" for part in parts]
        )
        _refuse_longer(length := length + len(new) - len(found[0]))
        pieces += composed.part(start, found.start()), new
        start = found.end()
    return "".join(pieces) + composed.part(start, len(composed.text))


def _padding(text: str, width: Decimal, fill: str) -> str:
    missing = max(_width(width) - len(text), 0)
    return (_not_empty(fill) * (missing // len(fill) + 1))[:missing]


@function(
    TEXT,
    NUMBER,
    TEXT,
    returns=TEXT,
    checks={1: _width, 2: _not_empty},
    examples={'pad_left("7", 3, "0")': '"007"'},
)
def pad_left(text: str, width: Decimal, fill: str) -> str:
    """The text, filled on the left to that width. Longer text is never cut."""
    return _padding(text, width, fill) + text


@function(
    TEXT,
    NUMBER,
    TEXT,
    returns=TEXT,
    checks={1: _width, 2: _not_empty},
    examples={'pad_right("a", 3, ".")': '"a.."'},
)
def pad_right(text: str, width: Decimal, fill: str) -> str:
    """The text, filled on the right to that width. Longer text is never cut."""
    return text + _padding(text, width, fill)


@function(LIST, TEXT, returns=TEXT, takes_null=True, examples={'join(["a", null, 2], "-")': '"a-2"'})
def join(settings: Settings, items: Any, separator: str | None) -> str | None:
    """The items of a list as one text. Nulls are skipped."""
    if separator is None:
        return None
    present = [item for item in items or () if item is not None]
    texts = [
        to_json(item) if isinstance(item, list | dict) else as_text(item, settings) or "" for item in present
    ]
    _refuse_longer(sum(map(len, texts)) + len(texts) * len(separator))
    return separator.join(texts)


@function(
    TEXT,
    (TEXT, REGEX),
    returns=list_of(TEXT),
    checks={1: _not_empty},
    examples={'pieces("a,,b", ",")': '["a","","b"]'},
)
def pieces(settings: Settings, text: str, separator: Any) -> list[str]:
    """The list of pieces between separators. Empty pieces count."""
    if isinstance(separator, Pattern):
        return separator.split(text)
    return split_text(text, _not_empty(as_text(separator, settings)))


@function(TEXT, REGEX, returns=TEXT, examples={r'find("order 42", /order (\d+)/)': '"42"'})
def find(text: str, regex: Pattern) -> str | None:
    """The first group of the first match, or the match itself if there are no groups, or null."""
    found = regex.search(text)
    return group_of(found, min(regex.group_count, 1), Composed(text)) if found else None


@function(TEXT, REGEX, returns=list_of(TEXT), examples={r'find_all("a1 b22", /\d+/)': '["1","22"]'})
def find_all(text: str, regex: Pattern) -> list[str | None]:
    """What `find` gives, for every match."""
    composed = Composed(text)
    return [group_of(found, min(regex.group_count, 1), composed) for found in regex.find_all(text)]


@function(TEXT, returns=TEXT, examples={'substring(sha256("abc"), 0, 8)': '"ba7816bf"'})
def sha256(text: str) -> str:
    """The SHA-256 digest of the text's UTF-8 bytes, in hexadecimal."""
    import hashlib

    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()


@function(
    TEXT,
    returns=RECORD,
    examples={"pairs('level=warn msg=\"disk full\"')": '{"level":"warn","msg":"disk full"}'},
)
def pairs(text: str) -> dict[str, str]:
    """The record of a `key=value key2="a b"` line. The values are text, and the last of a repeated key wins.

    A value in double or single quotes is kept whole. Words with no `=` are skipped.
    """
    return {
        key: bare or _unescaped(double or single)
        for key, equals, double, single, bare in _pairs(text)
        if equals
    }


def _unescaped(text: str) -> str:
    return re.sub(r"(?s)\\(.)", lambda found: _PAIR_ESCAPES.get(found[1], found[0]), text)


@lru_cache(maxsize=4_096)
def network_of(text: str) -> Any:
    import ipaddress

    try:
        return ipaddress.ip_network(text.strip(SPACES), strict=False)
    except ValueError:
        raise EvalError("is not a network", text, 'write one as "192.0.2.0/24" or "2001:db8::/32"') from None


def networks_of(value: Any) -> list[Any]:
    items = map(from_python, value) if isinstance(value, list) else [value]
    return [network_of(to_text(item)) for item in items if item is not None]


@function(
    TEXT,
    (TEXT, LIST),
    returns=BOOLEAN,
    on_null=False,
    checks={1: networks_of},
    examples={'in_network("192.0.2.7", ["192.0.2.0/25", "2001:db8::/32"])': "true"},
)
def in_network(address: str, network_or_list: Any) -> bool:
    """Whether an IPv4 or IPv6 address lies in the network, or in one of a list of them."""
    import ipaddress

    try:
        ip = ipaddress.ip_address(address.strip(SPACES))
    except ValueError:
        hint = "where it may be a host's name, write `try(in_network(...))`"
        raise EvalError("is not an IP address", address, hint) from None
    mapped = getattr(ip, "ipv4_mapped", None)
    return any(
        ip in network or (mapped is not None and mapped in network)
        for network in networks_of(network_or_list)
    )
