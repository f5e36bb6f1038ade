"""The encoder of PostgreSQL's `COPY`."""

import polars as pl
from polars import Series

from rulelang.columnar import decimals, timestamps
from rulelang.columnar.encoders.delivered import Delivered
from rulelang.columnar.python_values import vector_to_python
from rulelang.columnar.series import (
    as_bytes,
    as_lines,
    broadcast,
    fill_null,
    gathered,
    is_not_null,
    mask,
    null_of,
    true,
)
from rulelang.columnar.sources.databases import CopySource
from rulelang.columnar.texts import cell_text, text_column
from rulelang.columnar.vectors import NULL, Values, Vector, not_null
from rulelang.formats.databases.postgres import types
from rulelang.io.databases.base import Fitter
from rulelang.io.databases.postgres_cells import TEXTS
from rulelang.io.databases.writer import TableWriter
from rulelang.values.errors import EvalError
from rulelang.values.settings import Settings

_NUMBER = r"-?(?:0|[1-9][0-9]{0,17})(?:\.[0-9]{1,18})?"
_DAY = "[1-8][0-9]{3}-[0-9]{2}-[0-9]{2}"
_CLOCK = _DAY + r"[T ](?:[01][0-9]|2[0-3]):[0-5][0-9]:[0-5][0-9](?:\.[0-9]{1,6})?"
_SPELLINGS = {
    "bool": "t|f|true|false",
    "date": _DAY,
    "timestamp": _CLOCK,
    "timestamptz": _CLOCK + "(?:Z|[-+](?:0[0-9]|1[0-4])(?::[0-5][0-9])?)",
}


def copy_rows(delivered: Delivered, writer: TableWriter) -> bytes:
    source, origins, columns = delivered.source, delivered.rows.origins, []
    fields = list(zip(writer.schema.fields, writer.columns, strict=True))
    passing = [field.source if field.native_type else None for field, _ in fields]
    if isinstance(source, CopySource) and passing[: len(source.names)] == list(source.names):
        # Each line as it came, with the new cells after it.
        columns, fields = [gathered(source.lines, origins)], fields[len(source.names) :]
    for field, column in fields:
        if field.native_type and isinstance(source, CopySource) and field.source in source.names:
            cells = gathered(source.cells(str(field.source)), origins)
        elif (values := delivered.column(field.heading)) is NULL:
            cells = null_of(pl.String)
        else:
            fit = writer.target.database.fitter(field, column.type)
            cells, unfit = _cells(values, column.type, fit, writer.target.database.settings)
            delivered.cannot_write(origins.filter(broadcast(unfit, len(origins))))
        columns.append(broadcast(cells, len(origins)))
    if len(columns) == 1:
        return as_lines(fill_null(columns[0], Series([types.NULL])))
    return as_bytes(columns, separator="\t", quote_style="never", null_value=types.NULL)


def _cells(
    values: Values, type: types.PostgresType, fit: Fitter, settings: Settings
) -> tuple[Series, Series]:
    """The cells, and a mask of the values that the column cannot hold."""
    is_scalar = not any(part.objects for part in values)
    if type.base in TEXTS and is_scalar:
        cells = _text_cells(cell_text(values, None), type)
    elif len(values) > 1 or (found := _typed_cells(values[0], type, settings)) is None:
        cells = _by_python(values, fit)
    else:
        cells = found
    return cells, not_null(values) & ~is_not_null(cells)


def _text_cells(text: Series, type: types.PostgresType) -> Series:
    text = text if type.size is None else mask(text, true(text.str.len_chars() <= type.size))
    whole = text.str.join("").cast(pl.Binary)[0]  # a look for each byte in all of it is quicker than a regex
    if b"\0" in whole:
        text = mask(text, ~true(text.str.contains("\0", literal=True)))
    if any(ord(each) in whole for each in types.ESCAPES):
        return text.str.replace_many(list(types.ESCAPES), list(types.ESCAPES.values()))
    return text


def _typed_cells(part: Vector, type: types.PostgresType, settings: Settings) -> Series | None:
    """None if the values have to be fitted one by one."""
    if part.kind == "text" and part.own is None and not part.data.is_in(settings.nulls or ()).any():
        return _spelled_cells(part.data, type, settings)
    if part.kind == "number":
        return _number_cells(part, type, None)
    if (part.kind, type.base) == ("boolean", "bool"):
        return part.data.cast(pl.String)
    if (part.kind, type.base) in (("date", "date"), ("moment", "timestamptz")) and type.places in (None, 6):
        return timestamps.time_text(part)
    return None


def _spelled_cells(text: Series, type: types.PostgresType, settings: Settings) -> Series | None:
    """For text that is all spelled as PostgreSQL spells such a column, as that of an export is."""
    is_number = type.base in types.INTEGER_BITS or type.base in types.NUMBERS
    spelling = _NUMBER if is_number and settings.decimal != "," else _SPELLINGS.get(type.base)
    if spelling is None or not text.str.contains(rf"\A(?:{spelling})\z").all():
        return None
    if is_number:
        return _number_cells(decimals.from_plain(text), type, text)
    if type.base == "bool":
        return text
    is_real_day = is_not_null(text.str.head(10).str.to_date("%Y-%m-%d", strict=False))
    return mask(text, is_real_day) if type.places in (None, 6) else None


def _number_cells(numbers: Vector, type: types.PostgresType, spelled: Series | None) -> Series | None:
    if bits := types.INTEGER_BITS.get(type.base):
        return decimals.fixed_text(decimals.within(decimals.exactly_at(numbers, 0), 2 ** (bits - 1) - 1))
    if type.base == "float8":  # it holds any number of 15 digits
        return decimals.plain_text(numbers) if numbers.fits(10**15 - 1) else None
    if type.base != "numeric":
        return None
    if type.size is None or type.places is None:
        return decimals.plain_text(numbers) if spelled is None else spelled
    if not 0 <= type.places <= decimals.MAX_PLACES:
        return None
    return decimals.fixed_text(decimals.within(decimals.exactly_at(numbers, type.places), 10**type.size - 1))


def _by_python(values: Values, fit: Fitter) -> Series:
    def fitted(value: object) -> str | None:
        try:
            cell: str = fit(value)
        except EvalError:
            return None
        return cell

    items = vector_to_python(values, len(values[0].data))
    texts = {text: fitted(text) for text in {each for each in items if type(each) is str}}
    return text_column([texts[each] if type(each) is str else fitted(each) for each in items])
