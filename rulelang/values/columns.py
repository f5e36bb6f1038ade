"""Columns of values. Text is kept as one string, which spares passes over millions of cells."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from operator import lt
from typing import Any

_SAMPLE = 1_000
_RUN_LENGTH = 1 << 15


class Texts(Sequence[str]):
    """The lines of a string, none empty. They are split when the first is asked for."""

    def __init__(self, lines: str, count: int) -> None:
        self.lines = lines
        self._count = count

    @cached_property
    def _items(self) -> list[str]:
        return shared(self.lines.split("\n"))

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, at: Any) -> Any:
        return self._items[at]

    def __iter__(self) -> Iterator[str]:
        return iter(self._items)

    def __contains__(self, value: object) -> bool:
        return isinstance(value, str) and value in self._items

    def are_distinct(self) -> bool:
        """Most large tables are in the order of their keys, which shows it much sooner than a set."""
        return (
            all(map(_rise, self._runs()))
            or all(map(_rise_as_numbers, self._runs()))
            or len(set(self.lines.split("\n"))) == len(self)
        )

    def _runs(self) -> Iterator[list[str]]:
        """A few thousand texts at a time. Each run starts with the last text of the one before."""
        start = end = 0
        while end >= 0:
            end = self.lines.find("\n", end + _RUN_LENGTH)
            yield self.lines[start : end if end >= 0 else None].split("\n")
            start = self.lines.rfind("\n", 0, end) + 1


def _rise(items: list[Any]) -> bool:
    return all(map(lt, items, items[1:]))


def _rise_as_numbers(texts: list[str]) -> bool:
    """As `K9` comes before `K10`."""
    lengths = list(map(len, texts))
    if lengths.count(lengths[0]) == len(texts):
        return _rise(texts)
    return _rise(list(zip(lengths, texts, strict=True)))


def shared(cells: list[Any]) -> list[Any]:
    """With one object for each text, where all are texts and they repeat."""
    sample = cells[:_SAMPLE]
    if (
        len(cells) < _SAMPLE
        or types_in(sample) != {str}
        or len(set(sample)) > _SAMPLE // 2
        or types_in(cells) != {str}
    ):
        return cells
    known: dict[str, str] = {}
    return list(map(known.setdefault, cells, cells))


def types_in(values: Iterable[Any]) -> set[type]:
    return {str} if type(values) is Texts else set(map(type, values))
