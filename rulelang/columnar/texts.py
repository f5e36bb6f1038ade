"""Columns as the text of cells and of JSON, just as `values.json_text` writes each value."""

from collections.abc import Callable, Sequence
from functools import reduce
from json.encoder import encode_basestring

import polars as pl
from polars import Series

from rulelang.columnar.kernels.conversion import written
from rulelang.columnar.python_values import ENCODER, lines_of, vector_to_python
from rulelang.columnar.series import compute, fill_null, gathered, is_not_null, lit, mask
from rulelang.columnar.sources.base import Unsupported
from rulelang.columnar.vectors import Values, Vector
from rulelang.values.json_text import to_json, to_text

_ESCAPED = [*map(chr, range(32)), '"', "\\"]
_ESCAPES = [encode_basestring(character)[1:-1] for character in _ESCAPED]


def cell_text(values: Values, decimal: str | None) -> Series:
    return reduce(fill_null, [_cell_text(part, decimal) for part in values])


def _cell_text(part: Vector, decimal: str | None) -> Series:
    if text := written(part, decimal):
        return text.data
    if part.kind != "other":
        return _json_text(part)
    return _by_python(part, to_text)


def json_pieces(values: Values) -> list[str | Series]:
    """The JSON of each value, as pieces to put together."""
    if [part.kind for part in values] == ["text"] and not values[0].data.null_count():
        return ['"', _escaped(values[0].data), '"']
    return [json_text(values)]


def json_text(values: Values) -> Series:
    return fill_null(reduce(fill_null, [_json_text(part) for part in values]), Series(["null"]))


def _escaped(text: Series) -> Series:
    # Looking for each byte in all the text at once takes under half the time of a regex.
    whole = text.str.join("").cast(pl.Binary)[0]
    return text.str.replace_many(_ESCAPED, _ESCAPES) if any(ord(each) in whole for each in _ESCAPED) else text


def _json_text(part: Vector) -> Series:
    if part.objects and part.objects.decoded:
        objects = part.objects
        if "json" not in objects.cache:
            objects.cache["json"] = lines_of(ENCODER.encode_lines(objects.items))
        return gathered(objects.cache["json"], part.data)
    if (text := written(part, None)) is None:
        return _by_python(part, to_json)
    if part.kind not in ("text", "moment", "date"):
        return text.data
    data = _escaped(text.data) if part.kind == "text" else text.data
    return compute(pl.concat_str(pl.lit('"'), lit(data), pl.lit('"')))


def text_column(texts: Sequence[str | None]) -> Series:
    try:
        return Series(texts, dtype=pl.String)
    except (UnicodeError, TypeError):
        raise Unsupported("a value holds half of a surrogate pair") from None


def _by_python(part: Vector, write: Callable[[object], str]) -> Series:
    texts = text_column([write(value) for value in vector_to_python((part,), len(part.data))])
    return mask(texts, is_not_null(part.data))
