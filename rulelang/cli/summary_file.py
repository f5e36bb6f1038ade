"""The file of `run --summary`, which is written however a run ends."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

from msgspec.json import Encoder
from msgspec.json import format as format_json
from msgspec.structs import asdict

from rulelang import __version__
from rulelang.cli import terminal
from rulelang.cli.options import Flags
from rulelang.formats.databases.address import scrubbed
from rulelang.formats.errors import FileError
from rulelang.formats.streams import STANDARD_STREAM
from rulelang.io.files.atomic_outputs import AtomicOutputs, identity, undisturbed
from rulelang.io.manifest import Entry
from rulelang.runtime.compiled import CompiledRules
from rulelang.runtime.job import Job


class SummaryFile:
    """The summary of one job. With no path, nothing is written.

    It never replaces one of the rules' files, of `read` or of `written`. Raises FileError.
    """

    def __init__(
        self, flags: Flags, compiled: CompiledRules, job: Job, read: Iterable[str], written: Iterable[str]
    ) -> None:
        path: str | None = flags["summary"]
        self._path, self._query, self._compiled, self._job = path, flags["query"], compiled, job
        self._protected = [*compiled.files.read_so_far, *read]
        self._outputs = AtomicOutputs(self._protected)
        self._is_staged = False
        self._ending = ExitStack()
        if path:
            _refuse_clash(path, written)

    @contextmanager
    def around_run(self, reason_for: Callable[[BaseException], str]) -> Iterator[None]:
        """The block runs the job, and calls `stage` before its commit."""
        if not self._path:
            yield
            return
        try:
            self._file = self._outputs.open(self._path)
            try:
                yield
            except BaseException as failure:
                self._write_failed(self._path, reason_for(failure))
                raise
            self._outputs.commit()
        finally:
            with self._ending:
                self._outputs.discard()

    def stage(self, outputs: Sequence[Entry], failure: str | None) -> None:
        """Write it under a hidden name, so that a run whose summary finds no room commits nothing."""
        if self._path:
            self._is_staged = True
            self._file.write(self._json(outputs, failure))
            self._file.flush()
            # An interruption between the two commits would leave outputs that the summary denies.
            self._ending.enter_context(undisturbed())

    def _write_failed(self, path: str, reason: str) -> None:
        try:
            if self._is_staged:
                self._outputs.discard()
                self._outputs = AtomicOutputs(self._protected)
                self._file = self._outputs.open(path)
            self._file.write(self._json((), reason))
            self._outputs.commit()
        except BrokenPipeError:
            pass
        except FileError as error:
            if error.message != reason:
                terminal.show_error(error.message, error.hint)

    def _json(self, outputs: Sequence[Entry], failure: str | None) -> bytes:
        whole = self._job.summary.to_dict() | {
            "run": _run_record(self._compiled, self._job, self._query, outputs, failure)
        }
        text = Encoder(decimal_format="number", enc_hook=str).encode(_printable(whole))
        return format_json(text, indent=2) + b"\n"


def _run_record(
    compiled: CompiledRules, job: Job, query: str | None, outputs: Sequence[Entry], failure: str | None
) -> dict[str, Any]:
    """The key `run`. `failure` is the reason why the run did not succeed."""
    settings, params = asdict(compiled.program.settings), job.options.params
    return {
        **({"status": "ok"} if failure is None else {"status": "failed", "reason": scrubbed(failure)}),
        "version": compiled.version,
        "rules": [asdict(each) for each in compiled.manifest],
        # The sheets of one workbook are several inputs, and one file.
        "inputs": [asdict(each) for each in dict.fromkeys(job.read)],
        **({"query": None if compiled.program.conceals else query} if query else {}),
        "outputs": [asdict(each) for each in outputs],
        "rulelang": __version__,
        "now": job.options.now,
        # One of them may be the salt.
        "params": dict.fromkeys(params) if compiled.program.masks else dict(params),
        "settings": {name: value for name, value in settings.items() if value is not None},
    }


def _refuse_clash(path: str, written: Iterable[str]) -> None:
    real, own = os.path.realpath(path), identity(1 if path == STANDARD_STREAM else path)
    for other in written:
        if STANDARD_STREAM in (path, other):
            clashes = path != other and own and own == identity(1 if other == STANDARD_STREAM else other)
        else:
            is_device = os.path.exists(real) and not own
            outer, inner = sorted((real + os.sep, os.path.realpath(other) + os.sep))
            clashes = not is_device and inner.startswith(outer)
        if clashes:
            shown = "standard output" if other == STANDARD_STREAM else other
            raise FileError(f"the summary and {shown} would replace each other", "give each its own name")


def _printable(value: Any) -> Any:
    """Half of a surrogate pair, as in the name of a file, becomes its escape."""
    if isinstance(value, dict):
        return {_printable(name): _printable(inner) for name, inner in value.items()}
    if isinstance(value, list | tuple):
        return [_printable(item) for item in value]
    return value.encode(errors="backslashreplace").decode() if isinstance(value, str) else value
