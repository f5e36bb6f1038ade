"""Columns of values. A list that knows that it holds only text spares a pass over millions of cells."""

from collections.abc import Iterable
from typing import Any


class Texts(list[str]):
    """A list in which every item is a plain `str`."""


def types_in(values: Iterable[Any]) -> set[type]:
    return {str} if type(values) is Texts and values else set(map(type, values))
