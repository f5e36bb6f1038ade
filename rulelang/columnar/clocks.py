"""Reading times of any spelling on columns.

The time of day is cut out of each text and read natively. What is left is much the same for a whole day, and
the interpreter's own reader answers for that once: with the earliest and the latest time of day put back in.
An offset such as `+0100` is likewise read natively, and the reader sees `+0000` in its place.
"""

import re
from collections.abc import Callable, Iterator
from datetime import date, datetime
from itertools import filterfalse, product

import polars as pl
from msgspec import Struct
from polars import Series

from rulelang.columnar.series import compute, fill_null, gathered, is_not_null, mask, scatter, true, where
from rulelang.columnar.timestamps import MICROSECOND
from rulelang.values.errors import EvalError
from rulelang.values.moments import EPOCH

_SECOND = 1_000_000
_MOST_SAMPLES = 12
_MOST_REMEMBERED = 200_000
_LONGEST = 80
_CUT = "\0"
_OFFSET = "[-+](?:[01][0-9]|2[0-3])[0-5][0-9]"
_NO_OFFSET = "+0000"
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
    after: int  # characters
    hours: int  # of the clock's face
    is_padded: bool
    before_offset: int | None  # characters, of those that are after the time of day

    def text(self, hour: int, minute: int, second: int, digit: str) -> str:
        text = (
            f"{hour or (12 if self.hours == 12 else 0):0{1 + self.is_padded}}{self.before_minute}{minute:02}"
        )
        text += "" if self.before_second is None else f"{self.before_second}{second:02}"
        return text + ("" if self.before_fraction is None else self.before_fraction + digit * self.places)

    def microseconds(self, hour: int, minute: int, second: int, digit: str) -> int:
        seconds = hour * 3600 + minute * 60 + (0 if self.before_second is None else second)
        return seconds * _SECOND + int((digit * self.places).ljust(6, "0")[:6])

    def cut(self, text: Series) -> tuple[Series, Series]:
        """For the texts of this layout: what is around the time of day, and that in microseconds of UTC."""
        hour = "(?:[01][0-9]|2[0-3])" if self.hours == 24 else "(?:0[1-9]|1[0-2])"
        if not self.is_padded:
            hour = f"(?:^|[^0-9])(?:{hour}|[{int(self.hours == 12)}-9])"
        rest = self.text(10, 0, 0, "0")[2:]
        marks = [
            f"[{mark}]" * len(mark)
            for mark in (self.before_minute, self.before_second, self.before_fraction)
            if mark is not None
        ]
        numbers = ["[0-5][0-9]", "[0-5][0-9]", f"[0-9]{{{self.places}}}"]
        shape = hour + "".join(map(str.__add__, marks, numbers)) + self._shape_after()
        own, end = pl.lit(mask(text, true(text.str.contains(shape)))), self.after + len(rest)

        def number(start: int, length: int) -> pl.Expr:
            return own.str.slice(start - end, length).cast(pl.Int64, strict=False)

        head = own.str.head(-end)
        hours = number(-2, 2) if self.is_padded else pl.coalesce(number(-2, 2).abs(), number(-1, 1))
        at = len(self.before_minute)
        clock = (hours % self.hours * 60 + number(at, 2)) * (60 * _SECOND)
        if self.before_second is not None:
            clock += number(at + 2 + len(self.before_second), 2) * _SECOND
        if places := min(self.places, 6):
            clock += number(len(rest) - self.places, places) * 10 ** (6 - places)
        before = head.str.head(-2) if self.is_padded else head.str.strip_chars_end("0123456789")
        after = [own.str.tail(self.after)]
        if (gap := self.before_offset) is not None:
            offset = pl.lit(compute(number(len(rest) + gap, len(_NO_OFFSET))))
            clock -= offset.sign() * (offset.abs() // 100 * 60 + offset.abs() % 100) * (60 * _SECOND)
            last = self.after - gap - len(_NO_OFFSET)
            after = [own.str.slice(-self.after, gap), pl.lit(_NO_OFFSET), *[own.str.tail(last)] * bool(last)]
        return compute(pl.concat_str(before, pl.lit(_CUT), *after)), compute(clock)

    def _shape_after(self) -> str:
        if (gap := self.before_offset) is None:
            return rf"[^\x00]{{{self.after}}}\z"
        last = self.after - gap - len(_NO_OFFSET)
        # An offset that runs on into seconds is not this one.
        end = rf"[^\x000-9:][^\x00]{{{last - 1}}}" if last else ""
        return rf"[^\x00]{{{gap}}}{_OFFSET}{end}\z"


def _layouts(sample: str, others: Series) -> Iterator[_Layout]:
    """Each that the sample may have. A padded hour is quicker to cut, so it comes first if others have it."""
    paddings = (False, True) if others.str.contains(_SHORT_HOUR).any() else (True, False)
    for shape in _CLOCKS:
        for found in re.finditer(shape, sample):
            minute, second, fraction, digits, after = found.groups()
            for hours, is_padded, gap in product(
                (12, 24) if re.search("(?i)[ap]m", sample) else (24,),
                paddings if minute else (True,),
                [*(offset.start() for offset in re.finditer(_OFFSET, after)), None],
            ):
                yield _Layout(minute, second, fraction, len(digits or ""), len(after), hours, is_padded, gap)


class TimeReader:
    """Reads text as `read` does, to microseconds or to days since 1970. What it cannot tell is null."""

    def __init__(self, read: Callable[[str], date | None], is_moment: bool) -> None:
        self._read = read
        self._is_moment = is_moment
        self._known: dict[_Layout | None, dict[str, int | None]] = {}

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

    def _start(self, layout: _Layout, around: str, *more: tuple[int, int, int, str]) -> int | None:
        """The count at the start of the clock's round, if it runs on evenly from there."""
        before, _, after = around.rpartition(_CUT)
        starts = set()
        for clock in ((0, 0, 0, "0"), (layout.hours - 1, 59, 59, "9"), *more):
            if (count := self._count(before + layout.text(*clock) + after)) is None:
                return None
            starts.add(count - layout.microseconds(*clock) * self._is_moment)
        return starts.pop() if len(starts) == 1 else None

    def _fits(self, layout: _Layout, sample: str) -> bool:
        around = layout.cut(Series([sample]))[0][0]
        if around is None or (start := self._start(layout, around, (7, 41, 23, "5"))) is None:
            return False
        if layout.before_offset is None:
            return True
        at = around.rindex(_CUT) + 1 + layout.before_offset
        behind = self._start(layout, f"{around[:at]}-0130{around[at + len(_NO_OFFSET) :]}")
        return behind == start + 90 * 60 * _SECOND * self._is_moment

    def _in_layout(self, layout: _Layout | None, text: Series) -> Series:
        """With no layout, each distinct text is read whole."""
        keys, clock = layout.cut(text) if layout else (text, None)
        known, distinct = self._known.setdefault(layout, {}), keys.drop_nulls().unique()
        if len(known) >= _MOST_REMEMBERED:
            known = self._known[layout] = {}
        # Each is looked for just before it is read, as another batch may be reading the same days.
        for key in filterfalse(known.__contains__, listed := distinct.to_list()):
            known[key] = self._start(layout, key) if layout else self._count(key)
        starts = Series([known[key] for key in listed], dtype=pl.Int64)
        counts = keys.replace_strict(distinct, starts, default=None, return_dtype=pl.Int64)
        return counts + clock if clock is not None and self._is_moment else counts
