"""The time that a whole proof may take."""

import time


class OutOfTime(Exception):
    """The time for the whole proof is spent."""


class Deadline:
    """The time at which a proof must stop."""

    def __init__(self, seconds: float) -> None:
        self._end = time.monotonic() + seconds

    def remaining(self) -> float:
        """The seconds that are left. Raises OutOfTime."""
        if (left := self._end - time.monotonic()) <= 0:
            raise OutOfTime
        return left
