"""Record functions. The checker makes each that tells where a record came from a node of its own."""

from decimal import Decimal
from typing import Any

from rulelang.library.declaration import function
from rulelang.values.numbers import ONE
from rulelang.values.types import ANY, NUMBER, RECORD, TEXT, list_of


@function(RECORD, returns=list_of(TEXT), examples={"keys({ a: 1, b: null })": '["a","b"]'})
def keys(record: dict[Any, Any]) -> list[str]:
    """The names of a record's fields, in their order."""
    return list(map(str, record))


@function(RECORD, returns=list_of(ANY), examples={"values({ a: 1, b: null })": "[1,null]"})
def values(record: dict[Any, Any]) -> list[Any]:
    """The values of a record's fields, in their order."""
    return list(record.values())


@function(returns=TEXT, examples={"file_name()": "null"})
def file_name() -> str | None:
    """The name of the record's input, as `_file` of an error record has it. For a lone record it is null."""
    return None


@function(returns=NUMBER, scale=0, examples={"row_number()": "1"})
def row_number() -> Decimal:
    """The record's number in its input, from 1, as `_row` of an error record has it."""
    return ONE
