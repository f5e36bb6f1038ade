"""Symbolic evaluation of typed expressions.

The same operation on the same values gives the very same value, so what is not modelled is still one unknown.
"""

from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import partial
from typing import Any, assert_never

from rulelang.analysis.prove.deadline import Deadline
from rulelang.analysis.prove.model.arithmetic import ARITHMETIC
from rulelang.analysis.prove.model.built import Items, Truth, WithField
from rulelang.analysis.prove.model.calls import SymbolicCall, unmodelled
from rulelang.analysis.prove.model.comparing import SymbolicCondition, each_of, first_of, only_if, truth_of
from rulelang.analysis.prove.model.conditions import CONDITIONS
from rulelang.analysis.prove.model.conversions import converted, reader_of
from rulelang.analysis.prove.model.fields import Fields
from rulelang.analysis.prove.model.terms import Term, all_of, any_of, not_
from rulelang.analysis.prove.model.unknowns import FOLLOWED_ITEMS, Unknown
from rulelang.analysis.prove.model.values import Either, Known, Memo, SymbolicResult, Value, either
from rulelang.interpreter.expressions import ExprCompiler
from rulelang.interpreter.frame import EvalContext, Frame
from rulelang.ir import expressions as ex
from rulelang.library import OPERATORS, Function
from rulelang.values.errors import EvalError
from rulelang.values.moments import EPOCH
from rulelang.values.settings import Settings
from rulelang.values.types import ANY, BOOLEAN, LIST, Type

# The nodes that evaluate all their children, and those that may not.
_Strict = ex.Call | ex.Convert | ex.Member | ex.Item | ex.MakeList | ex.MakeRecord
_Branching = ex.Not | ex.Logic | ex.OneOf | ex.If | ex.Coalesce | ex.Loop | ex.Try

_MODELS = CONDITIONS | ARITHMETIC
# A function that is not modelled is worked out for each of this many values that an argument may have.
_MOST_OPTIONS = 256


