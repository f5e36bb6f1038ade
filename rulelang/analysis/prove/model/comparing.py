"""Equality and order as terms. This follows `values.compare` step by step."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from rulelang.analysis.prove.model.readings import Scale, SymbolicConversion
from rulelang.analysis.prove.model.terms import Binary, Term, all_of, any_of, eq, implies, not_
from rulelang.analysis.prove.model.text_tests import WHOLE
from rulelang.analysis.prove.model.unknowns import Unknown
from rulelang.analysis.prove.model.values import Either, Value


class SymbolicCondition(NamedTuple):
    """When a condition is true, and when it is a record error."""

    holds: Term
    fails: Term = False


_NEVER = SymbolicCondition(False)


def first_of(tests: Iterable[SymbolicCondition]) -> SymbolicCondition:
    """Whether one holds, where none is tried after the first that does."""
    holding: list[Term] = []
    failing: list[Term] = []
    tried: Term = True
    for holds, fails in tests:
        failing.append(all_of(tried, fails))
        holding.append(holds)
        tried = all_of(tried, not_(holds))
    return SymbolicCondition(any_of(*holding), any_of(*failing))


def each_of(tests: Iterable[SymbolicCondition]) -> SymbolicCondition:
    """Whether all hold, where none is tried after the first that does not."""
    one_does_not, fails = first_of(SymbolicCondition(not_(holds), fails) for holds, fails in tests)
    return SymbolicCondition(not_(one_does_not), fails)


def truth_of(value: Value) -> Term:
    """Whether a condition's value is true. Null is not."""
    outcome, truth, _ = value.reading("boolean")
    return all_of(outcome["ok"], truth)


def only_if(condition: Term, test: Callable[[], SymbolicCondition]) -> SymbolicCondition:
    if condition is False:
        return _NEVER
    holds, fails = test()
    return SymbolicCondition(all_of(condition, holds), all_of(condition, fails))


def one_case(*tests: SymbolicCondition) -> SymbolicCondition:
    return SymbolicCondition(any_of(*[test.holds for test in tests]), any_of(*[test.fails for test in tests]))


def _mixed(left: Value, right: Value, kinds: tuple[str, ...], others: tuple[str, ...]) -> Term:
    """One side is of the kinds, and the other is of those or of the others."""
    return any_of(
        all_of(left.is_a(*kinds), right.is_a(*kinds, *others)), all_of(left.is_a(*others), right.is_a(*kinds))
    )


def _faulty(reading: SymbolicConversion) -> Term:
    return any_of(reading.outcome["misspelled"], reading.outcome["faulty"])


def _related(left: SymbolicConversion, right: SymbolicConversion, relation: Binary) -> Term:
    both = all_of(left.outcome["ok"], right.outcome["ok"])
    return both is not False and all_of(both, relation(left.value, right.value))


def equal(
    left: Value, right: Value, ignoring_case: bool, containers: Callable[[], SymbolicCondition]
) -> SymbolicCondition:
    """`containers` compares two lists, or two records."""

    def texts() -> SymbolicCondition:
        return SymbolicCondition(eq(left.text(WHOLE[ignoring_case]), right.text(WHOLE[ignoring_case])))

    def numbers() -> SymbolicCondition:
        first, second = left.reading("number"), right.reading("number")
        return SymbolicCondition(_related(first, second, eq), any_of(_faulty(first), _faulty(second)))

    def booleans() -> SymbolicCondition:
        return SymbolicCondition(_related(left.reading("boolean"), right.reading("boolean"), eq))

    def readable(scale: Scale, kinds: tuple[str, ...], others: tuple[str, ...]) -> Term:
        """As `_mixed`, but false at once for a constant that is no such thing, as most codes are not."""
        either_way = _mixed(left, right, kinds, others)
        is_unreadable = either_way is False or any(
            side.reading(scale).outcome["unreadable"] is True for side in (right, left)
        )
        return not is_unreadable and either_way

    _prefer_same_kind(left, right)
    alike = [all_of(left.kinds[kind], right.kinds[kind]) for kind in ("null", "text", "list", "record")]
    timed = any_of(
        readable("time", ("moment", "date"), ("text",)), readable("time", ("moment",), ("number",))
    )
    return one_case(
        SymbolicCondition(alike[0]),
        only_if(alike[1], texts),
        only_if(readable("number", ("number",), ("text",)), numbers),
        only_if(readable("boolean", ("boolean",), ("text",)), booleans),
        only_if(timed, lambda: _times(left, right, eq)),
        only_if(any_of(*alike[2:]), containers),
    )


