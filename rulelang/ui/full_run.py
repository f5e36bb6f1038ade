"""A run over the whole input into a folder, in a thread of its own, which can be watched and cancelled."""

import os
import threading
from collections.abc import Mapping
from contextlib import closing
from datetime import UTC, datetime

from rulelang import limits
from rulelang.columnar.backend import ColumnarBackend
from rulelang.diagnostics import Refused, RulesError
from rulelang.io.files.atomic_outputs import writing
from rulelang.io.files.destination import FileDestination
from rulelang.io.files.targets import choose_targets
from rulelang.io.sources import for_rules, usual_format
from rulelang.runtime.job import Job, MostlyErrors
from rulelang.runtime.pipeline import RunOptions, Stopped
from rulelang.runtime.report import causes, report
from rulelang.ui.project import Project, values_of
from rulelang.ui.replies import RunSettings, RunState, RunStatus
from rulelang.values.json_text import error_text

_UNCHANGED = "No file was written or changed."


class FullRun:
    """A run that is ready to start. Raises Refused or RulesError.

    `status` is replaced, never changed, as requests read it.
    """

    def __init__(
        self, project: Project, text: str, params: Mapping[str, str], output: str, format: str
    ) -> None:
        self._of = project, text, project.data_stamp()
        self._error: Exception | None = None  # that stopped it
        compiled = project.compiled(text)
        program = compiled.program
        options = RunOptions(
            datetime.now(UTC),
            values_of(program, params),
            ColumnarBackend(),
            refuses_empty=True,
            refuses_most_errors=True,
        )
        inputs = for_rules(project.inputs(), program)
        folder = project.folder.checked(os.path.expanduser(output.strip().rstrip("/\\") or "."))
        self._targets = choose_targets(program, f"{folder}/", format or None, None, usual_format(inputs[0]))
        for path in self._targets.files.values():
            project.folder.checked(path)
        self._job = Job(compiled.interpreter, options)
        self._results = self._job.run(
            inputs, FileDestination(program, compiled.files.read_so_far, self._targets)
        )
        self._cancelled = threading.Event()
        self._settings = RunSettings(rules=project.rules, data=project.data, output=output, format=format)
        self.status = self._status("running", 0)
        self._thread = threading.Thread(target=self._work)

    def start(self) -> RunStatus:
        """Gives the status at the start, even if a short run is over before this returns."""
        first = self.status
        self._thread.start()
        return first

    def _status(self, state: RunState, share: float | None, text: str = "") -> RunStatus:
        return {
            **self._settings,
            "state": state,
            "read": self._job.summary.read,
            "share": share,
            "text": text,
        }

    def error_for(self, project: Project, text: str) -> Exception | None:
        """What stopped it, if it ran these rules on the data as that is now."""
        return self._error if self._of == (project, text, project.data_stamp()) else None

    def cancel(self) -> None:
        self._cancelled.set()
        self._thread.join()

    def _runs_to_its_end(self) -> bool:
        job = self._job
        with writing("a temporary file"), closing(self._results):
            for _ in self._results:
                if self._cancelled.is_set():
                    return False
                share = min(job.position / job.size, 1) if job.size else None
                self.status = self._status("running", share)
        return True

    @limits.deep_recursion()
    def _work(self) -> None:
        state: RunState
        state, text = "failed", "The run met a fault of rulelang. The terminal has the details."
        try:
            if self._runs_to_its_end():
                state, text = (
                    "done",
                    "".join(part for _, part in report(self._job.summary, self._targets.files)),
                )
            else:
                state, text = "cancelled", _UNCHANGED
        except Stopped as stop:
            self._error = stop.failed.fault
            text = f"Stopped at {stop.place}: {error_text(stop.failed.fault)}\n{_UNCHANGED}"
        except MostlyErrors as error:
            text = f"{error.message}{''.join(part for _, part in causes(self._job.summary))}\n{_UNCHANGED}"
        except (Refused, RulesError) as error:
            self._error = error
            text = f"{error}\n{_UNCHANGED}"
        finally:
            self.status = self._status(state, None, text)
