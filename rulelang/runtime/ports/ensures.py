"""The verdict of an `ensure` on the groups of a whole run, as data and in words."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any

from msgspec import Struct

from rulelang.diagnostics import printable
from rulelang.interpreter.expressions import ExprCompiler
from rulelang.interpreter.frame import EvalContext, Evaluate, Frame
from rulelang.ir.ports import Ensure
from rulelang.ir.statements import ERRORS_PORT
from rulelang.runtime.ports.totals import Groups
from rulelang.values.convert import to_python
from rulelang.values.errors import EvalError
from rulelang.values.json_text import describe, shown
from rulelang.values.settings import Settings
from rulelang.wording import counted, joined

SHOWN_GROUPS = 5


class FailedGroup(Struct, frozen=True):
    """A group for which the condition is not true. `number` is its place among all groups."""

    number: int
    by: dict[str, Any]
    values: dict[str, Any]  # by the text of each aggregate
    cause: str | None  # if the condition could not be worked out

    @property
    def text(self) -> str:
        by = ", ".join(f"{name} {shown(value)}" for name, value in self.by.items())
        values = ", ".join(f"{name} is {shown(value)}" for name, value in self.values.items())
        return ": ".join(filter(None, (by, "; ".join(filter(None, (values, self.cause))))))


class Verdict(Struct, frozen=True):
    """How many of its groups fail an `ensure`, and the first few that do."""

    ensure: Ensure
    groups: int
    failed: int
    first: Sequence[FailedGroup]

    @property
    def lines(self) -> list[str]:
        """Of one that fails: what does, and then the details. They do not name its line."""
        total = self.ensure.total
        condition = self.ensure.condition.quoted()
        among = f"{self.failed:,} of {counted(self.groups, 'group')} in " if total.by else ""
        fails = f"{condition} fails for {among}{joined(list(total.ports), 'and')}"
        details = [each.text for each in self.first if each.text]
        more = [f"and {self.failed - len(details):,} more"] * (0 < len(details) < self.failed)
        return [printable(line) for line in (self.ensure.message, fails, *details, *more) if line]

    @property
    def text(self) -> str:
        """As `lines`, on one."""
        first, *rest = self.lines
        colon = "" if first.endswith((".", "?", "!", ":")) else ":"
        return f"{first}{colon} {'; '.join(rest)}" if rest else first

    def to_dict(self) -> dict[str, Any]:
        first = [
            to_python({"by": each.by, "values": each.values, "cause": each.cause}) for each in self.first
        ]
        own = {"message": self.ensure.message, "groups": self.groups, "failed": self.failed, "first": first}
        return {"rule": self.ensure.span.place, "holds": not self.failed, **own}


def failure_text(verdicts: Iterable[Verdict]) -> str:
    """Those that fail, each on a line and with its place. It is empty if all hold."""
    return "\n".join(f"{each.text} ({each.ensure.span.place})" for each in verdicts if each.failed)


def judge(
    ensure: Ensure, groups: Groups, errors: int, settings: Settings, context: EvalContext, masks: bool
) -> Verdict:
    """`errors` is the run's count of error records. If it `masks`, the verdict holds no value but counts."""
    total = ensure.total
    (_, holds), *told = [(name, ExprCompiler(settings).compile(value)) for name, value in total.fields]
    told = [each for each in told if each[0].startswith("count") or not masks]
    count, failed, first = 0, 0, list[FailedGroup]()
    for count, (by, frame) in enumerate(groups.frames(context, errors * (ERRORS_PORT in total.ports)), 1):
        try:
            if holds(frame):
                continue
            cause = None
        except EvalError as fault:
            cause = "it cannot be worked out" + ("" if masks else f": {describe(fault)}")
        failed += 1
        if len(first) < SHOWN_GROUPS:
            names = (
                {} if masks else {".".join(path): each for (path, _), each in zip(total.by, by, strict=True)}
            )
            first.append(FailedGroup(count - 1, names, dict(_values(told, frame)), cause))
    return Verdict(ensure, count, failed, first)


def _values(aggregates: Iterable[tuple[str, Evaluate]], frame: Frame) -> Iterator[tuple[str, Any]]:
    for text, evaluate in aggregates:
        with suppress(EvalError):  # the cause tells of it, if it matters
            yield text, evaluate(frame)
