"""Why a value or a record cannot be worked with."""

from typing import Any

from rulelang import limits

NO_VALUE: Any = object()
# Only a Python caller can pass such a value: the readers refuse it sooner.
BOTTOMLESS = f"a value holds itself, or is nested past the limit of {limits.NESTING} levels"


class EvalError(Exception):
    """A record error on its way up.

    `problem` never holds the value, so that faults of one cause can be counted together. With a
    value it reads on from it ("is not a number"). The interpreter adds `subject`, the field at fault.
    """

    def __init__(
        self, problem: str, value: Any = NO_VALUE, hint: str | None = None, subject: str | None = None
    ) -> None:
        self.problem = problem
        self.value = value
        self.hint = hint
        self.subject = subject


class NotConvertible(EvalError):
    """The value is no such thing: `==` finds it unequal, and `is number` false."""


class MalformedValue(EvalError):
    """It looks like one, but the settings or limits rule it out: `==` fails, and `is number` is false."""


class NeedsSetting(EvalError):
    """The value cannot be read without a setting, in any operator."""


class NeedsZone(NeedsSetting):
    """A timestamp with no zone, which `is moment` alone answers with false."""
