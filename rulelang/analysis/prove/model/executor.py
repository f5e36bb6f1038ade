"""Symbolic execution of statements: for each choice, its path constraints and each arm's test.

The invariant: every real record that comes to a choice satisfies all of its constraints. Others may too.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal, NamedTuple, assert_never

from msgspec.structs import replace

from rulelang.analysis.prove.deadline import Deadline
from rulelang.analysis.prove.model.built import Items
from rulelang.analysis.prove.model.comparing import SymbolicCondition
from rulelang.analysis.prove.model.expressions import SymbolicEvaluator
from rulelang.analysis.prove.model.fields import Fields
from rulelang.analysis.prove.model.splitting import split_pieces
from rulelang.analysis.prove.model.terms import Term, Variable, all_of, any_of, eq, implies, not_
from rulelang.analysis.prove.model.text_tests import TextTest
from rulelang.analysis.prove.model.unknowns import NOW, Place, SymbolicInput, Unknown
from rulelang.analysis.prove.model.values import Known, Value, either
from rulelang.ir import statements as st
from rulelang.ir.expressions import Const
from rulelang.source import Span
from rulelang.values.paths import Path
from rulelang.values.types import ANY, BOOLEAN, MOMENT, NUMBER, RECORD, TEXT, Type

ChoiceStatement = st.Route | st.Case | st.Spawn
FieldStatement = st.Assign | st.Bind | st.Drop | st.Keep | st.Rename | st.Split
# What stops a record: an arm that takes it, a record error, a `require`, the arm around, or a spawn.
Role = Literal["takes", "fails", "requires", "encloses", "spawns"]

_SMALL_TABLE = 200  # rows


class PathConstraint(NamedTuple):
    """A term that every record on a path satisfies, and the place that imposes it."""

    passed: Term
    role: Role
    span: Span


class Visit(NamedTuple):
    """A choice as symbolic execution reaches it."""

    statement: ChoiceStatement
    constraints: Sequence[PathConstraint]
    tests: Sequence[SymbolicCondition]  # for each arm but `else`
    within: tuple[st.Arm, ...]  # the arms of routes that it stands in
    source: Value | None  # a spawn's `value`
    reads_now: bool  # here or before
    has_keys: Term  # for a small table: whether the record has the keys of a row that names some


@dataclass
class PathState:
    """The symbolic fields of the records on a path, and the constraints that they satisfy."""

    fields: Fields
    constraints: list[PathConstraint]
    passed: Term
    within: tuple[st.Arm, ...]


class SymbolicExecutor:
    """Runs a program on symbolic inputs. `params` and `now` are fixed; the others may be anything."""

    def __init__(
        self, program: st.Program, params: Mapping[str, Any], now: datetime | None, deadline: Deadline
    ) -> None:
        self._settings = settings = program.settings
        self._deadline = deadline
        types: dict[Place, Type] = {}
        for field in program.declared or ():  # outer fields come first
            types = {("record", *field.path[:n]): RECORD for n in range(1, len(field.path))} | types
            types["record", *field.path] = field.type
        given = {
            name: Known(params[name], settings)
            if name in params
            else self._input(("params", name), param.type)
            for name, param in program.params.items()
        }
        clock = Known(now, settings) if now else self._input(NOW, MOMENT)
        self._evaluator = SymbolicEvaluator(settings, given, clock, deadline)
        fields: dict[str, Value] = {
            name: SymbolicInput(("record", name), ANY, types, settings) for name in program.visible_fields
        }
        self.visits: list[Visit] = []
        # A record that satisfies these, whatever its path, is no record error.
        self.errors: list[PathConstraint] = []
        self._block(program.body, PathState(Fields(fields, self._evaluator.null), [], True, ()))
        self.reads_now = self._evaluator.reads_now

    def _input(self, place: Place, type: Type) -> SymbolicInput:
        return SymbolicInput(place, type, {}, self._settings)

    def _constrain(self, state: PathState, *constraints: PathConstraint) -> None:
        for constraint in constraints:
            if constraint.passed is not True:
                if constraint.role in ("fails", "requires"):
                    self.errors.append(constraint._replace(passed=implies(state.passed, constraint.passed)))
                state.constraints.append(constraint)
                state.passed = all_of(state.passed, constraint.passed)

    def _block(self, block: st.Block, state: PathState) -> bool:
        """Whether a record may go on after the block."""
        for statement in block:
            self._deadline.remaining()
            span = statement.site.span
            match statement:
                case st.Deliver() | st.Discard() | st.Reject():
                    return False
                case st.Route():
                    self._route(statement, state)
                case st.Case():
                    self._case(statement, state)
                case st.Spawn():
                    self._spawn(statement, state)
                case st.Update():
                    for name in state.fields.by_name:
                        if any(
                            each.pattern or each.names(name) or each.enters(name)
                            for each in statement.selectors
                        ):
                            state.fields.write((name,), Unknown(ANY, self._settings))
                case st.Require():
                    holds, fails = self._evaluator.test(statement.condition, state.fields)
                    self._constrain(state, PathConstraint(all_of(not_(fails), holds), "requires", span))
                case st.Assign() | st.Bind() | st.Drop() | st.Keep() | st.Rename() | st.Split():
                    fails = self._apply(statement, state.fields)
                    self._constrain(state, PathConstraint(not_(fails), "fails", span))
                case _:
                    assert_never(statement)
        return True

    def _apply(self, statement: FieldStatement, fields: Fields) -> Term:
        """Do what the statement does to the fields, and say when it fails."""
        fails: Term = False
        match statement:
            case st.Assign(write=write):
                value, fails = self._evaluator.value(write.value, fields)
                fields.write(write.path, value)
            case st.Bind():
                self._evaluator.locals[statement.slot], fails = self._evaluator.value(statement.value, fields)
            case st.Drop():
                for path in statement.paths:
                    fields.remove(path)
            case st.Keep():
                kept = [(new, fields.read(old)) for old, new in statement.moves]
                fields.by_name.clear()
                for path, value in kept:
                    fields.write(path, value)
            case st.Rename():
                value = fields.read(statement.old)
                fields.remove(statement.old)
                fields.write(statement.new, value)
            case st.Split():
                source, fails = self._evaluator.value(statement.source, fields)
                pieces, falls_short = split_pieces(statement, source)
                if statement.removed and statement.removed not in statement.targets:
                    fields.remove(statement.removed)
                for path, piece in pieces:
                    fields.write(path, piece)
                fails = any_of(fails, falls_short)
            case _:
                assert_never(statement)
        return fails

    def _arms(
        self, statement: ChoiceStatement, state: PathState, *constraints: PathConstraint
    ) -> list[tuple[st.Arm, SymbolicCondition, Term]]:
        """Each arm with its test, and whether it is tried, if no test before it has failed."""
        choice = statement.choice
        tests = [self._evaluator.test(choice.whole_condition(arm), state.fields) for arm in choice.arms]
        evaluator = self._evaluator
        source = evaluator.locals[statement.value_slot] if isinstance(statement, st.Spawn) else None
        has_keys = self._has_keys(choice, state.fields)
        path = [*state.constraints, *constraints]
        self.visits.append(Visit(statement, path, tests, state.within, source, evaluator.reads_now, has_keys))
        arms: list[tuple[st.Arm, SymbolicCondition, Term]] = []
        none_held: Term = True
        tried: Term = True
        # Where the order of a list ranks the rows, any that holds may be the one that is taken.
        free = _choices(len(tests)) if choice.table and choice.table.ranks_by_items else None
        for position, (arm, test) in enumerate(zip(choice.arms, tests, strict=True)):
            if free:
                tried = Variable("truth", None) if choice.every else free[position]
            elif not choice.every or (arms and arm.rank > arms[-1][0].rank):
                tried = none_held
            arms.append((arm, test, tried))
            none_held = all_of(none_held, not_(test.holds))
        return [*arms, (choice.otherwise, SymbolicCondition(True), none_held)] if choice.otherwise else arms

    def _has_keys(self, choice: st.Choice, fields: Fields) -> Term:
        rows = choice.arms if choice.table and len(choice.arms) <= _SMALL_TABLE else ()
        keys = [replace(row, condition=Const(BOOLEAN, row.site.span, True)) for row in rows if any(row.keys)]
        return any_of(*[self._evaluator.test(choice.whole_condition(row), fields).holds for row in keys])

    def _route(self, route: st.Route, state: PathState) -> None:
        constraints, options = [], []
        gone_on: Term = False  # an earlier arm, which does not end the path, took the record
        for arm, (holds, fails), tried in self._arms(route, state):
            span, taken = arm.site.span, all_of(tried, holds)
            inner = PathState(state.fields.copy(), [], all_of(state.passed, taken), (*state.within, arm))
            if any(isinstance(each, ChoiceStatement) for each in arm.body):
                inner.constraints += [
                    *state.constraints,
                    PathConstraint(all_of(taken, not_(fails)), "encloses", span),
                ]
            before = len(inner.constraints)
            goes_on = self._block(arm.body, inner) and all_of(*[h.passed for h in inner.constraints[before:]])
            constraints.append(PathConstraint(any_of(gone_on, not_(fails)), "fails", span))
            constraints.append(PathConstraint(any_of(gone_on, not_(holds), goes_on), "takes", span))
            if goes_on is not False:
                gone_on = any_of(gone_on, taken)
                options.append((taken, inner.fields))
        self._constrain(state, *constraints)
        state.fields = state.fields.merged(options, may_stay=not route.choice.otherwise)

    def _values(self, arm: st.Arm, fields: Fields) -> tuple[list[tuple[Path, Value]], Term]:
        results = [(write.path, self._evaluator.value(write.value, fields)) for write in arm.writes]
        return [(path, each.value) for path, each in results], any_of(*[each.fails for _, each in results])

    def _case(self, case: st.Case, state: PathState) -> None:
        constraints, options = [], []
        for arm, (holds, fails), tried in self._arms(case, state):
            values, value_fails = self._values(arm, state.fields)
            errs = all_of(tried, any_of(fails, all_of(holds, value_fails)))
            constraints.append(PathConstraint(not_(errs), "fails", arm.site.span))
            options.append((all_of(tried, holds), values))
        self._constrain(state, *constraints)
        if not case.choice.every:
            unmatched = state.fields.copy([(case.target, self._evaluator.null)])
            state.fields = unmatched.merged([(when, state.fields.copy(v)) for when, v in options])
            return
        items = Items([(when, values[0][1]) for when, values in options], self._settings)
        state.fields.write(case.target, items)
        for when, values in options:
            if values[1:]:
                state.fields = state.fields.merged([(when, state.fields.copy(values[1:]))])

    def _spawn(self, spawn: st.Spawn, state: PathState) -> None:
        """Follow one of the records that go on: which source and which arm made it is the solver's choice."""
        has_source = self._bind_source(spawn, state.fields)
        arms = self._arms(spawn, state, PathConstraint(has_source, "spawns", spawn.site.span))
        template = state.fields.copy()
        if spawn.remove_sources:
            matching = [(name,) for name in template.by_name if spawn.pattern and spawn.pattern.search(name)]
            for path in [source.path for source in spawn.sources if source.path] + matching:
                template.remove(path)
        *chosen, is_parent = _choices(len(arms) + 1)
        options, made, held = [], [], []
        for is_chosen, (arm, (holds, fails), tried) in zip(chosen, arms, strict=True):
            values, value_fails = self._values(arm, state.fields)
            if spawn.weighted:
                values[0] = values[0][0], Unknown(NUMBER, self._settings)
            elif spawn.balance is not None:
                values[0] = values[0][0], self._share(values[0][1])
            options.append((is_chosen, template.copy(values)))
            made.append(all_of(is_chosen, has_source, tried, holds, not_(fails), not_(value_fails)))
            held.append(holds)
        stays = spawn.keep_parent or (spawn.unmatched == "keep" and not_(all_of(has_source, any_of(*held))))
        goes_on = any_of(*made, all_of(is_parent, stays))
        self._constrain(state, PathConstraint(goes_on, "spawns", spawn.site.span))
        state.fields = state.fields.merged(options, may_stay=stays is not False)

    def _share(self, unrounded: Value) -> Value:
        share = Unknown(NUMBER, self._settings, [unrounded])
        share.soft_constraints.append(eq(share.null, unrounded.null))
        share.soft_constraints.append(eq(share.reading("number").value, unrounded.reading("number").value))
        return share

    def _bind_source(self, spawn: st.Spawn, fields: Fields) -> Term:
        """Bind a spawn's names to one of its sources, and say whether there is such a one."""
        known, slots = self._evaluator.known, self._evaluator.locals
        if spawn.pattern:
            name = self._input(("matched", spawn.value_slot, "name"), TEXT)
            name.soft_constraints.append(
                all_of(not_(name.null), name.text(TextTest("matches", pattern=spawn.pattern)))
            )
            slots[spawn.source_slot] = slots[spawn.type_slot] = name
            slots[spawn.value_slot] = self._input(("matched", spawn.value_slot, "value"), ANY)
            return not_(name.null)
        candidates: list[tuple[Term, Value, Value, Value]] = []
        for source in spawn.sources:
            value, fails = self._evaluator.value(source.value, fields)
            items: list[tuple[Term, Value]] = [(True, value)]
            if spawn.each:
                first, more = value.entries()
                items = [*first, (more, Unknown(source.value.type.item or ANY, self._settings))]
            candidates += [
                (all_of(not_(fails), t), item, known(source.name), known(source.type_id)) for t, item in items
            ]
        chosen = _choices(len(candidates))
        there, *columns = zip(*candidates, strict=True)
        for slot, values in zip((spawn.value_slot, spawn.source_slot, spawn.type_slot), columns, strict=True):
            slots[slot] = either(zip(chosen[:-1], values, strict=False), values[-1])
        return any_of(*map(all_of, chosen, there))


def _choices(count: int) -> list[Term]:
    """Terms of which exactly one holds, whichever the solver likes."""
    choice = Variable("label", None)
    terms = [eq(choice, f"option {number}") for number in range(count - 1)]
    return [*terms, not_(any_of(*terms))]
