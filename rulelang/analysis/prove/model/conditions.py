"""The operators that give true or false."""

from collections.abc import Callable
from functools import partial

from rulelang.analysis.prove.model.calls import Call, Model
from rulelang.analysis.prove.model.comparing import (
    Relation,
    Test,
    each_of,
    equal,
    first_of,
    hope_like,
    one_case,
    only_if,
    ordered,
)
from rulelang.analysis.prove.model.readings import Scale
from rulelang.analysis.prove.model.terms import Term, all_of, any_of, at_most, less, no, same
from rulelang.analysis.prove.model.text_tests import WHOLE, TextTest
from rulelang.analysis.prove.model.values import Value, text_of
from rulelang.library import OPERATORS
from rulelang.values.patterns import pattern_of


def equality(left: Value, right: Value, ignoring_case: bool) -> Test:
    def containers() -> Test:
        return Call(OPERATORS["=="], (left, right), ignoring_case, left.settings).unknown_test()

    return equal(left, right, ignoring_case, containers)


def _order(relation: Relation, call: Call) -> Test:
    return ordered(call.arguments[0], call.arguments[1], relation)


def _at_least(left: Term, right: Term) -> Term:
    return at_most(right, left)


def _between(call: Call) -> Test:
    value, low, high = call.arguments
    return only_if(
        no(call.absent), lambda: each_of([ordered(value, low, _at_least), ordered(value, high, at_most)])
    )


def _among(call: Call, value: Value, items: Value) -> Test:
    first, more = items.entries()
    tests = [only_if(there, partial(equality, value, item, call.ignoring_case)) for there, item in first]
    return first_of([*tests, only_if(more, call.unknown_test)])


def _is_empty(call: Call) -> Test:
    (value,) = call.arguments
    no_text = only_if(value.kinds["text"], lambda: Test(same(value.text(WHOLE[False]), "")))
    no_items = only_if(value.is_a("list", "record"), lambda: Test(same(value.size(), 0)))
    return one_case(Test(value.null), no_text, no_items)


def _is_truthy(call: Call) -> Test:
    (value,) = call.arguments
    outcome, number, _ = value.reading("number")
    is_word = all_of(value.kinds["text"], any_of(outcome["unreadable"], outcome["misspelled"]))
    return one_case(
        Test(all_of(outcome["ok"], no(same(number, 0))), outcome["faulty"]),
        Test(value.is_a("moment", "date")),
        only_if(value.kinds["boolean"], lambda: Test(value.reading("boolean").value)),
        only_if(value.is_a("list", "record"), lambda: Test(less(0, value.size()))),
        only_if(is_word, call.unknown_test),
    )


def _reads_as(scale: Scale, success: str, call: Call) -> Test:
    outcome = call.arguments[0].reading(scale).outcome
    # A timestamp with no zone is also faulty as a time, yet for `is moment` that is no error.
    return Test(outcome[success], scale != "time" and outcome["faulty"])


def _text_test(call: Call, test: TextTest) -> Test:
    text = call.arguments[0]
    hope_like(text, "text")
    is_always = test.name in ("starts", "ends", "contains") and not test.part
    return Test(all_of(no(text.is_a("null", "list", "record")), is_always or text.text(test)))


def _part(call: Call) -> str | None:
    """The right side as the comparison sees it, if it is a constant."""
    text = text_of(call.constant(1), call.settings)
    return None if text is None else str(WHOLE[call.ignoring_case].on(text))


def _affix(test: TextTest, call: Call) -> Test:
    if (part := _part(call)) is None:
        return call.unknown_test()
    return _text_test(call, test._replace(ignoring_case=call.ignoring_case, part=part))


def _contains(call: Call) -> Test:
    whole, part = call.arguments
    in_text = only_if(no(whole.is_a("null", "list", "record")), partial(_affix, TextTest("contains"), call))
    in_list = only_if(whole.kinds["list"], partial(_among, call, part, whole))
    return one_case(in_text, in_list, Test(False, whole.kinds["record"]))


def _like(call: Call) -> Test:
    if (pattern := _part(call)) is None:
        return call.unknown_test()
    text, test = call.arguments[0], TextTest("like", call.ignoring_case, pattern)
    part = pattern.strip("%")
    if "%" in part or "_" in part:
        return _text_test(call, test)
    if part == pattern:
        return Test(all_of(no(text.null), same(text.text(WHOLE[call.ignoring_case]), part)))
    if pattern.startswith("%") and pattern.endswith("%"):
        return _text_test(call, test._replace(name="contains", part=part))
    return _text_test(call, test._replace(name="ends" if pattern.startswith("%") else "starts", part=part))


def _matches(call: Call) -> Test:
    if (pattern := call.constant(1)) is None:
        return call.unknown_test()
    if call.ignoring_case:
        pattern = pattern_of(pattern.source, pattern.flags + "if")
    return _text_test(call, TextTest("matches", pattern=pattern))


_TESTS: dict[str, Callable[[Call], Test]] = {
    "==": lambda call: equality(call.arguments[0], call.arguments[1], call.ignoring_case),
    "<": partial(_order, less),
    "<=": partial(_order, at_most),
    ">": partial(_order, lambda left, right: less(right, left)),
    ">=": partial(_order, _at_least),
    "between": _between,
    "in": lambda call: _among(call, *call.arguments),
    "is null": lambda call: Test(call.arguments[0].null),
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


def _model(test: Callable[[Call], Test]) -> Model:
    return lambda call: call.test(test(call))


CONDITIONS = {name: _model(test) for name, test in _TESTS.items()}
