"""A short time limit on work in the main thread.

Most decisions take less time than handing them to a thread would, so they run on the event loop. One that
turns out to be slow must not keep the loop, and is interrupted by a timer's signal.
"""

import functools
import signal
from collections.abc import Callable
from traceback import walk_stack
from types import FrameType
from typing import TypeVar

# Of the processor's time, so that neither an idle service nor a busy machine makes it tick.
TICK_SECONDS = 0.01

_Result = TypeVar("_Result")
# An import and a cached property are done once, so they would be as slow again for every later request.
_RUNS_ONCE = ("<frozen importlib._bootstrap>", functools.__file__)


class _Overrun(BaseException):
    """Raised inside the work, where no `except Exception` catches it."""


class TimeSlice:
    """It interrupts work at its second tick, and takes over SIGVTALRM. Make and use it in the main thread."""

    def __init__(self) -> None:
        self._ticks: int | None = None  # of the work in hand
        self._has_timer = hasattr(signal, "setitimer")
        if self._has_timer:
            signal.signal(signal.SIGVTALRM, self._on_tick)
            signal.setitimer(signal.ITIMER_VIRTUAL, TICK_SECONDS, TICK_SECONDS)

    def attempt(self, work: Callable[[], _Result]) -> _Result | None:
        """The result; or None if it took too long, or if this system has no timer to tell."""
        try:
            try:
                self._ticks = 0
                return work() if self._has_timer else None
            finally:
                self._ticks = None
        except _Overrun:  # it can come in the `finally` too
            self._ticks = None
            return None

    def close(self) -> None:
        if self._has_timer:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)

    def _on_tick(self, number: int, frame: FrameType | None) -> None:
        if self._ticks is None:
            return
        self._ticks += 1
        if self._ticks > 1 and not any(
            each.f_code.co_filename in _RUNS_ONCE for each, _ in walk_stack(frame)
        ):
            raise _Overrun
