"""Symbolic models of functions on numbers, moments and dates. Failures at a limit are not modelled."""

from fractions import Fraction
from functools import partial

from rulelang.analysis.prove.model import terms as t
from rulelang.analysis.prove.model.calls import Model, SymbolicCall
from rulelang.analysis.prove.model.readings import DAY, WIDEST_OFFSET, exact
from rulelang.analysis.prove.model.terms import (
    Sort,
    Term,
    Variable,
    all_of,
    any_of,
    eq,
    implies,
    minus,
    not_,
    times,
)
from rulelang.analysis.prove.model.text_tests import WHOLE
from rulelang.analysis.prove.model.unknowns import Unknown
from rulelang.analysis.prove.model.values import SymbolicResult, Valuation, Value, either
from rulelang.values.numbers import DIVISION_PLACES
from rulelang.values.shift import CALENDAR_DAYS, CLOCK_MICROSECONDS
from rulelang.values.types import DATE, MOMENT

_MOST_PLACES = 40
_MOST_DIVISORS = 4
_RANGES = {
    "year": (1, 9999),
    "month": (1, 12),
    "day": (1, 31),
    "hour": (0, 23),
    "minute": (0, 59),
    "weekday": (1, 7),
}
# The fewest and the most days in a unit.
_DAYS = {unit: (days, days) for unit, days in CALENDAR_DAYS.items()} | {
    "months": (28, 31),
    "years": (365, 366),
}


def _numbers(call: SymbolicCall) -> list[Term]:
    return [argument.reading("number").value for argument in call.arguments]


def _exactly(call: SymbolicCall) -> SymbolicResult:
    return SymbolicResult(call.result(t.binary(call.function.name, *_numbers(call))))


def _counted(
    call: SymbolicCall, step: int | Fraction, null: Term, sort: Sort = "whole"
) -> tuple[Unknown, Variable]:
    """A result that is a count of steps, and that count."""
    count = Variable(sort, lambda valuation: Fraction(exact(valuation.value(result) or 0)) / step)
    result = count.owner = call.result(times(count, step), null)
    return result, count


def _quotient(call: SymbolicCall) -> SymbolicResult:
    top, bottom = _numbers(call)
    fails = all_of(not_(call.absent), eq(bottom, 0))
    null, step = any_of(call.absent, fails), Fraction(1, 10**DIVISION_PLACES)
    result, count = _counted(call, step, null, "fine")
    error = minus(times(count, step), t.binary("/", top, bottom))
    count.facts.append(any_of(null, t.within(error, -step / 2, step / 2)))
    return SymbolicResult(result, fails)


def _remainder(call: SymbolicCall) -> SymbolicResult:
    top, bottom = _numbers(call)
    if isinstance(bottom, t.TermNode | str) or not bottom:
        return call.unknown()
    dividend, size = call.arguments[0], abs(Fraction(bottom))
    wholes = Variable("whole", lambda valuation: int(exact(valuation.value(dividend) or 0) / size))
    rest = minus(top, times(wholes, size))
    result = wholes.owner = call.result(rest)
    signed = t.ite(t.lt(top, 0), minus(0, rest), rest)
    wholes.facts.append(any_of(call.absent, all_of(t.le(0, signed), t.lt(signed, size))))
    earlier: list[tuple[Variable, Fraction]] = dividend.once(_remainder, list)
    wholes.facts += [_difference((wholes, size), other) for other in earlier[-_MOST_DIVISORS:]]
    earlier.append((wholes, size))
    return SymbolicResult(result)


def _difference(first: tuple[Variable, Fraction], second: tuple[Variable, Fraction]) -> Term:
    """Names the steps between two remainders of a number. Without that, Z3 cannot relate `% 3` to `% 15`."""
    ratio = first[1] / second[1]

    def observe(valuation: Valuation) -> int | None:
        one, other = valuation.answer(first[0]), valuation.answer(second[0])
        return None if one is None or other is None else one * ratio.numerator - other * ratio.denominator

    steps = Variable("whole", observe, first[0].owner)
    return eq(steps, minus(times(first[0], ratio.numerator), times(second[0], ratio.denominator)))


def _rounded(call: SymbolicCall) -> SymbolicResult:
    places = call.constant(1) if len(call.arguments) > 1 else 0
    if places is None or places != int(places) or abs(places) > _MOST_PLACES:
        return call.unknown()
    step, number = Fraction(10) ** -int(places), _numbers(call)[0]
    result, count = _counted(call, step, call.absent)
    gain = minus(times(count, step), number)
    away_from_zero = t.ite(t.lt(number, 0), minus(0, gain), gain)
    bounds = {
        "floor": all_of(t.lt(-step, gain), t.le(gain, 0)),
        "ceil": all_of(t.le(0, gain), t.lt(gain, step)),
        "round": all_of(t.lt(-step / 2, away_from_zero), t.le(away_from_zero, step / 2)),
        "round_even": t.within(gain, -step / 2, step / 2),
    }
    count.facts.append(any_of(call.absent, bounds[call.function.name]))
    return SymbolicResult(result)


def _absolute(call: SymbolicCall) -> SymbolicResult:
    (number,) = _numbers(call)
    return SymbolicResult(call.result(t.ite(t.lt(number, 0), minus(0, number), number)))


