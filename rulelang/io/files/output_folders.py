"""What a run does for the places of its files: it locks them, spares its sources, and keeps their lists."""

import os
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache, partial

from rulelang.formats.errors import FileError
from rulelang.io.files.atomic_outputs import AtomicOutputs, identity, is_special, refuse_url, writing
from rulelang.io.files.journal import hidden_beside, undo_killed_commit
from rulelang.io.files.locks import locked
from rulelang.io.files.targets import OutputTargets
from rulelang.io.files.written_list import WrittenList
from rulelang.ir.statements import ERRORS_PORT, Program

_SUMMARY_START = b'{\n  "read": '


def output_test(
    program: Program, output: str | None, errors: str | None, summary: str | None
) -> Callable[[str], bool]:
    """Tells whether a path below an input folder is one of the run's own outputs, given these flags."""
    named = {os.path.realpath(path) for path in (output, errors) if path}
    folder, stdout, written = output and os.path.realpath(output), identity(1), cache(WrittenList)
    ports, rules = (*program.outputs, ERRORS_PORT), program.span.source.name

    def is_output(path: str) -> bool:
        parent, name = os.path.split(real := os.path.realpath(path))
        if real in named or (stdout is not None and identity(path) == stdout):
            return True
        if summary and real == os.path.realpath(summary):
            with writing(summary), open(real, "rb") as file:
                return file.read(len(_SUMMARY_START)) in (_SUMMARY_START, b"")
        return parent == folder and written(parent).was_written(
            name, None if name.partition(".")[0] in ports else rules
        )

    return is_output


class OutputFolders:
    """The folders of a run's outputs. `on_wait` hears of an output that another run holds."""

    def __init__(
        self,
        program: Program,
        targets: OutputTargets,
        outputs: AtomicOutputs,
        input_folders: Collection[str],
        on_wait: Callable[[str], None],
    ) -> None:
        self._program, self._targets, self._outputs, self._on_wait = program, targets, outputs, on_wait
        self._locks: ExitStack | None = None
        self._lists: dict[str, dict[str, str | None]] = {}  # by folder, then by path: the port
        self._places: dict[str, str] = {}  # by the start of its hidden names, each place as it was named
        self._among_inputs: list[str] = []
        inputs = tuple(os.path.join(os.path.realpath(each), "") for each in input_folders)
        for port, path in targets.files.items():
            refuse_url(path)
            if is_special(path):
                continue
            is_named = not targets.folder or os.path.dirname(path) != os.path.dirname(
                os.path.join(targets.folder, "")
            )
            is_among_inputs = os.path.realpath(path).startswith(inputs)
            self._among_inputs += [path] if is_among_inputs else []
            if is_named and not is_among_inputs:
                self._places[hidden_beside(os.path.realpath(path), "rulelang")] = path
                continue
            folder = os.path.realpath(shown := os.path.dirname(path) or ".")
            self._lists.setdefault(folder, {})[path] = None if is_named else port
            self._places[os.path.join(folder, ".rulelang")] = shown
        self._journal = f"{next(iter(self._places), '')}-journal"

    def open(self, keeps_lock: bool) -> None:
        """Undo the commit of a killed run, and refuse to replace a source. Raises FileError."""
        if keeps_lock:
            self._lock()
        elif self._places and os.path.lexists(self._journal):
            self._lock()
            self.release()
        written = cache(WrittenList)
        for path in self._among_inputs:
            folder, name = os.path.split(path)
            if os.path.lexists(path) and not written(folder).was_written(name):
                raise FileError(
                    f"{path} is in a folder that this run reads, and no run wrote it as it is now",
                    "choose another output; or if it is only an old result, delete it",
                )

    @contextmanager
    def steady(self) -> Iterator[None]:
        """No other run commits during the block."""
        was_held = self._locks is not None
        self._lock()
        yield
        if not was_held:
            self.release()

    def _lock(self) -> None:
        if self._locks is not None:
            return
        self._locks = ExitStack()
        for start, shown in sorted(
            self._places.items()
        ):  # in one order, so that no two runs wait for each other
            with writing(shown):
                self._outputs.make_folder(os.path.dirname(start))
                self._locks.enter_context(locked(f"{start}-lock", partial(self._on_wait, shown)))
        own = set(map(os.path.realpath, self._targets.files.values()))
        for start, shown in self._places.items():
            with writing(shown):
                undo_killed_commit(f"{start}-journal", own)

    def commit(self, removes_stale: bool) -> Sequence[str]:
        """Make the outputs final, with the lists that name them. Gives the files that it removed."""
        if len(self._places) > 1 or self._lists:
            self._lock()
        rules, removed = self._program.span.source.name, list[str]()
        self._outputs.close_folders()
        for folder, files in self._lists.items():
            with writing(folder):
                written = WrittenList(folder)
                stale = written.stale(rules, (*self._program.outputs, ERRORS_PORT))
                is_own = removes_stale and any(files.values())
                gone = [path for path in stale if self._outputs.remove(path)] if is_own else []
                new = {
                    os.path.basename(path): (port, self._outputs.current(path))
                    for path, port in files.items()
                }
                self._outputs.open(written.path).write(written.updated(rules, new, gone))
            removed += gone
        self._outputs.commit(self._journal)
        self.release()
        return removed

    def release(self) -> None:
        if self._locks is not None:
            self._locks.close()
        self._locks = None