def ordered(left: Value, right: Value, relation: Binary) -> SymbolicCondition:
    first, second = left.reading("number"), right.reading("number")
    present = all_of(not_(left.null), not_(right.null))
    blank = any_of(first.outcome["blank"], second.outcome["blank"])
    first_reads = any_of(first.outcome["ok"], first.outcome["blank"])
    faulty = any_of(_faulty(first), all_of(first_reads, _faulty(second)))
    no_numbers = any_of(first.outcome["unreadable"], all_of(first_reads, second.outcome["unreadable"]))

    def times() -> SymbolicCondition:
        holds, fails = _times(left, right, relation)
        return SymbolicCondition(
            holds, any_of(fails, *[side.reading("time").outcome["unreadable"] for side in (left, right)])
        )

    _prefer_same_kind(left, right, ordering=True)
    return one_case(
        SymbolicCondition(_related(first, second, relation), all_of(present, faulty)),
        only_if(no_numbers is not False and all_of(no_numbers, not_(blank)), times),
    )


def _times(left: Value, right: Value, relation: Binary) -> SymbolicCondition:
    """Both sides as moments or as dates. Where one is neither, this does not hold and does not fail."""
    first, second = left.reading("time"), right.reading("time")
    one, other = first.outcome, second.outcome
    moments = all_of(one["moment"], other["moment"])
    mixed = any_of(all_of(one["moment"], other["date"]), all_of(one["date"], other["moment"]))
    days = any_of(
        all_of(one["date"], any_of(other["date"], other["midnight"])), all_of(one["midnight"], other["date"])
    )
    zoneless = any_of(
        all_of(one["midnight"], not_(other["date"])), all_of(other["midnight"], not_(one["date"]))
    )
    errs = all_of(
        any_of(_faulty(first), _faulty(second), zoneless), not_(one["unreadable"]), not_(other["unreadable"])
    )
    has_zone = left.settings.timezone is not None
    by_day = any_of(days, has_zone and mixed)
    return SymbolicCondition(
        any_of(
            moments is not False and all_of(moments, relation(first.value, second.value)),
            by_day is not False and all_of(by_day, relation(first.day, second.day)),
        ),
        any_of(errs, not has_zone and mixed),
    )


def _prefer_same_kind(left: Value, right: Value, ordering: bool = False) -> None:
    """In an example, a field of no declared type should be what it is compared with."""
    for value, other in ((left, right), (right, left)):
        kinds = [kind for kind, term in other.kinds.items() if term is not False and kind != "null"]
        kind = kinds[0] if len(kinds) == 1 else "text"
        if kinds:
            prefer_kind(value, "number" if ordering and kind == "text" else kind)


def prefer_kind(value: Value, kind: str) -> None:
    if kind in value.compared_kinds:
        return
    value.compared_kinds.add(kind)
    if isinstance(value, Either):
        for option in value.operands:
            prefer_kind(option, kind)
    elif isinstance(value, Unknown) and value.type.kind in ("any", "text"):
        value.soft_constraints.append(implies(not_(value.null), _is_like(value, kind)))


def _is_like(value: Value, kind: str) -> Term:
    if kind in ("moment", "date", "time"):
        outcome = value.reading("time").outcome
        reads_so = any_of(outcome["moment"], outcome["date"]) if kind == "time" else outcome[kind]
        return all_of(value.kinds["text"], reads_so, value.reading("number").outcome["unreadable"])
    if kind == "number" and value.kinds[kind] is False:
        return value.reading("number").outcome["ok"]
    return value.kinds[kind]
