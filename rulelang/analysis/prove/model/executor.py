"""A typed program in; for each of its choices, what a record must pass to get there and what each arm tests.

The invariant: every real record that comes to a choice meets all of that choice's hurdles. Others may too.
"""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any, Literal, NamedTuple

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

Chooses = st.Route | st.Case | st.Spawn
# What stops a record: an arm that takes it, a record error, a `require`, the arm around, or a spawn.
Role = Literal["takes", "fails", "requires", "encloses", "spawns"]

_SMALL_TABLE = 200  # rows


class PathConstraint(NamedTuple):
    passed: Term
    role: Role
    span: Span


class Visit(NamedTuple):
    statement: Chooses
    hurdles: Sequence[PathConstraint]
    tests: Sequence[SymbolicCondition]  # for each arm but `else`
    within: tuple[st.Arm, ...]  # the arms of routes that it stands in
    source: Value | None  # a spawn's `value`
    reads_now: bool  # here or before
    has_keys: Term  # for a small table: whether the record has the keys of a row that names some


class PathState:
    """Records on their way: their fields, and what they have passed."""

    def __init__(
        self, fields: Fields, hurdles: list[PathConstraint], passed: Term, within: tuple[st.Arm, ...]
    ) -> None:
        self.fields = fields
        self.hurdles = hurdles
        self.passed = passed
        self.within = within


