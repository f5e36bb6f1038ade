"""The progress bar of a long run."""

import sys
import time
from datetime import timedelta
from typing import Any

_PATIENCE_SECONDS = 0.7


class ProgressBar:
    """Shows only on a terminal, and only once a run has taken a moment."""

    def __init__(self, wanted: bool) -> None:
        self._wanted = wanted and sys.stderr.isatty()
        self._start = time.monotonic()
        self._bar: Any = None

    def __call__(self, records: int, done: int, total: int | None) -> None:
        seconds = time.monotonic() - self._start
        if not self._wanted or seconds < _PATIENCE_SECONDS:
            return
        text = f"{records:,} records, {records / seconds:,.0f} a second"
        if total and done:
            left = timedelta(seconds=round(seconds * max(total - done, 0) / done))
            text += f", {str(left).removeprefix('0:')} left"
        if self._bar is None:
            from rich import console, progress

            columns = (
                progress.BarColumn(24),
                progress.TaskProgressColumn(),
                progress.TextColumn("{task.description}"),
            )
            self._bar = progress.Progress(
                *columns,
                console=console.Console(stderr=True),
                transient=True,
                redirect_stdout=False,
                redirect_stderr=False,
            )
            self._bar.add_task(text, total=total, completed=done)
            self._bar.start()
        self._bar.update(self._bar.task_ids[0], description=text, completed=done)

    def clear(self) -> None:
        """Make way for other text. The next report of progress brings the bar back."""
        if self._bar is not None:
            self._bar.stop()
            self._bar = None
