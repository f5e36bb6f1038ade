"""Typed expressions as closures over a frame."""

import re
from copy import deepcopy
from datetime import date
from decimal import Decimal
from typing import Any, assert_never

from rulelang.interpreter.frame import EvalContext, Evaluate, Frame, blame
from rulelang.ir import expressions as ex
from rulelang.values.compare import equal
from rulelang.values.convert import as_number, as_text, from_python, reader
from rulelang.values.errors import EvalError, RegexTimeout
from rulelang.values.json_text import unpacked
from rulelang.values.lookup import ConstantIndex, LookupUndecided
from rulelang.values.moments import TIME_ARITHMETIC_HINT
from rulelang.values.numbers import whole
from rulelang.values.paths import Record, own_key
from rulelang.values.patterns import pattern_of
from rulelang.values.settings import Settings
from rulelang.values.text import casefold, nfc
from rulelang.values.types import NUMBER, REGEX

_FARTHEST_ITEM = 10**18
_NO_TOTALS_HINT = (
    "here `sum`, `min` and `max` work within one record; across records, write "
    "`total NAME from PORT { spent = sum(amount) }`"
)
_looks_like_time = re.compile(r"\d{4}-\d\d-\d\d").match


class ExprCompiler:
    """Compiles expressions. `compile` is the one way in, so that a subclass can watch every node."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings

    def compile(self, expr: ex.Expr) -> Evaluate:
        match expr:
            case ex.Const(value=value):
                return lambda frame: value
            case ex.Field():
                return self._field(expr)
            case ex.Local(slot=slot):
                return lambda frame: frame.locals[slot]
            case ex.Param():
                return self._param(expr)
            case ex.Now():
                return lambda frame: frame.context.now
            case ex.Member():
                return self._member(expr)
            case ex.Item():
                return self._item(expr)
            case ex.Convert():
                return self._convert(expr)
            case ex.Call():
                return self._call(expr)
            case ex.OneOf():
                return self._one_of(expr)
            case ex.Not():
                operand = self.compile(expr.operand)
                return lambda frame: not operand(frame)
            case ex.Logic():
                return self._logic(expr)
            case ex.If():
                return self._if(expr)
            case ex.Coalesce():
                return self._coalesce(expr)
            case ex.MakeList():
                items = [self.compile(item) for item in expr.items]
                return lambda frame: [item(frame) for item in items]
            case ex.MakeRecord():
                return self._make_record(expr)
            case ex.Loop():
                return self._loop(expr)
            case ex.Let():
                return self._let(expr)
            case ex.Try():
                return self._try(expr)
            case ex.Position():
                return self._position(expr)
            case _:
                assert_never(expr)

    def value(self, expr: ex.Expr, context: EvalContext, fields: Record | None = None) -> Any:
        """The value of an expression that is wanted only once. Raises EvalError."""
        return self.compile(expr)(Frame(fields or {}, {}, context, {}, []))

    def _field(self, expr: ex.Field) -> Evaluate:
        name, own = expr.name, Decimal if expr.type == NUMBER else str

        def field(frame: Frame) -> Any:
            value = frame.seen.get(name)
            try:
                return value if type(value) is own else from_python(value)
            except EvalError as fault:
                raise blame(fault, expr) from None

        return field

    def _param(self, expr: ex.Param) -> Evaluate:
        name = expr.name
        if expr.type.kind in ("list", "record", "any"):  # a caller may change an output that holds it
            return lambda frame: deepcopy(frame.context.params[name])
        return lambda frame: frame.context.params[name]

    def _position(self, expr: ex.Position) -> Evaluate:
        if expr.part == "file":
            return lambda frame: frame.context.places(frame.context.position)[0]
        return lambda frame: Decimal(frame.context.places(frame.context.position)[1])

    def _try(self, expr: ex.Try) -> Evaluate:
        operand = self.compile(expr.operand)

        def attempt(frame: Frame) -> Any:
            try:
                return operand(frame)
            except RegexTimeout:
                raise
            except EvalError:
                return None

        return attempt

    def _member(self, expr: ex.Member) -> Evaluate:
        base, name = self.compile(expr.base), expr.name

        def member(frame: Frame) -> Any:
            if type(holder := base(frame)) is str:
                holder = unpacked(holder)
            try:
                if type(holder) is not dict:
                    return None
                return from_python(holder[name] if name in holder else holder.get(own_key(holder, name)))
            except EvalError as fault:
                raise blame(fault, expr) from None

        return member

    def _item(self, expr: ex.Item) -> Evaluate:
        base, index, settings = self.compile(expr.base), self.compile(expr.index), self.settings

        def item(frame: Frame) -> Any:
            holder, key = unpacked(base(frame)), index(frame)
            try:
                if type(holder) is dict:
                    return from_python(holder.get(as_text(key, settings)))
                if type(holder) is not list or (number := as_number(key, settings)) is None:
                    return None
                position = whole(number, -_FARTHEST_ITEM, _FARTHEST_ITEM)
                return from_python(holder[position]) if -len(holder) <= position < len(holder) else None
            except EvalError as fault:
                raise blame(fault, expr) from None

        return item

    def _convert(self, expr: ex.Convert) -> Evaluate:
        operand, settings = self.compile(expr.operand), self.settings
        read = reader(expr.type, settings)
        if expr.type == REGEX:
            read = lambda value: None if value is None else pattern_of(as_text(value, settings))  # noqa: E731

        def convert(frame: Frame) -> Any:
            value = operand(frame)
            try:
                return read(value)
            except EvalError as fault:
                if (
                    expr.type.kind == "number"
                    and isinstance(value, str | date)
                    and _looks_like_time(str(value))
                ):
                    fault.hint = fault.hint or TIME_ARITHMETIC_HINT
                elif expr.type.item == NUMBER and fault.value is value:
                    fault.hint = _NO_TOTALS_HINT
                raise blame(fault, expr) from None

        return convert

    def _call(self, expr: ex.Call) -> Evaluate:
        function, operands = expr.function, expr.arguments
        body = function.bound(self.settings, expr.ignoring_case)
        on_null, takes_null = function.on_null, function.takes_null
        arguments = [self.compile(operand) for operand in operands]

        def call(frame: Frame) -> Any:
            values = [argument(frame) for argument in arguments]
            if not takes_null and any(value is None for value in values):
                return on_null
            try:
                return body(*values)
            except EvalError as fault:
                raise blame(fault, expr, operands, tuple(values)) from None

        if len(arguments) != 2:
            return call
        first, second = arguments

        # Nearly every operator has two sides, and this takes half the time.
        def call_with_two(frame: Frame) -> Any:
            left, right = first(frame), second(frame)
            if (left is None or right is None) and not takes_null:
                return on_null
            try:
                return body(left, right)
            except EvalError as fault:
                raise blame(fault, expr, operands, (left, right)) from None

        return call_with_two

    def _one_of(self, expr: ex.OneOf) -> Evaluate:
        subject, settings = self.compile(expr.subject), self.settings
        fold = casefold if expr.ignoring_case else nfc
        constants = [constant.value for constant in expr.constants]
        lookup = ConstantIndex(constants, settings, fold)

        def one_of(frame: Frame) -> bool:
            value = subject(frame)
            try:
                return bool(lookup.positions(value))
            except LookupUndecided:
                pass
            try:
                return any(equal(value, constant, settings, fold) for constant in constants)
            except EvalError as fault:
                raise blame(fault, expr.subject) from None

        return one_of

    def _logic(self, expr: ex.Logic) -> Evaluate:
        operands = [self.compile(operand) for operand in expr.operands]
        decides = not expr.all

        def logic(frame: Frame) -> bool:
            for operand in operands:
                if bool(operand(frame)) is decides:
                    return decides
            return not decides

        return logic

    def _if(self, expr: ex.If) -> Evaluate:
        condition, then, otherwise = map(self.compile, ex.children(expr))
        return lambda frame: then(frame) if condition(frame) else otherwise(frame)

    def _coalesce(self, expr: ex.Coalesce) -> Evaluate:
        operands = [self.compile(operand) for operand in expr.operands]

        def coalesce(frame: Frame) -> Any:
            for operand in operands:
                if (value := operand(frame)) is not None:
                    return value
            return None

        return coalesce

    def _make_record(self, expr: ex.MakeRecord) -> Evaluate:
        entries = [(name, self.compile(value)) for name, value in zip(expr.names, expr.values, strict=True)]
        return lambda frame: {name: value(frame) for name, value in entries}

    def _loop(self, expr: ex.Loop) -> Evaluate:
        items, where, slot = self.compile(expr.items), self.compile(expr.where), expr.slot
        result = self.compile(expr.result) if expr.result else None
        decides = expr.keyword == "any"

        def quantify(frame: Frame) -> bool:
            for frame.locals[slot] in items(frame) or ():  # noqa: B020
                if bool(where(frame)) is decides:
                    return decides
            return not decides

        def each(frame: Frame) -> list[Any]:
            assert result is not None
            return [result(frame) for frame.locals[slot] in items(frame) or () if where(frame)]

        return each if result else quantify

    def _let(self, expr: ex.Let) -> Evaluate:
        bindings = [(slot, self.compile(value)) for slot, value in zip(expr.slots, expr.values, strict=True)]
        body = self.compile(expr.body)

        def let(frame: Frame) -> Any:
            for slot, value in bindings:
                frame.locals[slot] = value(frame)
            try:
                return body(frame)
            except EvalError as fault:
                if expr.function:
                    fault.subject = f"{fault.subject} in {expr.span.quoted()}"
                raise

        return let
