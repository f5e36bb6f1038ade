"""Reading times of any spelling on columns.

The time of day is cut out of each text and read natively. What is left is much the same for a whole day, and
the interpreter's own reader answers for that once: with the earliest and the latest time of day put back in.
An offset such as `+0100` is likewise read natively, and the reader sees `+0000` in its place.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from datetime import date, datetime
from functools import reduce
from itertools import product
from operator import and_

import polars as pl
from msgspec import Struct
from polars import Series

from rulelang.columnar.memo import Memo
from rulelang.columnar.series import (
    compute,
    fill_null,
    gathered,
    is_not_null,
    mask,
    scatter,
    true,
    where,
)
from rulelang.columnar.timestamps import MICROSECOND
from rulelang.values.errors import EvalError
from rulelang.values.moments import EPOCH

_SECOND = 1_000_000
_MOST_SAMPLES = 12
_LONGEST = 80
_OFFSET = b"[-+](?:[01][0-9]|2[0-3])[0-5][0-9]"
_NO_OFFSET = b"+0000"
_SHORT_HOUR = "(?:^|[^0-9])[0-9][:.h-][0-9]{2}"
_CLOCKS = (
    r"(?<![0-9])(?=[0-9]{1,2}([:.h-])[0-9]{2}(?:(\1|m)[0-9]{2}(?:([.,:])([0-9]{1,9}))?)?(?![0-9])(.*))",
    r"(?=[0-9]{2}()[0-9]{2}()[0-9]{2}(?:([.,]|)([0-9]{1,9}))?(?![0-9])(.*))",
    r"(?=[0-9]{2}()[0-9]{2}(?![0-9])(){0}(){0}(){0}(.*))",
)


class _Layout(Struct, frozen=True):
    """Where the time of day stands, seen from the end of the text. A mark is None if its part is absent."""

    before_minute: str
    before_second: str | None
    before_fraction: str | None
    places: int
    after: int  # bytes
    hours: int  # of the clock's face
    is_padded: bool
    before_offset: int | None  # bytes, of those that are after the time of day

    def text(self, hour: int, minute: int, second: int, digit: str) -> str:
        text = (
            f"{hour or (12 if self.hours == 12 else 0):0{1 + self.is_padded}}{self.before_minute}{minute:02}"
        )
        text += "" if self.before_second is None else f"{self.before_second}{second:02}"
        return text + ("" if self.before_fraction is None else self.before_fraction + digit * self.places)

    def microseconds(self, hour: int, minute: int, second: int, digit: str) -> int:
        seconds = hour * 3600 + minute * 60 + (0 if self.before_second is None else second)
        return seconds * _SECOND + int((digit * self.places).ljust(6, "0")[:6])

    def cut(self, text: Series) -> tuple[list[Series], Series]:
        """The bytes before the time of day, and those after it around the offset; and that time in
        microseconds of UTC. All are null for a text of another layout.
        """
        data, rest = text.cast(pl.Binary), len(self.text(10, 0, 0, "0")) - 2
        end = self.after + rest
        if self.is_padded:
            window = _Window(data, end + 2, rest + 2)
            hours, before = window.number(2, self.hours - (self.hours == 24)), data.bin.head(-end - 2)
        else:
            window = _Window(data, end + 1, rest + 1)
            tens, earlier = (_digit(data.bin.get(-end - back, null_on_oob=True)) for back in (2, 3))
            hours, has_tens = window.number(1, 9), is_not_null(tens)
            hours += tens.fill_null(0).cast(pl.Int64) * 10
            window.fits &= ~(has_tens & is_not_null(earlier)) & (hours <= self.hours - (self.hours == 24))
            before = compute(pl.lit(data).bin.head(pl.lit(-end - 1 - has_tens.cast(pl.Int64))))
        window.fits &= hours >= (self.hours == 12)
        clock = (hours % self.hours * 60 + window.after(self.before_minute).number(2, 59)) * (60 * _SECOND)
        if self.before_second is not None:
            clock += window.after(self.before_second).number(2, 59) * _SECOND
        if self.before_fraction is not None:
            fraction = window.after(self.before_fraction).number(self.places, 10**self.places)
            clock += fraction * _SECOND // 10**self.places
        parts, fits = [before, data.bin.tail(self.after)], window.fits
        if (gap := self.before_offset) is not None:
            last = self.after - gap - len(_NO_OFFSET)
            window = _Window(data, self.after - gap, len(_NO_OFFSET) + bool(last))
            sign = window.byte()
            is_ahead, is_behind = sign == ord("+"), sign == ord("-")
            offset = (window.number(2, 23) * 60 + window.number(2, 59)) * (60 * _SECOND)
            clock -= offset.zip_with(is_ahead, -offset)
            fits &= window.fits & (is_ahead | is_behind)
            if last:  # an offset that runs on into seconds is not this one
                fits &= ((following := window.byte()) < ord("0")) | (following > ord(":"))
            parts[1:] = data.bin.slice(-self.after, gap), data.bin.tail(last)
        return [mask(part, true(fits)) for part in parts], mask(clock, true(fits))


def _digit(byte: Series) -> Series:
    """Null for any other byte."""
    return mask(digit := byte - ord("0"), true(digit < 10))  # bytes wrap around


class _Window:
    """Some bytes of each text, from so many before its end, which are taken in turn."""

    def __init__(self, data: Series, start: int, count: int) -> None:
        array = data.bin.slice(-start, count).bin.reinterpret(dtype=pl.Array(pl.UInt8, count))
        self._bytes = iter(array.arr.to_struct().struct.unnest())
        self.fits = is_not_null(array)  # the texts that have had what was asked for

    def byte(self) -> Series:
        return next(self._bytes)

    def after(self, mark: str) -> "_Window":
        for code in mark.encode():
            self.fits &= self.byte() == code
        return self

    def number(self, count: int, most: int) -> Series:
        digits = [self.byte() - ord("0") for _ in range(count)]
        wide = digits if count < 3 else [digit.cast(pl.Int64) for digit in digits]
        number = reduce(lambda total, digit: total * 10 + digit, wide)
        self.fits &= reduce(and_, [digit < 10 for digit in digits], number <= most)
        return number.cast(pl.Int64)


def _layouts(sample: str, others: Series) -> Iterator[_Layout]:
    """Each that the sample may have. A padded hour is quicker to cut, so it comes first if others have it."""
    paddings = (False, True) if others.str.contains(_SHORT_HOUR).any() else (True, False)
    for shape in _CLOCKS:
        for found in re.finditer(shape, sample):
            minute, second, fraction, digits, after = found.groups()
            for hours, is_padded, gap in product(
                (12, 24) if re.search("(?i)[ap]m", sample) else (24,),
                paddings if minute else (True,),
                [*(offset.start() for offset in re.finditer(_OFFSET, after.encode())), None],
            ):
                yield _Layout(
                    minute, second, fraction, len(digits or ""), len(after.encode()), hours, is_padded, gap
                )


class TimeReader:
    """Reads text as `read` does, to microseconds or to days since 1970. What it cannot tell is null."""

    def __init__(self, read: Callable[[str], date | None], is_moment: bool) -> None:
        self._read = read
        self._is_moment = is_moment
        self._memos: dict[_Layout | None, Memo] = {}

    def __call__(self, text: Series) -> Series:
        found = text.clear(len(text)).cast(pl.Int64)
        left, tried = where(true(text.str.len_bytes() <= _LONGEST)), set[_Layout | None]()
        for attempt in range(_MOST_SAMPLES):
            if not len(left):
                break
            rest = text if len(left) == len(text) else gathered(text, left)
            sample = rest[attempt * 7919 % len(rest)]
            if self._count(sample) is None:
                continue
            layout = next(
                (each for each in _layouts(sample, rest.head(500)) if self._fits(each, sample)), None
            )
            if layout in tried or (layout is None and self._is_moment and rest.head(500).n_unique() > 490):
                continue
            tried.add(layout)
            counts = self._in_layout(layout, rest)
            found = counts if rest is text else fill_null(found, scatter(left, counts, len(text)))
            left = left.filter(~is_not_null(counts))
        return found

    def _count(self, text: str) -> int | None:
        try:
            value = self._read(text)
        except EvalError:
            return None
        if value is None or isinstance(value, datetime) != self._is_moment:
            return None
        return (value - EPOCH) // MICROSECOND if isinstance(value, datetime) else (value - EPOCH.date()).days

    def _start(
        self,
        layout: _Layout,
        parts: Sequence[bytes],
        *more: tuple[int, int, int, str],
        offset: bytes = _NO_OFFSET,
    ) -> int | None:
        """The count at the start of the clock's round, if it runs on evenly from there."""
        before, after, starts = parts[0].decode(), offset.join(parts[1:]).decode(), set()
        for clock in ((0, 0, 0, "0"), (layout.hours - 1, 59, 59, "9"), *more):
            if (count := self._count(before + layout.text(*clock) + after)) is None:
                return None
            starts.add(count - layout.microseconds(*clock) * self._is_moment)
        return starts.pop() if len(starts) == 1 else None

    def _fits(self, layout: _Layout, sample: str) -> bool:
        parts = [part[0] for part in layout.cut(Series([sample]))[0]]
        if None in parts or (start := self._start(layout, parts, (7, 41, 23, "5"))) is None:
            return False
        behind = start + 90 * 60 * _SECOND * self._is_moment
        return layout.before_offset is None or self._start(layout, parts, offset=b"-0130") == behind

    def _in_layout(self, layout: _Layout | None, text: Series) -> Series:
        """With no layout, each distinct text is read whole."""
        parts, clock = layout.cut(text) if layout else ([text.cast(pl.Binary)], None)
        read = (
            (lambda *parts: self._start(layout, parts))
            if layout
            else lambda whole: self._count(whole.decode())
        )
        counts = self._memos.setdefault(layout, Memo(read))(*parts)
        return counts + clock if clock is not None and self._is_moment else counts