class SymbolicEvaluator(Memo):
    """Evaluates expressions to symbolic values and conditions, with memoization."""

    def __init__(
        self, settings: Settings, params: Mapping[str, Value], now: Value, deadline: Deadline
    ) -> None:
        super().__init__()
        self.settings = settings
        self.locals: dict[int, Value] = {}
        self.reads_now = False
        self._params = params
        self._now = now
        self._deadline = deadline
        self.null = self.known(None)

    def known(self, value: Any) -> Value:
        return self.once(_identity(value), lambda: Known(value, self.settings))

    def test(self, expr: ex.Expr, fields: Fields) -> SymbolicCondition:
        """The expression as a condition."""
        match expr:
            case ex.Not():
                holds, fails = self.test(expr.operand, fields)
                return SymbolicCondition(not_(holds), fails)
            case ex.Logic():
                return (each_of if expr.all else first_of)(
                    [self.test(each, fields) for each in expr.operands]
                )
            case ex.OneOf():
                subject, fails = self.value(expr.subject, fields)
                pairs = [(subject, self.known(constant.value)) for constant in expr.constants]
                found = first_of(_as_test(self._call(OPERATORS["=="], p, expr.ignoring_case)) for p in pairs)
                return SymbolicCondition(found.holds, any_of(fails, found.fails))
        return _as_test(self.value(expr, fields))

    def value(self, expr: ex.Expr, fields: Fields) -> SymbolicResult:
        match expr:
            case ex.Const():
                return SymbolicResult(self.known(expr.value))
            case ex.Field():
                return SymbolicResult(fields.read((expr.name,)))
            case ex.Local():
                return SymbolicResult(self.locals[expr.slot])
            case ex.Param():
                return SymbolicResult(self._params[expr.name])
            case ex.Now():
                self.reads_now = True
                return SymbolicResult(self._now)
            case ex.Position():
                return SymbolicResult(self.once(expr.part, lambda: Unknown(expr.type, self.settings)))
            case ex.Let():
                return self._let(expr, fields)
            case ex.Not() | ex.Logic() | ex.OneOf() | ex.If() | ex.Coalesce() | ex.Loop() | ex.Try():
                self._deadline.remaining()
                # These are remembered by their shape, as the terms inside them are made afresh each time.
                return self.once(self._shape(expr, fields), partial(self._branching, expr, fields))
            case ex.Call() | ex.Convert() | ex.Member() | ex.Item() | ex.MakeList() | ex.MakeRecord():
                self._deadline.remaining()
                results = [self.value(operand, fields) for operand in ex.children(expr)]
                value, fails = self._applied(expr, tuple([result.value for result in results]), fields)
                return SymbolicResult(value, any_of(*[result.fails for result in results], fails))
            case _:
                assert_never(expr)

    def _applied(self, expr: _Strict, operands: tuple[Value, ...], fields: Fields) -> SymbolicResult:
        match expr:
            case ex.Call():
                return self._call(expr.function, operands, expr.ignoring_case)
            case ex.Convert():
                return self._convert(operands[0], expr.type)
            case ex.Member():
                return SymbolicResult(operands[0].member(expr.name))
            case ex.MakeList():
                items = [(True, item) for item in operands]
                return SymbolicResult(self.once((Items, operands), lambda: Items(items, self.settings)))
            case ex.MakeRecord():
                record = self.known({})
                for name, value in zip(expr.names, operands, strict=True):
                    record = self.once(
                        (WithField, record, name, value), partial(WithField, record, name, value)
                    )
                return SymbolicResult(record)
            case ex.Item():
                return self.once(
                    (ex.Item, operands), partial(self._item, expr, operands[0], operands[1], fields)
                )
            case _:
                assert_never(expr)

    def _item(self, expr: ex.Expr, base: Value, index: Value, fields: Fields) -> SymbolicResult:
        whole = self._unmodelled(expr, ANY, fields)
        position = index.value if isinstance(index, Known) and index.kinds["number"] else None
        if position not in range(FOLLOWED_ITEMS) or not isinstance(base, Unknown):
            return whole
        return SymbolicResult(
            either([(base.is_a("record", "text"), whole.value)], base.item(int(position or 0)))
        )

    def _call(self, function: Function, arguments: tuple[Value, ...], ignoring_case: bool) -> SymbolicResult:
        def make() -> SymbolicResult:
            call = SymbolicCall(function, arguments, ignoring_case, self.settings)
            if all(isinstance(argument, Known) for argument in arguments):
                return self._computed(call.compute, arguments)
            if call.absent is True:
                return SymbolicResult(self.known(function.on_null))
            if model := _MODELS.get(function.name):
                return model(call)
            by_option = self._by_option(arguments, lambda given: self._call(function, given, ignoring_case))
            return by_option or call.unknown()

        return self.once((function, arguments, ignoring_case), make)

    def _convert(self, value: Value, wanted: Type) -> SymbolicResult:
        def make() -> SymbolicResult:
            if isinstance(value, Known):
                return self._computed(reader_of(wanted, self.settings), [value])
            by_option = self._by_option((value,), lambda given: self._convert(given[0], wanted))
            return by_option or converted(value, wanted, self._convert)

        return self.once((wanted, value), make)

    def _computed(self, compute: Callable[..., Any], arguments: Sequence[Value]) -> SymbolicResult:
        try:
            return SymbolicResult(
                self.known(compute(*[each.value for each in arguments if isinstance(each, Known)]))
            )
        except EvalError:
            return SymbolicResult(self.null, True)

    def _by_option(
        self, arguments: tuple[Value, ...], apply: Callable[[tuple[Value, ...]], SymbolicResult]
    ) -> SymbolicResult | None:
        """The result for each value that the one varying argument may have, if it has few."""
        varying, *others = {argument for argument in arguments if not isinstance(argument, Known)}
        if others or not isinstance(varying, Either) or varying.count > _MOST_OPTIONS:
            return None
        results = [
            apply(tuple([option if argument is varying else argument for argument in arguments]))
            for _, option in varying.options
        ]
        options = [(when, result.value) for (when, _), result in zip(varying.options, results, strict=True)]
        return SymbolicResult(
            either(options[:-1], options[-1][1]), varying.where([each.fails for each in results])
        )

    def _let(self, expr: ex.Let, fields: Fields) -> SymbolicResult:
        failures = []
        for slot, value in zip(expr.slots, expr.values, strict=True):
            self.locals[slot], fails = self.value(value, fields)
            failures.append(fails)
        result = self.value(expr.body, fields)
        return SymbolicResult(result.value, any_of(*failures, result.fails))

    def _branching(self, expr: _Branching, fields: Fields) -> SymbolicResult:
        match expr:
            case ex.If():
                holds, fails = self.test(expr.condition, fields)
                then, otherwise = self.value(expr.then, fields), self.value(expr.otherwise, fields)
                fails = any_of(fails, all_of(holds, then.fails), all_of(not_(holds), otherwise.fails))
                return SymbolicResult(either([(holds, then.value)], otherwise.value), fails)
            case ex.Try():  # the model may leave a failure out, so it cannot tell where this is null
                return SymbolicResult(self._unmodelled(expr, expr.type, fields).value)
            case ex.Coalesce():
                return _first_present([self.value(operand, fields) for operand in expr.operands])
            case ex.Loop():
                if expr.result:
                    return self._each(expr, expr.result, fields)
                holds, fails = self._quantified(expr, fields)
            case ex.Not() | ex.Logic() | ex.OneOf():
                holds, fails = self.test(expr, fields)
            case _:
                assert_never(expr)
        return SymbolicResult(Truth(holds, self.settings), fails)

    def _quantified(self, loop: ex.Loop, fields: Fields) -> SymbolicCondition:
        def decides(test: SymbolicCondition) -> SymbolicCondition:
            """`any` looks for an item that holds, and `every` for one that does not."""
            return test if loop.keyword == "any" else SymbolicCondition(not_(test.holds), test.fails)

        items, fails = self.value(loop.items, fields)
        first, more = items.entries()
        tests = []
        for there, self.locals[loop.slot] in first:
            tests.append(only_if(there, lambda: decides(self.test(loop.where, fields))))
        tests.append(only_if(more, lambda: decides(_as_test(self._unmodelled(loop, BOOLEAN, fields)))))
        found = decides(first_of(tests))
        return SymbolicCondition(found.holds, any_of(fails, found.fails))

    def _each(self, loop: ex.Loop, result: ex.Expr, fields: Fields) -> SymbolicResult:
        items, fails = self.value(loop.items, fields)
        first, more = items.entries()
        kept, failures = [], [fails]
        for there, self.locals[loop.slot] in first:
            wanted, item = self.test(loop.where, fields), self.value(result, fields)
            kept.append((all_of(there, wanted.holds), item.value))
            failures.append(all_of(there, any_of(wanted.fails, all_of(wanted.holds, item.fails))))
        whole = self._unmodelled(loop, LIST, fields).value
        return SymbolicResult(either([(more, whole)], Items(kept, self.settings)), any_of(*failures))

    def _shape(self, expr: ex.Expr, fields: Fields) -> Hashable:
        """What two expressions share if they are alike but for their places and their loops' variables."""
        shape: list[Hashable] = []
        slots: dict[int, int] = {}
        for part in ex.walk(expr):
            if isinstance(part, ex.Local) and part.slot in slots:
                shape.append(slots[part.slot])
            elif isinstance(part, ex.Const | ex.Field | ex.Local | ex.Param | ex.Now | ex.Position):
                shape.append(self.value(part, fields).value)
            else:
                bound = [slots.setdefault(slot, len(slots)) for slot in ex.bound_slots(part)]
                shape.append((type(part), part.type, len(ex.children(part)), ex.attributes(part), *bound))
        return tuple(shape)

    def _unmodelled(self, expr: ex.Expr, type: Type, fields: Fields) -> SymbolicResult:
        """An unknown whose real value is whatever the interpreter makes of the expression."""
        free = [(name, self.value(name, fields).value) for name in ex.free_names(expr)]
        evaluate = ExprCompiler(self.settings).compile(expr)

        def compute(*values: Any) -> Any:
            params: dict[str, Any] = {}
            frame = Frame({}, {}, EvalContext(EPOCH, params), {}, [])
            place: dict[str, Any] = {}
            frame.context.places = lambda _: (place.get("file"), place.get("row") or 1)
            for (name, _), value in zip(free, values, strict=True):
                if isinstance(name, ex.Field | ex.Param):
                    (frame.seen if isinstance(name, ex.Field) else params)[name.name] = value
                elif isinstance(name, ex.Local):
                    frame.locals[name.slot] = value
                elif isinstance(name, ex.Position):
                    place[name.part] = value
                else:
                    frame.context.now = value
            return evaluate(frame)

        operands = [value for _, value in free]
        if all(isinstance(operand, Known) for operand in operands):
            return self._computed(compute, operands)
        return SymbolicResult(*unmodelled(type, self.settings, operands, compute))


def _as_test(result: SymbolicResult) -> SymbolicCondition:
    return SymbolicCondition(truth_of(result.value), result.fails)


def _first_present(results: Sequence[SymbolicResult]) -> SymbolicResult:
    options, failures = [], []
    tried: Term = True
    for value, fails in results:
        options.append((all_of(tried, not_(value.null)), value))
        failures.append(all_of(tried, fails))
        tried = all_of(tried, value.null)
    return SymbolicResult(either(options[:-1], results[-1].value), any_of(*failures))


def _identity(value: Any) -> tuple[Any, ...]:
    """What two constants share if nothing can tell them apart. `1.50` and `1.5` differ as text."""
    if isinstance(value, list | dict):
        return type(value), id(value) if value else None
    spelling = getattr(value, "settings", None) or getattr(value, "spelling", None)
    return type(value), repr(value), spelling
