"""Static analysis of a typed program: its dead arms, gaps and overlaps. Z3 loads only when `prove` is called.

It is sound for two reasons. The formulas admit every real record, so an arm that they rule out is dead.
And an example is shown only after the interpreter has done with it what the finding says. What is neither
ruled out nor shown is reported as undecided.

`model` turns the program into formulas, `finder` puts one query about them to the solver, and `examples`
turns the solver's answer into a record.
"""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

from rulelang.analysis.prove.deadline import Deadline, OutOfTime
from rulelang.analysis.prove.findings import ProofFinding
from rulelang.ir.statements import Program
from rulelang.source import Source

__all__ = ["SECONDS", "ProofFinding", "prove"]

SECONDS = 60.0


def prove(
    program: Program,
    *,
    params: Mapping[str, Any] | None = None,
    now: datetime | None = None,
    dead_only: bool = False,
    seconds: float = SECONDS,
) -> list[ProofFinding]:
    """The findings, in the order of the source, as far as they are made within `seconds`.

    An arm is dead only if it is so for every value of the params and of `now`, but for those given here,
    which must have their types. With `dead_only` there is no other kind of finding. It is safe in threads.
    """
    from rulelang.analysis.prove import finder, messages
    from rulelang.analysis.prove.prover import Prover

    prover = Prover(program, params or {}, now, Deadline(seconds))
    findings: list[ProofFinding] = []
    main = program.span.source.name
    try:
        findings.extend(prover.dead_arms(proofs_only=dead_only))
        if not dead_only:
            findings.extend(prover.gaps_and_overlaps())
        unfinished = None
    except OutOfTime:
        unfinished = messages.out_of_time(Source(main, "").whole(), seconds, prover.open_arms)
    except RecursionError:
        unfinished = messages.too_deep(Source(main, "").whole())
    except finder.CAUGHT as error:
        unfinished = messages.model_error(Source(main, "").whole(), error)
    findings.sort(key=lambda each: ((at := each.diagnostic).file != main, at.file, at.line, at.column))
    return [*findings, ProofFinding(unfinished)] if unfinished and not dead_only else findings
