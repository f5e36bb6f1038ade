"""Functions that tell where a record came from. The checker makes each a node of its own."""

from decimal import Decimal

from rulelang.library.declaration import function
from rulelang.values.numbers import ONE
from rulelang.values.types import NUMBER, TEXT


@function(returns=TEXT, examples={"file_name()": "null"})
def file_name() -> str | None:
    """The name of the record's input, as `_file` of an error record has it. For a lone record it is null."""
    return None


@function(returns=NUMBER, scale=0, examples={"row_number()": "1"})
def row_number() -> Decimal:
    """The record's number in its input, from 1, as `_row` of an error record has it."""
    return ONE
