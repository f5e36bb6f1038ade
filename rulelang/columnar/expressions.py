"""Typed expressions on columns.

Every operand is worked out for all records, with no step that can raise. `live` says for which
records the interpreter would have come this far, and only for those does a failure count.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import copy
from functools import partial
from typing import Any, assert_never

from polars import Series

from rulelang.columnar import calls, estimates, python_values
from rulelang.columnar.batch_state import BatchState, check_fan_out
from rulelang.columnar.hierarchies import Lineages
from rulelang.columnar.kernels import KERNELS, KernelCall
from rulelang.columnar.kernels.conversion import converted
from rulelang.columnar.kernels.number import LIST_KERNELS
from rulelang.columnar.lookups import ColumnLookup
from rulelang.columnar.map_distinct import PythonWork, map_distinct
from rulelang.columnar.rows import Rows
from rulelang.columnar.series import (
    FALSE,
    TRUE,
    arange,
    broadcast,
    concat,
    gathered,
    is_not_null,
    mask,
    mask_of,
    scatter,
    where,
)
from rulelang.columnar.vectors import NULL, Values, Vector, choose, concatenated, is_constant, not_null, take
from rulelang.interpreter.expressions import ExprCompiler
from rulelang.interpreter.frame import EvalContext, Frame
from rulelang.ir import expressions as ex
from rulelang.ir.hierarchies import Hierarchy
from rulelang.library import OPERATORS
from rulelang.values.types import ANY, BOOLEAN, NUMBER


class ColumnEvaluator:
    """Evaluates expressions over a set of rows.

    `cause` names the rule, for records that fall back. `parameters` gives some literals a value per record.
    """

    def __init__(
        self, state: BatchState, rows: Rows, cause: str, parameters: Mapping[int, Values] | None = None
    ) -> None:
        self.state = state
        self.rows = rows
        self.cause = cause
        self.live = broadcast(TRUE, len(rows))
        self.is_in_order = False  # it evaluates just what the interpreter would, so an error is the record's
        self.arms: Values = NULL  # of each record, where the expressions stand for those of several
        self._caught: Series | None = None  # inside `try`: where it has failed
        self._plans = state.plans
        self._parameters = parameters or {}

    def value(self, expr: ex.Expr) -> Values:
        match expr:
            case ex.Const():
                return self._parameters.get(id(expr)) or self._constant(expr, expr.value)
            case ex.Field():
                return self.rows["seen", expr.name]
            case ex.Local():
                return self.rows[expr.slot]
            case ex.Param():
                return self._constant(expr, self._plans.params[expr.name])
            case ex.Now():
                return self._constant(expr, self._plans.now)
            case ex.Member():
                return self._member(expr)
            case ex.Item() | ex.MakeList() | ex.MakeRecord():
                return self._per_value(expr)
            case ex.Convert():
                return self._convert(expr)
            case ex.Call():
                return self._call(expr)
            case ex.OneOf():
                return self._one_of(expr)
            case ex.Not():
                return self._boolean(~self.condition(expr.operand))
            case ex.Logic():
                return self._logic(expr)
            case ex.If():
                return self._if(expr)
            case ex.Coalesce():
                return self._coalesce(expr)
            case ex.Loop():
                return self._loop(expr)
            case ex.Let():
                return self._let(expr)
            case ex.Try():
                return self._try(expr)
            case ex.Position():
                return (self.state.files if expr.part == "file" else self.state.row_numbers)(
                    self.rows.origins
                )
            case _:
                assert_never(expr)

    def condition(self, expr: ex.Expr) -> Series:
        return broadcast(calls.mask(self.value(expr)), len(self.rows))

    def mark_fallback(self, mask: Series | None) -> None:
        if mask is not None and mask.any():
            self.state.mark_fallback(self.rows.origins.filter(mask & self.live), self.cause)

    def mark_failed(self, failed: Series, witnesses: Sequence[Values], shows_witness: bool = False) -> None:
        """Here these records have an error, which depends only on the witnesses."""
        if not (failed := failed & self.live).any():
            return
        if self._caught is not None:
            self._caught = self._caught | failed
        elif self.is_in_order:
            own = [take(each, where(failed)) for each in (*witnesses, self.arms)]
            self.state.mark_failed(self.rows.origins.filter(failed), own, self.cause, shows_witness)
        else:
            self.mark_fallback(failed)

    def by_python(
        self, function: Callable[..., Any], arguments: Sequence[Values], wanted: Series, what: str
    ) -> Values:
        """The function's result for each record. Its error is the record's."""
        work = PythonWork()
        return self._noted(map_distinct(function, arguments, wanted, work=work), work, arguments, what)

    def _noted(
        self, answer: tuple[Values, Series], work: PythonWork, operands: Sequence[Values], what: str
    ) -> Values:
        self.mark_failed(work.errors, operands)
        if work.count:
            self.state.by_python[what] += work.count
        return self.checked(answer)

    def _called(
        self,
        expr: ex.Expr,
        native: calls.Native | None,
        exact: Callable[..., Any],
        operands: Sequence[Values],
        **traits: bool,
    ) -> Values:
        answer = calls.call(native, exact, operands, self.live, work=(work := PythonWork()), **traits)
        return self._noted(
            answer, work, operands, f"{expr.span.quoted()} at {expr.span.place}" if work.count else ""
        )

    def checked(self, answer: tuple[Values, Series | None]) -> Values:
        self.mark_fallback(answer[1])
        return answer[0]

    @contextmanager
    def only_for(self, mask: Series) -> Iterator[None]:
        outer, self.live = self.live, self.live & mask
        try:
            yield
        finally:
            self.live = outer

    def _constant(self, expr: ex.Expr, value: Any) -> Values:
        values = self._plans.of(expr, "constant", lambda: python_values.constant(value))
        self.mark_fallback(None if values else TRUE)
        return values or NULL

    def _member(self, expr: ex.Member) -> Values:
        path = ex.field_path(expr)
        declared = self._plans.of(
            self._plans, "declared", lambda: {field.path for field in self._plans.program.declared or ()}
        )
        if path in declared and self.rows.is_untouched(path[0]) and expr.type.kind not in ("record", "any"):
            return self.rows["declared", path]
        base = self.value(expr.base)
        if is_constant(base) or any(part.kind == "text" for part in base):
            return self._interpreted(expr, None, [base], takes_null=True)
        return self.checked(python_values.member(base, expr.name))

    def _interpreted(
        self, expr: ex.Expr, native: calls.Native | None, operands: Sequence[Values], **traits: bool
    ) -> Values:
        exact = self._plans.of(
            expr,
            "exact",
            lambda: _exact(expr, ExprCompiler(self._plans.settings), EvalContext(self._plans.now, {})),
        )
        return self._called(expr, native, exact, operands, **traits)

    def _per_value(self, expr: ex.Expr) -> Values:
        return self._interpreted(
            expr, None, [self.value(each) for each in ex.children(expr)], takes_null=True
        )

    def _convert(self, expr: ex.Convert) -> Values:
        native = partial(converted, KernelCall(self._plans.settings), kind=expr.type.kind)
        return self._interpreted(expr, native, [self.value(expr.operand)])

    def _try(self, expr: ex.Try) -> Values:
        outer, self._caught = self._caught, FALSE
        values = self.value(expr.operand)
        caught, self._caught = self._caught, outer
        return choose(caught, NULL, values)

    def _call(self, expr: ex.Call) -> Values:
        leaves = self._plans.of(expr, "leaves", lambda: estimates.leaves_of(expr))
        if not (known := estimates.floats_of([self.value(leaf) for leaf in leaves], self._plans.settings)):
            return self._exact_call(expr)
        found = estimates.decided(expr, dict(zip(map(id, leaves), known, strict=True)))
        found = found.changed(lambda data: broadcast(data, len(self.rows)))
        if not (unsure := ~is_not_null(found.data) & self.live).any():
            return (found,)
        positions, inner = where(unsure), copy(self)
        inner.rows, inner.live, inner.arms = (
            self.rows.taken(positions),
            unsure.filter(unsure),
            take(self.arms, positions),
        )
        inner._parameters = {key: take(each, positions) for key, each in self._parameters.items()}
        inner._caught = None if self._caught is None else FALSE
        back, rest = scatter(positions, arange(0, len(positions)), len(unsure)), inner._exact_call(expr)
        if self._caught is not None and inner._caught is not None:
            self._caught = self._caught | mask_of(
                positions.filter(broadcast(inner._caught, len(positions))), len(unsure)
            )
        return choose(unsure, take(rest, back), (found,))

    def _exact_call(self, expr: ex.Call) -> Values:
        function, last = expr.function, expr.arguments[-1] if expr.arguments else None
        if function.name == "in" and isinstance(last, ex.MakeList):
            return self._equals_any(expr, expr.arguments[0], last.items, expr.ignoring_case)
        if isinstance(function, Hierarchy):
            lineages = self._plans.of(function, "lineages", partial(Lineages, function))
            return self._interpreted(expr, lineages.of, [self.value(expr.arguments[0])])
        kernel = KERNELS.get(function.name)

        def note(count: int) -> None:
            self.state.by_python[f"{expr.span.quoted()} at {expr.span.place}"] += count

        native = (
            partial(kernel, KernelCall(self._plans.settings, expr.ignoring_case, note)) if kernel else None
        )
        if (
            function.name in LIST_KERNELS
            and (each := _each_of(last))
            and (found := self._over_each(expr, each))
        ):
            return found
        if function.gathers and isinstance(last, ex.MakeList):
            body, items = function.bound(self._plans.settings), [self.value(item) for item in last.items]
            return self._called(expr, native, lambda *numbers: body(list(numbers)), items, takes_null=True)
        operands = [self.value(argument) for argument in expr.arguments]
        is_condition = function.on_null is not None
        return self._interpreted(
            expr, native, operands, takes_null=function.takes_null, is_condition=is_condition
        )

    def _equals_any(
        self, expr: ex.Expr, subject: ex.Expr, options: Sequence[ex.Expr], ignoring_case: bool
    ) -> Values:
        equals = self._plans.of(
            expr,
            "==",
            lambda: ex.Call(BOOLEAN, expr.span, OPERATORS["=="], (subject, subject), ignoring_case),
        )
        native = partial(KERNELS["=="], KernelCall(self._plans.settings, ignoring_case))
        value, others, found = self.value(subject), [self.value(option) for option in options], FALSE
        for other in others:
            with self.only_for(~found):
                found = found | calls.mask(
                    self._interpreted(equals, native, [value, other], takes_null=True, is_condition=True)
                )
        return self._boolean(found)

    def _one_of(self, expr: ex.OneOf) -> Values:
        if len(expr.constants) < 3 or (
            self._parameters and any(id(each) in self._parameters for each in expr.constants)
        ):
            return self._equals_any(expr, expr.subject, expr.constants, expr.ignoring_case)
        constants = (each.value for each in expr.constants)
        lookup = self._plans.of(
            expr, "lookup", lambda: ColumnLookup(list(constants), self._plans.settings, expr.ignoring_case)
        )
        subject = self.value(expr.subject)
        positions, undecided = lookup.positions(subject, self.live)
        if not undecided.any():
            return self._boolean(is_not_null(positions))
        with self.only_for(undecided):
            rest = calls.mask(self._interpreted(expr, None, [subject], takes_null=True))
        return self._boolean(is_not_null(positions) | (undecided & rest))

    def _boolean(self, mask: Series) -> Values:
        return (Vector("boolean", broadcast(mask, len(self.rows))),)

    def _logic(self, expr: ex.Logic) -> Values:
        undecided = broadcast(TRUE, len(self.rows))
        for operand in expr.operands:
            with self.only_for(undecided):
                if not self.live.any():
                    break
                is_true = self.condition(operand)
            undecided = undecided & (is_true if expr.all else ~is_true)
        return self._boolean(undecided if expr.all else ~undecided)

    def _if(self, expr: ex.If) -> Values:
        is_true = self.condition(expr.condition)
        with self.only_for(is_true):
            then = self.value(expr.then)
        with self.only_for(~is_true):
            return choose(is_true, then, self.value(expr.otherwise))

    def _coalesce(self, expr: ex.Coalesce) -> Values:
        found = NULL
        for operand in expr.operands:
            missing = ~not_null(found)
            if missing.any():
                with self.only_for(missing):
                    found = choose(missing, self.value(operand), found)
        return found

    def items(self, expr: ex.Expr) -> tuple[Series, Values]:
        """Every item of each live record's list, with that record's position. A record's stay in order."""
        # Items are converted from Python below, so a conversion that does only that is skipped for lists.
        if isinstance(expr, ex.Convert) and (expr.type.item or ANY) == ANY:
            lists = self.value(expr.operand)
            if any(part.kind not in ("list", "null") for part in lists):
                lists = self._interpreted(expr, None, [lists])
        else:
            lists = self.value(expr)
        owners, items = [self.rows.origins.clear()], [NULL]
        for part in lists:
            if part.kind == "list" and part.objects:
                live = part.changed(lambda data: mask(broadcast(data, len(self.rows)), self.live))
                check_fan_out(sum(map(len, owners)) + int(gathered(part.objects.lengths(), live.data).sum()))
                whose, values, unfit = python_values.items_of(live)
                self.mark_fallback(None if unfit is None else mask_of(whose.filter(unfit), len(self.rows)))
                owners.append(whose)
                items.append(values)
        return concat(owners), concatenated(items, [len(each) for each in owners])

    def _loop(self, expr: ex.Loop) -> Values:
        owners, inner, is_true = self._tested_items(expr)
        if expr.result is None:
            deciding = mask_of(owners.filter(is_true if expr.keyword == "any" else ~is_true), len(self.rows))
            return self._boolean(deciding if expr.keyword == "any" else ~deciding)
        return python_values.lists_of(
            owners.filter(is_true), inner._yielded(expr.result, is_true), len(self.rows)
        )

    def _tested_items(self, expr: ex.Loop) -> tuple[Series, "ColumnEvaluator", Series]:
        owners, items = self.items(expr.items)
        inner = ColumnEvaluator(self.state, self.rows.taken(owners), self.cause)
        inner.rows[expr.slot] = items
        return owners, inner, inner.condition(expr.where) if len(owners) else FALSE.clear()

    def _yielded(self, result: ex.Expr, is_true: Series) -> Values:
        with self.only_for(is_true):
            return take(self.value(result), where(is_true)) if is_true.any() else NULL

    def _over_each(self, call: ex.Call, each: ex.Loop) -> Values | None:
        """`sum`, `min` or `max` of an `each`, whose lists are never made."""
        assert each.result is not None
        result = self._plans.of(each, "number", lambda: ex.Convert(NUMBER, each.span, each.result or each))
        owners, inner, is_true = self._tested_items(each)
        numbers = inner._yielded(result, is_true)
        return LIST_KERNELS[call.function.name](owners.filter(is_true), numbers, len(self.rows))

    def _let(self, expr: ex.Let) -> Values:
        for slot, value in zip(expr.slots, expr.values, strict=True):
            self.rows[slot] = self.value(value)
        return self.value(expr.body)


def _each_of(expr: ex.Expr | None) -> ex.Loop | None:
    expr = expr.operand if isinstance(expr, ex.Convert) else expr
    return expr if isinstance(expr, ex.Loop) and expr.result else None


def _exact(expr: ex.Expr, expressions: ExprCompiler, run: EvalContext) -> Callable[..., Any]:
    """The interpreter's own closure for one node, as a function of the values of its operands."""
    operands: list[ex.Expr] = [
        ex.Local(child.type, child.span, slot) for slot, child in enumerate(ex.children(expr))
    ]
    if isinstance(expr, ex.OneOf):
        operands[1:] = expr.constants
    evaluate = expressions.compile(ex.with_children(expr, operands))
    return lambda *values: evaluate(Frame({}, {}, run, dict(enumerate(values)), []))
