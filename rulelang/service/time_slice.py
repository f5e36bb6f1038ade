"""A short time limit on work in the main thread.

Most decisions take less time than handing them to a thread would, so they run on the event loop. One that
turns out to be slow must not keep the loop, and is interrupted by a timer's signal.
"""

import functools
import signal
from collections.abc import Callable
from time import monotonic
from traceback import walk_stack
from types import FrameType
from typing import TypeVar

SECONDS = 0.02

_Result = TypeVar("_Result")
# An import and a cached property are done once, so they would be as slow again for every later request.
_RUNS_ONCE = ("<frozen importlib._bootstrap>", functools.__file__)


class _Overrun(BaseException):
    """Raised inside the work, where no `except Exception` catches it."""


class TimeSlice:
    """It takes over SIGALRM. Make and use it in the main thread."""

    def __init__(self) -> None:
        self._deadline: float | None = None
        self._is_armed = False
        self._has_timer = hasattr(signal, "setitimer")
        if self._has_timer:
            signal.signal(signal.SIGALRM, self._on_alarm)

    def attempt(self, work: Callable[[], _Result]) -> _Result | None:
        """The result; or None if it took too long, or if this system has no timer to tell."""
        if not self._has_timer:
            return None
        try:
            try:
                self._deadline = monotonic() + SECONDS
                if not self._is_armed:  # setting the timer for each request would cost a system call
                    self._arm(SECONDS)
                return work()
            finally:
                self._deadline = None
        except _Overrun:  # it can come in the `finally` too
            self._deadline = None
            return None

    def close(self) -> None:
        if self._has_timer:
            signal.setitimer(signal.ITIMER_REAL, 0)

    def _arm(self, seconds: float) -> None:
        self._is_armed = True
        signal.setitimer(signal.ITIMER_REAL, seconds)

    def _on_alarm(self, number: int, frame: FrameType | None) -> None:
        self._is_armed = False
        if self._deadline is None:
            return
        left = self._deadline - monotonic()
        self._arm(left if left > 0 else SECONDS)
        if left <= 0 and not any(each.f_code.co_filename in _RUNS_ONCE for each, _ in walk_stack(frame)):
            raise _Overrun
