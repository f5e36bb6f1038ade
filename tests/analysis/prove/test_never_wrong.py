"""The interpreter is the judge of what `prove` says about rules that nobody wrote by hand."""

import sys
from contextlib import suppress
from datetime import timedelta
from decimal import Decimal
from functools import reduce
from random import Random

from hypothesis import given, settings
from hypothesis import strategies as st

from rulelang import limits
from rulelang.analysis.prove import prove
from rulelang.analysis.prove.deadline import Deadline
from rulelang.analysis.prove.examples.lineage import Lineage
from rulelang.analysis.prove.model.executor import SymbolicExecutor
from rulelang.analysis.prove.model.terms import eq
from rulelang.analysis.prove.model.values import Valuation, part_of
from rulelang.analysis.prove.problem import Problem
from rulelang.analysis.prove.questions import Questions
from rulelang.analysis.prove.solver import Solver, TooHard
from rulelang.checker import check
from rulelang.interpreter import Interpreter
from rulelang.interpreter.frame import EvalContext, RecordFailure
from rulelang.ir.statements import Route
from rulelang.source import Source
from tests.analysis.prove import generated
from tests.analysis.prove.proving import arms_taken

# The interpreter raises the recursion limit, which Hypothesis warns of if that happens inside a test.
sys.setrecursionlimit(limits.FRAMES)

SEEDS = st.integers(0, 2**32)


def some_program(random):
    while (program := check(Source("a.rules", generated.rules(random))).result) is None:
        pass
    return program


def some_run(random):
    now = generated.NOW + timedelta(random.choice([0, 0, -1, 31]))
    return generated.record(random), now, {"p": random.choice([None, *map(Decimal, generated.NUMBERS)])}


@given(SEEDS)
@settings(max_examples=settings().max_examples // 2)
def test_no_record_takes_an_arm_that_is_called_dead(seed):
    random = Random(seed)
    program = some_program(random)
    interpreter = Interpreter(program)
    dead = {each.diagnostic.span for each in prove(program, dead_only=True, seconds=2)}
    for _ in range(300 if dead else 0):
        record, now, params = some_run(random)
        assert not dead & arms_taken(program, record, now, params, interpreter), (program.span.text, record)


@given(SEEDS)
def test_the_formula_of_an_arm_admits_each_record_that_takes_it(seed):
    """This finds a bug in the model even where it does not happen to make an arm look dead."""
    random = Random(seed)
    program = some_program(random)
    interpreter, executor = Interpreter(program), SymbolicExecutor(program, {}, None, Deadline(60))
    solver = Solver(Deadline(60))
    for _ in range(6):
        record, now, params = some_run(random)
        taken = arms_taken(program, record, now, params, interpreter)
        for questions in map(Questions, executor.visits):
            for position, arm in enumerate(questions.choice.all_arms):
                if arm.site.span in taken:
                    fields = interpreter.enter(record, EvalContext(now, params)).seen
                    goal = [
                        questions.holds(position),
                        *[each.passed for each in questions.constraints(position)],
                    ]
                    inputs = {"record": fields, "params": params, "now": now}
                    assert admits(solver, goal, inputs), (program.span.text, arm.site.span.text, inputs)


@given(SEEDS)
@settings(max_examples=settings().max_examples // 5)
def test_a_record_passes_the_last_route_only_if_a_gap_is_reported(seed):
    random = Random(seed)
    program = some_program(random)
    interpreter, last = Interpreter(program), [each for each in program.body if isinstance(each, Route)][-1]
    found = prove(program, now=generated.NOW, seconds=2)
    gaps = [each for each in found if each.diagnostic.span == last.site.span and each.example is not None]

    def falls_through(record):
        """Whether the record ends in `output`, or None if it is a record error."""
        with suppress(RecordFailure):
            return "output" in dict(
                interpreter.deliveries(record, EvalContext(generated.NOW, {"p": Decimal(5)}))
            )

    assert all(falls_through(gap.example) is not False for gap in gaps), program.span.text
    if not gaps and all(each.diagnostic.code != "undecided" for each in found):
        assert not any(falls_through(generated.record(random)) for _ in range(200)), program.span.text


def admits(solver, goal, inputs):
    with solver.scope():
        problem = Problem(solver, goal)
        real = [each for each in Lineage(problem.nodes).inputs if each.place[0] in inputs]
        valuation = Valuation({each: reduce(part_of, each.place, inputs) for each in real})
        answers = {variable: valuation.answer(variable) for variable in problem.variables}
        try:
            return problem.is_sat([eq(variable, a) for variable, a in answers.items() if a is not None])
        except TooHard:
            return True


def test_the_model_knows_that_a_number_like_a_date_is_no_epoch():
    text = "input { x: number  s: any }\n"
    text += 'route { when s > x + 0 or x != 46086 to a  when s == "5" to b  else to c }'
    assert not list(prove(check(Source("a.rules", text)).sound()))