def _gathered(call: SymbolicCall) -> SymbolicResult:
    first, more = call.arguments[0].entries()
    numbers = [(all_of(there, not_(item.null)), item.reading("number").value) for there, item in first]
    found: Term = call.function.name == "sum"
    total: Term = 0
    if found:
        total = t.total(t.ite(present, number, 0) for present, number in numbers)
    else:
        for present, number in numbers:
            beats = t.lt(number, total) if call.function.name == "min" else t.lt(total, number)
            total = t.ite(all_of(present, any_of(not_(found), beats)), number, total)
            found = any_of(found, present)
    followed = call.result(total, any_of(more, not_(found)))
    return SymbolicResult(followed if more is False else either([(more, call.unknown().value)], followed))


def _length(call: SymbolicCall) -> SymbolicResult:
    (value,) = call.arguments
    null = value.is_a("null", "record")
    result, count = _counted(call, 1, null)
    by_text = all_of(t.le(0, count), eq(eq(count, 0), eq(value.text(WHOLE[False]), "")))
    count.facts.append(any_of(null, t.ite(value.kinds["list"], eq(count, value.size()), by_text)))
    return SymbolicResult(result, value.kinds["record"])


def _calendar_part(call: SymbolicCall) -> SymbolicResult:
    result, count = _counted(call, 1, call.absent)
    count.facts.append(any_of(call.absent, t.within(count, *_RANGES[call.function.name])))
    return SymbolicResult(result)


def _days_between(call: SymbolicCall) -> SymbolicResult:
    start, end = (argument.reading("time").day for argument in call.arguments)
    return SymbolicResult(call.result(minus(end, start)))


def _seconds_between(call: SymbolicCall) -> SymbolicResult:
    if any(argument.kinds["date"] is not False for argument in call.arguments):
        return call.unknown()
    start, end = (argument.reading("time").value for argument in call.arguments)
    return SymbolicResult(call.result(times(minus(end, start), Fraction(1, 10**6))))


def _shifted(call: SymbolicCall) -> SymbolicResult:
    start, count, unit = call.arguments[0], call.arguments[1], call.constant(2)
    by_clock = unit in CLOCK_MICROSECONDS
    # Where the count is no constant, it may be a fraction of a day, and a failure.
    is_whole = call.constant(1) is not None and isinstance(count.reading("number").value, int)
    fails = not (by_clock or is_whole) and call.unknown().fails
    present = all_of(not_(count.null), not_(fails))
    moment = _shifted_moment(call, not_(all_of(start.kinds["moment"], present)))
    if by_clock:
        return SymbolicResult(moment, all_of(start.kinds["date"], present))
    day = _moved(call, not_(all_of(start.kinds["date"], present)), is_moment=False)
    return SymbolicResult(
        either([(start.kinds["date"], day)], moment) if start.kinds["moment"] else day, fails
    )


def _shifted_moment(call: SymbolicCall, null: Term) -> Value:
    start, count, unit = call.arguments[0], call.arguments[1], call.constant(2)
    if unit not in CLOCK_MICROSECONDS:
        return _moved(call, null, is_moment=True)
    wanted = t.plus(
        start.reading("time").value, times(count.reading("number").value, CLOCK_MICROSECONDS[unit])
    )
    result = call.result(null=null, type=MOMENT)
    instant = result.reading("time").value
    error = minus(instant, wanted)  # the part of a microsecond that is cut off
    _note(instant, any_of(null, all_of(t.lt(-1, error), t.lt(error, 1))))
    return result


def _moved(call: SymbolicCall, null: Term, is_moment: bool) -> Value:
    """A moment or a date some days, weeks, months or years later."""
    start, count = call.arguments[0].reading("time"), call.arguments[1].reading("number").value
    result = call.result(null=null, type=MOMENT if is_moment else DATE)
    end = result.reading("time")
    before, after, day = (start.value, end.value, DAY) if is_moment else (start.day, end.day, 1)
    slack = 2 * WIDEST_OFFSET if is_moment and call.settings.timezone else 0
    fewest, most = (times(count, days * day) for days in _DAYS[call.constant(2)])
    backwards = t.lt(count, 0)
    lowest, highest = t.ite(backwards, most, fewest), t.ite(backwards, fewest, most)
    _note(after, any_of(null, t.within(minus(after, before), minus(lowest, slack), t.plus(highest, slack))))
    return result


def _note(variable: Term, fact: Term) -> None:
    assert isinstance(variable, Variable)
    variable.facts.append(fact)


def _as_time(kind: str, call: SymbolicCall) -> SymbolicResult:
    """`moment(x)` and `date(x)`."""
    value, fails = call.unknown()
    if len(call.arguments) == 1:
        given, read = call.arguments[0].reading("time"), value.reading("time")
        is_moment, is_date = given.outcome["moment"], given.outcome["date"]
        _note(value.null, implies(is_date if kind == "date" else is_moment, not_(value.null)))
        if kind == "moment":
            _note(read.value, implies(is_moment, eq(read.value, given.value)))
        else:
            _note(
                read.day,
                implies(all_of(any_of(is_moment, is_date), not_(value.null)), eq(read.day, given.day)),
            )
    return SymbolicResult(value, fails)


ARITHMETIC: dict[str, Model] = {
    **dict.fromkeys("+-*", _exactly),
    "/": _quotient,
    "%": _remainder,
    **dict.fromkeys(("round", "round_even", "floor", "ceil"), _rounded),
    "abs": _absolute,
    **dict.fromkeys(("min", "max", "sum"), _gathered),
    **dict.fromkeys(("number", "boolean"), lambda call: SymbolicResult(call.arguments[0])),
    "length": _length,
    **dict.fromkeys(_RANGES, _calendar_part),
    "days_between": _days_between,
    "seconds_between": _seconds_between,
    "shift": _shifted,
    "moment": partial(_as_time, "moment"),
    "date": partial(_as_time, "date"),
}
