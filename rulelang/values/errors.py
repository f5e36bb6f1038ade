"""The exceptions that evaluation raises, each of which becomes a record error."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any, Self

from rulelang import limits

NO_VALUE: Any = object()
# Only a Python caller can pass such a value: the readers refuse it sooner.
CYCLIC_OR_TOO_DEEP = f"a value holds itself, or is nested past the limit of {limits.NESTING} levels"


class EvalError(Exception):
    """An error in evaluating one record.

    `problem` never holds the value, so that errors of one cause can be counted together. With a
    value it reads on from it ("is not a number"). The interpreter adds `subject`, the field concerned.
    """

    others: "Sequence[EvalError]" = ()  # of the further declared fields that could not be read

    def __init__(
        self, problem: str, value: Any = NO_VALUE, hint: str | None = None, subject: str | None = None
    ) -> None:
        self.problem = problem
        self.value = value
        self.hint = hint
        self.subject = subject

    def concealed(self) -> "EvalError":
        """The same error with nothing of its value. A hint may quote a part, so only known ones are kept."""
        hint = self.hint if isinstance(self, NeedsSetting | RepeatedHour | NearMiss) else None
        problem = self.problem if self.value is NO_VALUE else f"the value {self.problem}"
        own = type(self)(problem, hint=hint, subject=self.subject)
        own.others = [each.concealed() for each in self.others]
        return own

    def without_traceback(self) -> Self:
        """The error alone. Its traceback would keep the callers' frames alive, and with them a batch."""
        errors: list[EvalError] = [self, *self.others]
        for each in errors:
            each.__context__ = each.__cause__ = each.__traceback__ = None
        return self


class NotConvertible(EvalError):
    """A value that is not of the wanted type: `==` finds it unequal, and `is number` false."""


class MalformedValue(EvalError):
    """A value of the right shape that the settings or limits rule out. `==` fails; `is number` is false."""


class RepeatedHour(MalformedValue):
    """A local time that a clock change repeats in `timezone`. Its day and its time of day are certain."""

    earlier: datetime  # the first of its two moments


class NeedsSetting(EvalError):
    """A value that is ambiguous without a setting, and so an error in every operator."""


class NeedsZone(NeedsSetting):
    """A timestamp with no zone, which `is moment` alone answers with false."""


class RegexTimeout(EvalError):
    """A match that took past the time limit. `try` does not hide it, and a run stops after several."""


class NearMiss(EvalError):
    """A `fields matching` that finds nothing, but only just. It stops the run, whatever the policy."""


class OnlyReference(EvalError):
    """A short error record that is run again, though it holds none of its input's fields."""
