"""A run over the whole input into a folder, in a thread of its own, which can be watched and cancelled."""

import threading
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

from rulelang import limits
from rulelang.diagnostics import Refused, RulesError
from rulelang.io.files.targets import choose_targets
from rulelang.runtime.files import FileRun, Job
from rulelang.runtime.pipeline import Stopped
from rulelang.runtime.report import report
from rulelang.ui.project import Project, values_of
from rulelang.values.json_text import error_text

_UNCHANGED = "No file was written or changed."


class _Cancelled(Exception):
    """Raised inside the run, which then discards its outputs."""


class FullRun:
    """`status` is replaced, never changed, as requests read it. Raises Refused or RulesError."""

    def __init__(
        self, project: Project, text: str, params: Mapping[str, str], output: str, format: str
    ) -> None:
        compiled = project.compiled(text)
        program = compiled.program
        compiled.given_params = values_of(program, params)
        inputs = [sheet for file in project.inputs() for sheet in file.for_rules(program).by_sheet()]
        folder = project.folder.checked(output.strip().rstrip("/\\") or ".")
        self._targets = choose_targets(program, f"{folder}/", format or None, None, inputs[0].format)
        for path in self._targets.files.values():
            project.folder.checked(path)
        self._run = FileRun(
            compiled, Job(inputs, self._targets, datetime.now(UTC)), lambda _: None, self._progress
        )
        self._cancelled = threading.Event()
        self.status: dict[str, Any] = {"state": "running", "read": 0, "share": 0}
        self._thread = threading.Thread(target=self._work)
        self._thread.start()

    def cancel(self) -> None:
        self._cancelled.set()
        self._thread.join()

    def _progress(self, read: int, done: int, size: int | None) -> None:
        if self._cancelled.is_set():
            raise _Cancelled
        self.status = {"state": "running", "read": read, "share": min(done / size, 1) if size else None}

    @limits.deep_recursion()
    def _work(self) -> None:
        state, text = "failed", "The run met a fault of rulelang. The terminal has the details."
        try:
            self._run.run()
            state, text = "done", "".join(part for _, part in report(self._run.summary, self._targets.files))
        except _Cancelled:
            state, text = "cancelled", _UNCHANGED
        except Stopped as stop:
            text = f"Stopped at {stop.place}: {error_text(stop.failed.fault)}\n{_UNCHANGED}"
        except (Refused, RulesError) as error:
            text = f"{error}\n{_UNCHANGED}"
        finally:
            self.status = {"state": state, "read": self._run.summary.read, "text": text}