class SymbolicExecutor:
    """`params` and `now` are what is fixed. The others may be anything."""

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
            path[0]: SymbolicInput(("record", path[0]), ANY, types, settings)
            for path in program.reads
            if len(path) == 1
        }
        self.visits: list[Visit] = []
        self.errors: list[
            PathConstraint
        ] = []  # a record that passes these, whatever its way, is no record error
        self._block(program.body, PathState(Fields(fields, self._evaluator.null), [], True, ()))
        self.reads_now = self._evaluator.reads_now

    def _input(self, place: Place, type: Type) -> SymbolicInput:
        return SymbolicInput(place, type, {}, self._settings)

    def _pass(self, way: PathState, *hurdles: PathConstraint) -> None:
        for hurdle in hurdles:
            if hurdle.passed is not True:
                if hurdle.role in ("fails", "requires"):
                    self.errors.append(hurdle._replace(passed=implies(way.passed, hurdle.passed)))
                way.hurdles.append(hurdle)
                way.passed = all_of(way.passed, hurdle.passed)

    def _block(self, block: st.Block, way: PathState) -> bool:
        """Whether a record may go on after the block."""
        for statement in block:
            self._deadline.remaining()
            match statement:
                case st.Deliver() | st.Discard() | st.Reject():
                    return False
                case st.Route():
                    self._route(statement, way)
                case st.Case():
                    self._case(statement, way)
                case st.Spawn():
                    self._spawn(statement, way)
                case st.Require():
                    holds, fails = self._evaluator.test(statement.condition, way.fields)
                    self._pass(
                        way, PathConstraint(all_of(not_(fails), holds), "requires", statement.site.span)
                    )
                case _:
                    self._pass(
                        way,
                        PathConstraint(
                            not_(self._change(statement, way.fields)), "fails", statement.site.span
                        ),
                    )
        return True

    def _change(self, statement: st.Statement, fields: Fields) -> Term:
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
            case _:
                assert isinstance(statement, st.Split)
                source, fails = self._evaluator.value(statement.source, fields)
                pieces, falls_short = split_pieces(statement, source)
                if statement.removed and statement.removed not in statement.targets:
                    fields.remove(statement.removed)
                for path, piece in pieces:
                    fields.write(path, piece)
                fails = any_of(fails, falls_short)
        return fails

    def _arms(
        self, statement: Chooses, way: PathState, *hurdles: PathConstraint
    ) -> list[tuple[st.Arm, SymbolicCondition, Term]]:
        """Each arm with its test, and whether it is tried, if no test before it has failed."""
        choice = statement.choice
        tests = [self._evaluator.test(choice.whole_condition(arm), way.fields) for arm in choice.arms]
        evaluator = self._evaluator
        source = evaluator.locals[statement.value_slot] if isinstance(statement, st.Spawn) else None
        has_keys = self._has_keys(choice, way.fields)
        self.visits.append(
            Visit(
                statement, [*way.hurdles, *hurdles], tests, way.within, source, evaluator.reads_now, has_keys
            )
        )
        arms: list[tuple[st.Arm, SymbolicCondition, Term]] = []
        none_held: Term = True
        tried: Term = True
        for arm, test in zip(choice.arms, tests, strict=True):
            if not choice.every or (arms and arm.rank > arms[-1][0].rank):
                tried = none_held
            arms.append((arm, test, tried))
            none_held = all_of(none_held, not_(test.holds))
        return [*arms, (choice.otherwise, SymbolicCondition(True), none_held)] if choice.otherwise else arms

    def _has_keys(self, choice: st.Choice, fields: Fields) -> Term:
        rows = choice.arms if choice.table and len(choice.arms) <= _SMALL_TABLE else ()
        keys = [replace(row, condition=Const(BOOLEAN, row.site.span, True)) for row in rows if any(row.keys)]
        return any_of(*[self._evaluator.test(choice.whole_condition(row), fields).holds for row in keys])

    def _route(self, route: st.Route, way: PathState) -> None:
        hurdles, options = [], []
        gone_on: Term = False  # an earlier arm, which does not end the way, took the record
        for arm, (holds, fails), tried in self._arms(route, way):
            span, taken = arm.site.span, all_of(tried, holds)
            inner = PathState(way.fields.copy(), [], all_of(way.passed, taken), (*way.within, arm))
            if any(isinstance(each, Chooses) for each in arm.body):
                inner.hurdles += [*way.hurdles, PathConstraint(all_of(taken, not_(fails)), "encloses", span)]
            before = len(inner.hurdles)
            goes_on = self._block(arm.body, inner) and all_of(*[h.passed for h in inner.hurdles[before:]])
            hurdles.append(PathConstraint(any_of(gone_on, not_(fails)), "fails", span))
            hurdles.append(PathConstraint(any_of(gone_on, not_(holds), goes_on), "takes", span))
            if goes_on is not False:
                gone_on = any_of(gone_on, taken)
                options.append((taken, inner.fields))
        self._pass(way, *hurdles)
        way.fields = way.fields.merged(options, may_stay=not route.choice.otherwise)

    def _values(self, arm: st.Arm, fields: Fields) -> tuple[list[tuple[Path, Value]], Term]:
        results = [(write.path, self._evaluator.value(write.value, fields)) for write in arm.writes]
        return [(path, each.value) for path, each in results], any_of(*[each.fails for _, each in results])

    def _case(self, case: st.Case, way: PathState) -> None:
        hurdles, options = [], []
        for arm, (holds, fails), tried in self._arms(case, way):
            values, value_fails = self._values(arm, way.fields)
            trouble = all_of(tried, any_of(fails, all_of(holds, value_fails)))
            hurdles.append(PathConstraint(not_(trouble), "fails", arm.site.span))
            options.append((all_of(tried, holds), values))
        self._pass(way, *hurdles)
        if not case.choice.every:
            unmatched = way.fields.copy([(case.target, self._evaluator.null)])
            way.fields = unmatched.merged([(when, way.fields.copy(v)) for when, v in options])
            return
        items = Items([(when, values[0][1]) for when, values in options], self._settings)
        way.fields.write(case.target, items)
        for when, values in options:
            if values[1:]:
                way.fields = way.fields.merged([(when, way.fields.copy(values[1:]))])

    def _spawn(self, spawn: st.Spawn, way: PathState) -> None:
        """Follow one of the records that go on: which source and which arm made it is the solver's choice."""
        has_turn = self._turn(spawn, way.fields)
        arms = self._arms(spawn, way, PathConstraint(has_turn, "spawns", spawn.site.span))
        template = way.fields.copy()
        if spawn.remove_sources:
            matching = [(name,) for name in template.by_name if spawn.pattern and spawn.pattern.search(name)]
            for path in [source.path for source in spawn.sources if source.path] + matching:
                template.remove(path)
        *chosen, is_parent = _choices(len(arms) + 1)
        options, made, held = [], [], []
        for is_chosen, (arm, (holds, fails), tried) in zip(chosen, arms, strict=True):
            values, value_fails = self._values(arm, way.fields)
            if spawn.balance is not None:
                values[0] = values[0][0], self._share(values[0][1])
            options.append((is_chosen, template.copy(values)))
            made.append(all_of(is_chosen, has_turn, tried, holds, not_(fails), not_(value_fails)))
            held.append(holds)
        stays = spawn.keep_parent or (spawn.unmatched == "keep" and not_(all_of(has_turn, any_of(*held))))
        goes_on = any_of(*made, all_of(is_parent, stays))
        self._pass(way, PathConstraint(goes_on, "spawns", spawn.site.span))
        way.fields = way.fields.merged(options, may_stay=stays is not False)

    def _share(self, unrounded: Value) -> Value:
        share = Unknown(NUMBER, self._settings, [unrounded])
        share.hopes.append(eq(share.null, unrounded.null))
        share.hopes.append(eq(share.reading("number").value, unrounded.reading("number").value))
        return share

    def _turn(self, spawn: st.Spawn, fields: Fields) -> Term:
        """Bind a spawn's names to one of its sources, and say whether there is such a one."""
        known, slots = self._evaluator.known, self._evaluator.locals
        if spawn.pattern:
            name = self._input(("matched", spawn.value_slot, "name"), TEXT)
            name.hopes.append(all_of(not_(name.null), name.text(TextTest("matches", pattern=spawn.pattern))))
            slots[spawn.source_slot] = slots[spawn.type_slot] = name
            slots[spawn.value_slot] = self._input(("matched", spawn.value_slot, "value"), ANY)
            return not_(name.null)
        turns: list[tuple[Term, Value, Value, Value]] = []
        for source in spawn.sources:
            value, fails = self._evaluator.value(source.value, fields)
            items: list[tuple[Term, Value]] = [(True, value)]
            if spawn.each:
                first, more = value.entries()
                items = [*first, (more, Unknown(source.value.type.item or ANY, self._settings))]
            turns += [
                (all_of(not_(fails), t), item, known(source.name), known(source.type_id)) for t, item in items
            ]
        chosen = _choices(len(turns))
        there, *columns = zip(*turns, strict=True)
        for slot, values in zip((spawn.value_slot, spawn.source_slot, spawn.type_slot), columns, strict=True):
            slots[slot] = either(zip(chosen[:-1], values, strict=False), values[-1])
        return any_of(*map(all_of, chosen, there))


def _choices(count: int) -> list[Term]:
    """Terms of which exactly one holds, whichever the solver likes."""
    choice = Variable("label", None)
    terms = [eq(choice, f"option {number}") for number in range(count - 1)]
    return [*terms, not_(any_of(*terms))]
