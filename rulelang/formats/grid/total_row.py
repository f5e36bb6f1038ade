"""Telling a total from a record.

No one sign decides: a payee can be called Total, and 3 is the sum of 1 and 2. So a row gets points for each
sign of a total, and loses some for each sign of a record.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from decimal import Decimal
from itertools import chain, islice
from typing import Literal

from msgspec import Struct

from rulelang.formats.grid.kinds import Row, kind_of_cell, kinds_in
from rulelang.values.errors import EvalError
from rulelang.values.numbers import EXACT, ZERO, read_number
from rulelang.values.settings import Settings
from rulelang.values.text import SPACES

Place = Literal["first", "inner", "last"]

_ENOUGH_POINTS = 2
_NEIGHBOURS = 8
# Amounts of both signs may come back to any sum, so a row that is hardly odd is compared with only so many.
_NEAR_ROWS = 200
_MOST_ROUNDING = Decimal("0.001")

OTHER_WORDS = (
    "ergebnis|razem|łącznie|ogółem|celkem|spolu|skupaj|ukupno|összesen|végösszeg|yhteensä|kokku|kopā|iš viso"
    "|i alt|samtals|toplam|jumlah|tổng cộng|tổng|σύνολο|συνολο|итого|итог|всего|разом|всього|усього|общо"
    '|укупно|المجموع|الإجمالي|סה"כ|סה״כ|कुल|รวม|합계|소계|총계'
)
TOTAL_WORD = re.compile(
    r"(?i)\b(?:(?:grand|sub|sous)[- ]?)?(?:tota+l(?:e|es|s|t|en|i)?|totaux|totais|summ?[ae]?|soma|somm[ae]"
    rf"|(?:zwischen|end|del)summ?[ae]?|(?:ins)?gesamt\w*|{OTHER_WORDS})\b|[合总小]计|[合小総總]計"
)
# In lower case. It is several times as quick, and finds all that TOTAL_WORD does.
TOTAL_STEMS = re.compile(f"tota|sum|som|gesamt|计|計|{OTHER_WORDS}")
# The rows that follow a total, and are worked out from the same records.
is_statistic = re.compile(
    r"(?i)(?:average|avg|mean|median|min(?:imum)?|max(?:imum)?|count|mittelwert|durchschnitt|anzahl"
    r"|moyenne|promedio|m[eé]dia|gemiddelde?)[.:]?"
).fullmatch
_says_all = re.compile(r"(?i:overall|alle?)(?: [a-z]+)?").fullmatch
_says_total_or_all = re.compile(rf"{TOTAL_WORD.pattern}|^ *(?:overall|all)").search
_is_no_name = re.compile(r"(?=[A-Z])(?i:(?:grand |sub-?)total:?|total:|(?:gesamt|zwischen)summe:?)").fullmatch
_NO_NAMES = (
    "For|Of|Net|Gross|Amount|Due|Paid|General|Geral|Général|Generale|Ara|Genel|Sales|Revenue|Income|Expense"
    "|Cost|Asset|Liabilities|Equity|Operating|Current|Other|Payment|Debit|Credit|Hour|Value|Row|Record|Item"
)
_find_name = re.compile(rf"\b(?!(?:(?:{_NO_NAMES})s?|[A-Z]{{3}})\b)[A-Z][^\W\d]").search
_is_id_heading = re.compile(r"(?i)(?:.*[\W_])?(?:id|no|nr|number|key|code|ref|rank)\.?|#").fullmatch
# The rest of a cell is no evidence, and searching all of a huge one would take many seconds.
_LONGEST_CELL = 1 << 16
_without_unit = re.compile(
    r"[A-Z]{0,2}\$|[£¥₠-₿%]|^(?:[A-Z]{3}|kr\.?|Rs\.?|Rp)\s|(?<=[0-9])\s[^\W\d]{1,3}[.²³]?$"
).sub
_is_duration = re.compile(r"([0-9]{1,6}):([0-5][0-9])(?::([0-5][0-9]))?").fullmatch
_is_plain = re.compile(r"-?[0-9]{1,18}(?:\.[0-9]{1,2})?").fullmatch
_find_digit = re.compile("[0-9]").search


def amount_in(cell: str, decimal: str | None) -> Decimal | None:
    if _is_plain(cell) and (decimal != "," or "." not in cell):
        return Decimal(cell)
    if parts := _is_duration(cell):
        return Decimal(3_600 * int(parts[1]) + 60 * int(parts[2]) + int(parts[3] or 0))
    for mark in (decimal or ".,") if _find_digit(cell) else ():
        with suppress(EvalError):
            return read_number(_without_unit("", cell), Settings(decimal=mark))
    return None


class Shape(Struct, frozen=True):
    """How a row differs from the one next to it."""

    label: int | None  # the column that has a word for a total
    label_points: int  # 1 for `All`, 2 for `Total`, 3 for `Sales total` below `Sales`; 0 for `Total Energies`
    blanks: tuple[int, ...]  # the columns that only this row leaves blank
    own: int  # the points for what only a record has: a name, a date, the next ID
    amounts: dict[int, Decimal]


class Total(Struct, frozen=True):
    """The evidence that a row is a total."""

    shape: Shape
    column: int | None  # one that adds up
    is_alone: bool  # other rows of its shape are records


class _Sum:
    """One column of the rows next to a row, added up until it is clear whether they give its amount."""

    def __init__(self, wanted: Decimal, may_be_rounded: bool) -> None:
        self.wanted, self.sum, self.terms, self.is_mixed = wanted, ZERO, 0, False
        self._first, self.is_varied = ZERO, False
        self._unit = Decimal(5).scaleb(int(wanted.as_tuple().exponent) - 1) if may_be_rounded else ZERO
        self._most = EXACT.multiply(wanted.copy_abs(), _MOST_ROUNDING)

    def add(self, amount: Decimal | None) -> None:
        if amount:
            self.sum, self.terms = EXACT.add(self.sum, amount), self.terms + 1
            self._first = self._first or amount
            self.is_varied |= amount != self._first
            self.is_mixed |= amount.is_signed() != self.wanted.is_signed()

    def fits(self) -> bool:
        off = EXACT.subtract(self.sum, self.wanted).copy_abs()
        return off <= self._most and off <= EXACT.multiply(self._unit, self.terms)

    def has_passed(self) -> bool:
        return self.sum.copy_abs() > self.wanted.copy_abs() and not self.fits()


class TotalJudge:
    """Judges the odd rows of one input, in their order. What it learns of one counts for the later ones."""

    def __init__(self, columns: Sequence[str], decimal: str | None, has_wildcards: bool = False) -> None:
        self._columns = columns
        self._blank_points = 0 if has_wildcards else 1
        self._decimal = decimal
        self._added_up: dict[object, bool] = {}  # by label or blanks: whether all such rows so far did
        self._last: dict[object, tuple[Row | None, bool | None]] = {}  # the last such row, and that before it

    def shape_of(self, row: Row, neighbour: Row) -> Shape:
        row, neighbour = ([cell.strip(SPACES) for cell in each] for each in (row, neighbour))
        label, points = _label(row, neighbour)
        blanks, own, amounts = [], 0, {}
        for at, (cell, other) in enumerate(zip(row, neighbour, strict=True)):
            if not cell:
                blanks += [at] if other else []
            elif at == label:
                continue
            elif (kind := kind_of_cell(cell)) == "day" or (kind == "code" and cell != other):
                own += 2
            # Times are few and round, so they often add up by chance.
            elif (amount := amount_in(cell, self._decimal)) is None or (":" in cell and points < 2):
                own += kind != "number" and cell != other and cell != "-"
            elif self._is_id(at, cell, other, next(iter(blanks), None) if label is None else label):
                own += 2
            elif amount or points > 1:
                amounts[at] = amount
        return Shape(label, points, tuple(blanks), min(own, 3), amounts)

    def _is_id(self, at: int, cell: str, other: str, label: int | None) -> bool:
        """Whether a cell counts on from its neighbour. An amount stands to the right of a label or a gap."""
        if not (cell.isdecimal() and other.isdecimal() and len(cell + other) < 40):
            return False
        is_next = abs(int(cell) - int(other)) == 1
        return is_next and (label is None or at < label or bool(_is_id_heading(self._columns[at])))

    def judge(self, row: Row, others: Iterator[Row], place: Place) -> Total | None:
        """`others` are the rows above it, the nearest first; or those below the first row."""
        row, near = _clipped(row), [_clipped(each) for each in islice(others, 2)]
        if not near or _is_plain_record(row, near):
            return None
        shape = self.shape_of(row, near[0])
        is_footer = place == "last" and shape.label_points > 1 and _find_digit(row[shape.label or 0])
        if not (shape.amounts or is_footer) or (
            place == "inner" and shape.label is None and not shape.blanks
        ):
            return None
        key = shape.blanks if shape.label is None else (row[shape.label].strip(SPACES), bool(shape.blanks))
        judged, before = self._last.get(key, (None, None))
        if judged != row or place == "inner":  # one of the last rows may be judged twice
            before = self._added_up.get(key) if key else None
        self._last[key] = row, before
        if before is False and place == "inner":
            return None
        if shape.label_points > 1:
            near += islice(others, _NEIGHBOURS)
            if _is_out_of_place(row, shape, near):
                return Total(shape, None, is_alone=False)
        best = self._best_sum(row, shape, near, others, place, before)
        if best and best[0] >= _ENOUGH_POINTS:
            return Total(shape, best[1], is_alone=before is False)
        self._added_up[key] = before is not False and best is not None and best[2]
        return None

    def _best_sum(
        self,
        row: Row,
        shape: Shape,
        near: list[Row],
        others: Iterator[Row],
        place: Place,
        before: bool | None,
    ) -> tuple[int, int, bool] | None:
        """The most points that a run of the others gives, its column, and whether it is a whole group."""
        is_labelled = shape.label_points > 1
        sums = {
            at: _Sum(amount, is_labelled)
            for at, amount in shape.amounts.items()
            if is_labelled or not self._continues(at, amount, near)
        }
        for_blanks = self._blank_points if shape.blanks and not is_labelled else bool(shape.blanks)
        for_blanks += self._blank_points * (place == "last" and shape.own == 1 and _lacks_date(shape, near))
        signs = shape.label_points + for_blanks - shape.own + {True: 1, None: 0, False: -1}[before]
        is_odd = shape.own == 0 and (is_labelled or 0 in shape.blanks) and before is not False
        found: list[tuple[int, int, bool]] = []

        def note(is_group: bool, doubt: int, is_exact: bool = False) -> None:
            fitting = {at: s for at, s in sums.items() if (s.sum == s.wanted if is_exact else s.fits())}
            if fitting and (points := _points(shape, list(fitting.values()), place, is_group)) is not None:
                found.append((signs + points - doubt, min(fitting), is_group))

        is_in_group = True
        for count, other in enumerate(chain(near, others)):
            if is_in_group and _is_alike(shape, other):
                note(True, before is None)
                if place == "inner":
                    break
                is_in_group = False
            elif is_labelled and place != "first" and is_in_group and count < _NEAR_ROWS:
                note(False, 1, is_exact=True)
            for at, each in list(sums.items()):
                each.add(amount_in(other[at], self._decimal))
                if each.is_mixed:
                    is_lost = not is_odd and count > (_NEAR_ROWS if signs > 0 else _NEIGHBOURS)
                else:
                    is_lost = count > (_NEAR_ROWS if is_odd else 0) and each.has_passed()
                if is_lost and not (is_odd and is_labelled and place == "last"):
                    del sums[at]
            if not sums or (found and max(found)[0] >= _ENOUGH_POINTS):
                break
        else:
            note(True, 0)
        return max(found, default=None)

    def _continues(self, at: int, amount: Decimal, near: Sequence[Row]) -> bool:
        """Whether a column goes on in even steps, as in 10, 20, 30."""
        first, second = [*(amount_in(row[at], self._decimal) for row in near[:2]), None][:2]
        return bool(first and second) and EXACT.add(first or 0, first or 0) == EXACT.add(amount, second or 0)


def _clipped(row: Row) -> Row:
    return [cell[:_LONGEST_CELL] for cell in row]


def _is_plain_record(row: Row, near: Sequence[Row]) -> bool:
    """The usual row, told quickly: it has no gap and no label, and no amount is as large as the next two."""
    for at, cell in enumerate(row):
        if _is_plain(cell) and all(_is_plain(each[at]) for each in near):
            if abs(float(cell)) > sum([abs(float(each[at])) for each in near]) * 0.999:
                return False
        elif kind_of_cell(_without_unit("", cell)) in ("blank", "number") or _says_total_or_all(cell):
            return False
    return True


def _label(row: Row, neighbour: Row) -> tuple[int | None, int]:
    for at, cell in enumerate(row):
        if len(cell) < 100 and TOTAL_WORD.search(cell):
            rest = TOTAL_WORD.sub("", cell).strip(" :-–()*")
            if rest and re.sub("(?i)^(?:for|of) ", "", rest) in neighbour:
                return at, 3
            return at, 0 if _find_name(rest) else 2
    return next(((at, 1) for at, cell in enumerate(row) if _says_all(cell)), (None, 0))


def _is_alike(shape: Shape, other: Row) -> bool:
    """Whether another row could be a total of the same kind, and so ends a group."""
    if shape.label is not None:
        rest, count = TOTAL_WORD.subn("", other[shape.label])
        return count > 0 and not (shape.label_points == 2 and _find_name(rest))
    return bool(shape.blanks) and not any(other[at].strip(SPACES) for at in shape.blanks)


def _is_out_of_place(row: Row, shape: Shape, near: Sequence[Row]) -> bool:
    """Whether a label is no name, stands among figures, or alone has no date. Its sum may be off."""
    assert shape.label is not None
    if len(near) < 2 or shape.own:
        return False
    return (
        bool(_is_no_name(row[shape.label].strip(SPACES)))
        or kinds_in(near, shape.label) in ({"day"}, {"number"})
        or _lacks_date(shape, near)
    )


def _lacks_date(shape: Shape, near: Sequence[Row]) -> bool:
    return any(all(kind_of_cell(row[at]) == "day" for row in near) for at in shape.blanks)


def _points(shape: Shape, fitting: Sequence[_Sum], place: Place, is_group: bool) -> int | None:
    """For how unlikely it is that these columns add up by chance. None if it shows nothing."""
    is_labelled, terms = shape.label_points > 1, max(each.terms for each in fitting)
    if terms < 2:
        return (place == "last") - 1 if terms and is_labelled and is_group and place != "first" else None
    if terms < 3 and shape.label is None and not shape.blanks and len(fitting) < 2:
        return None
    if not is_labelled and 2 * len(fitting) < len(shape.amounts):
        return None
    digits = sum(len("".join(map(str, each.wanted.as_tuple().digits)).rstrip("0")) for each in fitting)
    unlikely = (digits > 2) + ((digits > 2 and terms > 2) or terms > 7)
    # Three of a thing cost three times as much, however odd its price.
    if shape.label is None and 0 not in shape.blanks and not any(each.is_varied for each in fitting):
        unlikely = 0
    if place == "first":
        return unlikely + (unlikely > 1)
    return unlikely + (place == "last" and (is_labelled or terms > 2 or digits > 1))
