"""Real values worth trying for an unknown, the most natural first. The solver's model says where to look."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from fractions import Fraction
from itertools import chain, islice
from math import ceil, floor
from typing import Any

from rulelang.analysis.prove.examples.pieces import joined
from rulelang.analysis.prove.examples.samples import samples
from rulelang.analysis.prove.model.readings import DAY, FAILURES, HOUR, MICROSECOND, SUCCESSES, day_number
from rulelang.analysis.prove.model.terms import Term, TermNode, evaluate, nodes_in
from rulelang.analysis.prove.model.unknowns import FOLLOWED_ITEMS, KINDS, Unknown
from rulelang.analysis.prove.model.values import Known, Value, text_of
from rulelang.analysis.prove.solver import Model
from rulelang.ir.statements import Split
from rulelang.values.lookup import kind_of
from rulelang.values.moments import EPOCH
from rulelang.values.numbers import EXACT, normalize
from rulelang.values.patterns import Pattern

_PLAIN: dict[str, Any] = {"text": "a", "number": Decimal(1), "boolean": True, "list": [], "record": {}}
_OWN_LABEL = re.compile(
    "|".join(("null", "blank", r"option \d+", *KINDS, *FAILURES, *SUCCESSES["time"], "ok"))
).fullmatch
_CALENDAR = ("year", "month", "day", "hour", "minute")
_GRAINS = (DAY, HOUR, 60 * 10**6, 10**6, 1000, 1)
# Calendar shifts are known only roughly, so the model's day may be some days out.
_DAY_STEPS = (0, 1, -1, 2, -2, 5, -5, 40, -40)
_MOST_DIGITS = 40
_MOST_FROM_EACH_USE = 8
_DEEPEST_USE = 4
_LONGEST_TEXT = 10_000


def round_numbers(number: Fraction) -> Iterator[Decimal]:
    """Numbers ever closer to this one, on both sides of it."""
    highest = len(str(abs(number.numerator))) - len(str(number.denominator))
    highest -= abs(number) < Fraction(10) ** highest
    for power in range(highest if number else 0, highest - _MOST_DIGITS, -1):
        steps = number / Fraction(10) ** power
        for count in sorted({floor(steps), ceil(steps)}, key=abs):
            yield EXACT.add(EXACT.scaleb(Decimal(count), power), 0)
        if steps.denominator == 1:
            return


class CandidateValues:
    """Generates concrete values for unknowns. `uses` gives the values that are computed from each."""

    def __init__(self, model: Model, uses: Callable[[Value], Sequence[Value]], today: datetime) -> None:
        self._model = model
        self._uses = uses
        self._today = today

    def of(self, value: Unknown, others: Sequence[Any]) -> Iterator[Any]:
        """`others` are the values of other fields, with which it may be compared."""
        if value.null is not False:
            yield None
        seen = set()
        texts = [each for each in others if isinstance(each, str)]
        variants = [each for text in texts for each in (text[:1], text[-1:], f"{text}x", f"x{text}")]
        plain = [*others, *variants, self._today, self._today.date()]
        for guess in chain(self._wanted(value, _DEEPEST_USE), self._own(value, is_last_resort=True), plain):
            for coerced in _coerced(guess, value):
                if (key := repr(coerced)) not in seen:
                    seen.add(key)
                    yield coerced

    def _modelled(self, term: Term) -> Any:
        """The term's value in the model, or None if the formula has no say in it."""
        values = evaluate(nodes_in([term], ()), self._model.get, {})
        return values[term] if isinstance(term, TermNode) else term

    def _wanted(self, value: Value, depth: int) -> Iterator[Any]:
        uses = self._uses(value) if depth else ()
        yield from self._joined(uses, depth)
        yield from self._on_calendar(uses)
        if isinstance(value, Unknown):
            yield from self._own(value)
        for use in uses:
            for result in islice(self._wanted(use, depth - 1), _MOST_FROM_EACH_USE):
                yield from self._inverted(use, result)
            if isinstance(use, Unknown) and use.origin == "length":
                yield from self._of_length(value, use)
        if isinstance(value, Unknown) and value.operands:
            yield self._plain(value.type.kind)

    def _own(self, value: Unknown, is_last_resort: bool = False) -> Iterator[Any]:
        """The last resort is for what the formula leaves open."""
        for kind in sorted(KINDS, key=lambda kind: not self._modelled(value.kinds[kind])):
            modelled = self._modelled(value.kinds[kind])
            is_wanted = modelled or (modelled is None and value.type.kind == kind)
            if not is_wanted and not (is_last_resort and value.kinds[kind] is not False):
                continue
            if kind == "text":
                yield from self._spelled(value)
                yield from self._texts(value.as_text(), is_last_resort)
            elif kind == "number" and (number := self._modelled(value.reading("number").value)) is not None:
                yield from round_numbers(number)
            elif kind == "boolean":
                yield from (True, False)
            elif kind in ("moment", "date"):
                yield from self._times(value, kind)
            elif kind == "list":
                size = self._modelled(value.size()) or 0
                for count in (min(int(size), _LONGEST_TEXT), *range(1, FOLLOWED_ITEMS + 1), 0):
                    yield [self._plain((value.type.item or value.type).kind)] * count
            elif kind == "record":
                yield from ({next(map(str, value.parts), "name"): None}, {})
        if is_last_resort:
            yield from (*map(Decimal, (1, 0, 10, 100, 1000, -1)), "other", "", " ")

    def _plain(self, kind: str) -> Any:
        return {"moment": self._today, "date": self._today.date()}.get(kind) or _PLAIN.get(kind, Decimal(1))

    def _spelled(self, value: Unknown) -> Iterator[Any]:
        """What a text should spell, where the rules read it as another type."""
        if "number" in value.compared_kinds and self._modelled(
            (number := value.reading("number")).outcome["ok"]
        ):
            *rounder, exact = round_numbers(self._modelled(number.value) or Fraction(0))
            yield from (*rounder, exact, f"0{text_of(exact, value.settings)}")
        if value.compared_kinds & {"moment", "date", "time"}:
            for kind in ("moment", "date"):
                if self._modelled(value.reading("time").outcome[kind]) is not False:
                    yield from self._times(value, kind)
        if "boolean" in value.compared_kinds:
            yield from (True, False)

    def _times(self, value: Unknown, kind: str) -> Iterator[date]:
        reading, today = value.reading("time"), day_number(self._today, value.settings)
        instant = self._modelled(reading.value) if kind == "moment" else None
        day = self._modelled(reading.day)
        if day is None:
            day = self._modelled(value.reading("date").day) if instant is None else instant // DAY
        if day is None:
            return
        near = [day + step for step in _DAY_STEPS]
        instants = [each * DAY for each in (today, *near[:3])]
        if instant is not None:
            instants += [
                rounding(instant / grain) * grain for grain in _GRAINS[1:] for rounding in (floor, ceil)
            ]
        for microseconds in (*instants, *[each * DAY for each in near[3:]]):
            with suppress(OverflowError):
                moment = EPOCH + int(microseconds) * MICROSECOND
                yield moment if kind == "moment" else moment.date()

    def _texts(self, text: Unknown, is_last_resort: bool) -> Iterator[str]:
        answers = [(test, self._model.get(variable)) for test, variable in text.tests.items()]
        for test, answer in answers:
            if isinstance(answer, str):
                if _OWN_LABEL(answer):  # the solver may have taken it for want of another
                    yield "other"
                yield from (answer, answer.upper(), answer.title()) if test.ignoring_case else (answer,)
        passed = [test for test, answer in answers if answer is True]
        start, end = (
            max([test.part for test in passed if test.name == name], key=len, default="")
            for name in ("starts", "ends")
        )
        inside = [
            test.part for test in passed if test.name == "contains" and test.part not in start + " " + end
        ]
        shaped = [sample for test in passed if test.pattern for sample in samples(test.pattern)]
        shaped += [
            test.part.replace("%", fill).replace("_", "1")
            for fill in ("", "x")
            for test in passed
            if test.name == "like"
        ]
        yield from shaped
        firsts = [next(samples(test.pattern)) for test in passed if test.pattern]
        for middle in (inside + firsts, inside + firsts[::-1]) if passed else ():
            for filler in ("", "x", "-", "1"):
                whole = start + filler + filler.join(middle) + (filler if middle else "") + end
                yield from (whole, whole.upper(), f"x{whole}", f"{whole}x", f"x{whole}x")
        if is_last_resort or any(answer is not None for _, answer in answers):
            yield from ("other", "1", "X")

    def _joined(self, uses: Sequence[Value], depth: int) -> Iterator[str]:
        def texts(piece: Unknown) -> Iterator[str]:
            for guess in self._wanted(piece, depth - 1):
                for text in _coerced(guess, piece):
                    yield from (text, text.replace("T", " ")) if isinstance(guess, datetime) else (text,)

        splits: dict[int, tuple[Split, dict[int, Unknown]]] = {}
        for use in uses:
            if isinstance(use, Unknown) and isinstance(use.origin, tuple):
                split, position = use.origin
                splits.setdefault(id(split), (split, {}))[1][position] = use
        for split, pieces in splits.values():
            yield from joined(split, pieces, texts, self._model)

    def _on_calendar(self, uses: Sequence[Value]) -> Iterator[datetime]:
        """Moments with the year, the month and so on that are wanted."""
        known, pending = [], list(uses)
        for use in pending:  # which grows, past conversions
            if isinstance(use, Unknown) and use.origin in (*_CALENDAR, "weekday"):
                known.append(use)
            elif not isinstance(use, Unknown) or use.origin == "as":
                pending += [each for each in self._uses(use) if each not in pending]
        parts = {use.origin: self._modelled(use.reading("number").value) for use in known}
        if parts:
            clock: Any = {name: int(parts[name]) for name in _CALENDAR if parts.get(name) is not None}
            with suppress(ValueError, OverflowError):
                start = datetime(self._today.year, 1, 1, tzinfo=known[0].settings.zone).replace(**clock)
                days = (int(parts.get("weekday") or start.isoweekday()) - start.isoweekday()) % 7
                yield (start + timedelta(days)).astimezone(UTC)

    def _of_length(self, value: Value, length: Unknown) -> Iterator[str]:
        size = min(int(self._modelled(length.reading("number").value) or 0), _LONGEST_TEXT)
        own = islice(self._own(value), 2) if isinstance(value, Unknown) else ()
        for text in ("", *[each for each in own if isinstance(each, str)]):
            yield from (text.ljust(size, "a"), text.rjust(size, "a"))

    def _inverted(self, use: Value, result: Any) -> Iterator[Any]:
        """Arguments for which a function may give this result."""
        constants = [each.value for each in use.operands if isinstance(each, Known)]
        texts = [constant for constant in constants if isinstance(constant, str) and constant]
        if not isinstance(use, Unknown):
            yield result
            return
        if use.origin == "concat" and isinstance(result, str) and texts:
            yield from filter(None, re.split("|".join(map(re.escape, texts)), result))
        yield from (result, *texts)
        if use.type.kind != "list":
            yield [result]
        if isinstance(result, str):
            yield from (result.upper(), result.lower(), *[text + result for text in texts])
            for constant in constants:
                if isinstance(constant, Decimal) and 0 < constant < _LONGEST_TEXT:
                    yield "a" * int(constant) + result
                elif isinstance(constant, Pattern):
                    yield from samples(constant, {1: result})


def _coerced(guess: Any, value: Unknown) -> Iterator[Any]:
    """The guess as a value of the unknown's type, if it can be one. In JSON, a moment is text."""
    kind, wanted = kind_of(guess), value.type.kind
    if kind == "number" and abs(guess.adjusted()) > 4 * _MOST_DIGITS:
        return
    if kind == wanted or (wanted == "any" and kind not in ("moment", "date")):
        yield normalize(guess) if kind == "number" else guess
    elif wanted in ("text", "any") and kind not in ("list", "record", "null"):
        yield text_of(guess, value.settings)
    elif wanted == "date" and kind == "moment":
        yield guess.astimezone(value.settings.zone).date() if 1 < guess.year < 9999 else guess.date()
    elif wanted == "moment" and kind == "date":
        yield datetime(guess.year, guess.month, guess.day, tzinfo=UTC)
