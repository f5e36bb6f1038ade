"""Symbolic models of the operators that give true or false."""

from collections.abc import Callable
from functools import partial

from rulelang.analysis.prove.model.calls import Model, SymbolicCall
from rulelang.analysis.prove.model.comparing import (
    SymbolicCondition,
    each_of,
    equal,
    first_of,
    one_case,
    only_if,
    ordered,
    prefer_kind,
)
from rulelang.analysis.prove.model.readings import Scale
from rulelang.analysis.prove.model.terms import Binary, Term, all_of, any_of, eq, le, lt, not_
from rulelang.analysis.prove.model.text_tests import WHOLE, TextTest
from rulelang.analysis.prove.model.values import Value, text_of
from rulelang.library import OPERATORS
from rulelang.values.patterns import pattern_of


def equality(left: Value, right: Value, ignoring_case: bool) -> SymbolicCondition:
    def containers() -> SymbolicCondition:
        return SymbolicCall(OPERATORS["=="], (left, right), ignoring_case, left.settings).unknown_test()

    return equal(left, right, ignoring_case, containers)


def _order(relation: Binary, call: SymbolicCall) -> SymbolicCondition:
    return ordered(call.arguments[0], call.arguments[1], relation)


def _at_least(left: Term, right: Term) -> Term:
    return le(right, left)


def _between(call: SymbolicCall) -> SymbolicCondition:
    value, low, high = call.arguments
    return only_if(
        not_(call.absent), lambda: each_of([ordered(value, low, _at_least), ordered(value, high, le)])
    )


def _among(call: SymbolicCall, value: Value, items: Value) -> SymbolicCondition:
    first, more = items.entries()
    tests = [only_if(there, partial(equality, value, item, call.ignoring_case)) for there, item in first]
    return first_of([*tests, only_if(more, call.unknown_test)])


def _is_empty(call: SymbolicCall) -> SymbolicCondition:
    (value,) = call.arguments
    no_text = only_if(value.kinds["text"], lambda: SymbolicCondition(eq(value.text(WHOLE[False]), "")))
    no_items = only_if(value.is_a("list", "record"), lambda: SymbolicCondition(eq(value.size(), 0)))
    return one_case(SymbolicCondition(value.null), no_text, no_items)


def _is_truthy(call: SymbolicCall) -> SymbolicCondition:
    (value,) = call.arguments
    outcome, number, _ = value.reading("number")
    is_word = all_of(value.kinds["text"], any_of(outcome["unreadable"], outcome["misspelled"]))
    return one_case(
        SymbolicCondition(all_of(outcome["ok"], not_(eq(number, 0))), outcome["faulty"]),
        SymbolicCondition(value.is_a("moment", "date")),
        only_if(value.kinds["boolean"], lambda: SymbolicCondition(value.reading("boolean").value)),
        only_if(value.is_a("list", "record"), lambda: SymbolicCondition(lt(0, value.size()))),
        only_if(is_word, call.unknown_test),
    )


def _reads_as(scale: Scale, success: str, call: SymbolicCall) -> SymbolicCondition:
    outcome = call.arguments[0].reading(scale).outcome
    # A timestamp with no zone is also faulty as a time, yet for `is moment` that is no error.
    return SymbolicCondition(outcome[success], scale != "time" and outcome["faulty"])


def _text_test(call: SymbolicCall, test: TextTest) -> SymbolicCondition:
    text = call.arguments[0]
    prefer_kind(text, "text")
    is_always = test.name in ("starts", "ends", "contains") and not test.part
    return SymbolicCondition(all_of(not_(text.is_a("null", "list", "record")), is_always or text.text(test)))


def _part(call: SymbolicCall) -> str | None:
    """The right side as the comparison sees it, if it is a constant."""
    text = text_of(call.constant(1), call.settings)
    return None if text is None else str(WHOLE[call.ignoring_case].on(text))


def _affix(test: TextTest, call: SymbolicCall) -> SymbolicCondition:
    if (part := _part(call)) is None:
        return call.unknown_test()
    return _text_test(call, test._replace(ignoring_case=call.ignoring_case, part=part))


def _contains(call: SymbolicCall) -> SymbolicCondition:
    whole, part = call.arguments
    in_text = only_if(not_(whole.is_a("null", "list", "record")), partial(_affix, TextTest("contains"), call))
    in_list = only_if(whole.kinds["list"], partial(_among, call, part, whole))
    return one_case(in_text, in_list, SymbolicCondition(False, whole.kinds["record"]))


def _like(call: SymbolicCall) -> SymbolicCondition:
    if (pattern := _part(call)) is None:
        return call.unknown_test()
    text, test = call.arguments[0], TextTest("like", call.ignoring_case, pattern)
    part = pattern.strip("%")
    if "%" in part or "_" in part:
        return _text_test(call, test)
    if part == pattern:
        return SymbolicCondition(all_of(not_(text.null), eq(text.text(WHOLE[call.ignoring_case]), part)))
    if pattern.startswith("%") and pattern.endswith("%"):
        return _text_test(call, test._replace(name="contains", part=part))
    return _text_test(call, test._replace(name="ends" if pattern.startswith("%") else "starts", part=part))


def _matches(call: SymbolicCall) -> SymbolicCondition:
    if (pattern := call.constant(1)) is None:
        return call.unknown_test()
    if call.ignoring_case:
        pattern = pattern_of(pattern.source, pattern.flags + "i")
    return _text_test(call, TextTest("matches", pattern=pattern))


_TESTS: dict[str, Callable[[SymbolicCall], SymbolicCondition]] = {
    "==": lambda call: equality(call.arguments[0], call.arguments[1], call.ignoring_case),
    "<": partial(_order, lt),
    "<=": partial(_order, le),
    ">": partial(_order, lambda left, right: lt(right, left)),
    ">=": partial(_order, _at_least),
    "between": _between,
    "in": lambda call: _among(call, *call.arguments),
    "is null": lambda call: SymbolicCondition(call.arguments[0].null),
    "is empty": _is_empty,
    "is truthy": _is_truthy,
    "is number": partial(_reads_as, "number", "ok"),
    "is boolean": partial(_reads_as, "boolean", "ok"),
    "is date": partial(_reads_as, "date", "ok"),
    "is moment": partial(_reads_as, "time", "moment"),
    "starts with": partial(_affix, TextTest("starts")),
    "ends with": partial(_affix, TextTest("ends")),
    "contains": _contains,
    "like": _like,
    "matches": _matches,
}


def _model(test: Callable[[SymbolicCall], SymbolicCondition]) -> Model:
    return lambda call: call.test(test(call))


CONDITIONS = {name: _model(test) for name, test in _TESTS.items()}
