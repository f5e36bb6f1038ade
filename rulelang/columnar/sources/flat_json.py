"""JSON Lines whose records have the same keys in the same order, and no list or record among their values.

A regex shows that a line is such a one. It can then be cut like a row of CSV, with no Python for each record.
"""

import re
from collections.abc import Iterable
from itertools import chain

from polars import Series

from rulelang.columnar.json_shapes import ESCAPE
from rulelang.columnar.json_texts import unquoted
from rulelang.columnar.python_values import lines_of, spelled_numbers
from rulelang.columnar.regexes import escaped
from rulelang.columnar.series import gathered, is_not_null, mask, true, where
from rulelang.columnar.sources.base import ODD_RECORD
from rulelang.columnar.sources.json_lines import (
    JSON_IN_TEXT,
    MAX_ODD,
    JsonLinesSource,
    NotRegular,
    fields_of,
    read_line,
)
from rulelang.columnar.vectors import NULL, Values, Vector
from rulelang.formats.base import BadRecord
from rulelang.values.paths import Record

# With more, the reader of any JSON is quicker.
_MAX_KEYS = 40
_NUMBER = r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?"
_is_plain_key = re.compile(r'[^"\\\x00-\x1f\ud800-\udfff]*[^"\\\x00-\x20,\ud800-\udfff]').fullmatch


def _line_pattern(keys: Iterable[str], space: str) -> str:
    # Lines are cut at a comma before a quote, so no text may end that way.
    last = rf'[^"\\\x00-\x1f{space or ","}]'
    text = rf'"(?:(?:[^"\\\x00-\x1f]|{ESCAPE})*(?:{last}|{ESCAPE}))?"'
    members = [f'"{escaped(key)}":{space}(?:{text}|{_NUMBER}|true|false|null)' for key in keys]
    return rf"\A\{{{f',{space}'.join(members)}\}}\z"


class FlatJson(JsonLinesSource):
    """Flat lines cut into cells. Raises NotRegular, unless nearly every line is like the first."""

    def __init__(self, data: bytes) -> None:
        super().__init__()
        first = data[: data.find(b"\n", 0, 1 << 16) + 1].decode()
        self._keys = keys = list(record := fields_of(first))
        is_flat = not any(isinstance(value, list | dict) for value in record.values())
        if (
            not (is_flat and 0 < len(keys) <= _MAX_KEYS and all(map(_is_plain_key, keys)))
            or "_error" in first
        ):
            raise NotRegular
        self._space = " " * first.startswith(f'{{"{keys[0]}": ')
        lines = lines_of(data.replace(b"\r", b"\n") if b"\r" in data else data)
        is_like = lines.str.contains(_line_pattern(keys, self._space))
        if not is_like.all():
            is_kept = is_like | lines.str.contains(r"[^ \t\x0b\x0c]")
            lines, is_like = lines.filter(is_kept), is_like.filter(is_kept)
        odd = where(~is_like)
        if len(odd) > MAX_ODD * len(lines) or not is_like[0]:
            raise NotRegular
        self._lines, self._like, self.size = lines, mask(lines, is_like), len(lines)
        self._odd = [fields_of(line) for line in gathered(lines, odd).to_list()]
        self.names = list(dict.fromkeys(key for record in (keys, *self._odd) for key in record))
        self._has_escapes, self._is_ascii = b"\\" in data, data.isascii() and b"\\" not in data
        self._members = self._like.str.splitn(f',{self._space}"', len(keys)).struct.unnest().get_columns()
        self._values: dict[str, Values] = {}
        self.mark_fallback(odd, ODD_RECORD)

    @property
    def compact_lines(self) -> Series | None:
        return None if self._space or self._has_escapes else self._like

    def nested_records(self) -> Iterable[Record]:
        return chain(self._odd, map(fields_of, self._like.filter(self._like.str.contains(JSON_IN_TEXT))))

    def key_orders(self) -> tuple[list[tuple[str, ...]], None]:
        return [tuple(self._keys)], None

    def records(self, positions: Series) -> list[Record | BadRecord]:
        return [read_line(line) for line in gathered(self._lines, positions).to_list()]

    def out(self, name: str) -> Values:
        if name in self._keys and name not in self._values:
            self._values[name] = self._read(name)
        return self._values.get(name, NULL)

    def _read(self, name: str) -> Values:
        at = self._keys.index(name)
        rest = self._members[at].str.strip_prefix('{"' * (at == 0) + f'{name}":{self._space}')
        rest = rest.str.strip_suffix("}") if at == len(self._keys) - 1 else rest
        vectors = []
        if (is_text := true(rest.str.starts_with('"'))).any():
            vectors.append(Vector("text", unquoted(mask(rest, is_text)), is_ascii=self._is_ascii))
        is_true, is_false = true(rest == "true"), true(rest == "false")
        if (is_boolean := is_true | is_false).any():
            vectors.append(Vector("boolean", mask(is_true, is_boolean)))
        if (is_number := true(rest != "null") & ~is_text & ~is_boolean).any():
            vectors.append(numbers := spelled_numbers(mask(rest, is_number)))
            self.mark_fallback(
                where(is_number & ~is_not_null(numbers.data)), f"a number in `{name}` with too many digits"
            )
        return tuple(vectors) or NULL
