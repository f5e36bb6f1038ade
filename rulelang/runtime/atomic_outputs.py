"""Output files that appear under their final names only when the run has succeeded."""

import io
import os
import secrets
import shutil
import signal
import stat
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import IO, Any

from rulelang.formats.common.errors import FileError, reason
from rulelang.formats.common.streams import STANDARD_STREAM, compressed

Identity = tuple[int, int]


def identity(file: str | int) -> Identity | None:
    """What tells a regular file from all others, by whichever name or link it is reached."""
    with suppress(OSError, ValueError):
        status = os.stat(file)
        return (status.st_dev, status.st_ino) if stat.S_ISREG(status.st_mode) else None
    return None


@contextmanager
def writing(name: str) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise FileError(f"cannot write {name}: {reason(error)}") from None


class _NamedFile(io.FileIO):
    """A file whose faults name the output, not the temporary file."""

    shown: str

    def write(self, data: Any) -> int:
        with writing(self.shown):
            return super().write(data)


class AtomicOutputs:
    """Output files that are written under hidden names, and renamed together.

    `protected` are the files that the run reads; `-` is standard input.
    """

    def __init__(self, protected: Iterable[str]) -> None:
        self._protected = {identity(0 if path == STANDARD_STREAM else path): path for path in protected}
        self._protected.pop(None, None)
        self._layers: list[tuple[str, IO[bytes]]] = []  # to close, outermost first
        self._direct: list[IO[bytes]] = []
        self._moves: dict[str, str] = {}  # by final path, the temporary one
        self._new_folders: list[str] = []

    def open(self, path: str, compression: str | None = None) -> IO[bytes]:
        to_stdout = path == STANDARD_STREAM
        shown = "standard output" if to_stdout else path
        if read := self._protected.get(identity(1 if to_stdout else path)):
            raise FileError(
                f"writing {shown} would overwrite {read}, which this run reads", "choose another name"
            )
        with writing(shown):
            # A pipe or a device has no earlier result to keep, and must not be replaced by a file.
            direct = to_stdout or path.startswith("/dev/fd/") or path in ("/dev/stdout", "/dev/stderr")
            direct = direct or (os.path.exists(path) and not os.path.isfile(path))
            raw = (
                _NamedFile(1 if to_stdout else path, "a", closefd=not to_stdout)
                if direct
                else self._stage(path)
            )
        raw.shown = shown
        file: IO[bytes] = io.BufferedWriter(raw)
        outer = compressed(file, compression, "wb")
        self._layers += [(shown, layer) for layer in dict.fromkeys((outer, file))]
        # Flushing the compressor too would make its bytes depend on how the records came.
        self._direct += [file] if direct else []
        return outer

    def _stage(self, path: str) -> _NamedFile:
        final = os.path.realpath(path)
        if final in self._moves:
            raise FileError(f"two outputs of this run would both be {path}", "give each its own name")
        # Replacing a file takes only the right to write in its folder.
        if os.path.exists(final) and not os.access(final, os.W_OK):
            raise FileError(f"cannot write {path}: it is read-only")
        folder, name = os.path.split(final)
        self._make_folder(folder)
        self._moves[final] = temporary = os.path.join(folder, f".{name[:40]}.{secrets.token_hex(4)}.part")
        file = _NamedFile(temporary, "x")
        if os.path.exists(final):
            shutil.copymode(final, temporary)
        return file

    def _make_folder(self, folder: str) -> None:
        if not os.path.lexists(folder):
            self._make_folder(os.path.dirname(folder))
            os.mkdir(folder)
            self._new_folders.append(folder)

    def flush(self) -> None:
        """Let whoever reads a pipe have what there is."""
        for file in self._direct:
            file.flush()

    def commit(self) -> None:
        for shown, file in self._layers:
            with writing(shown):
                file.close()
        with _undisturbed():  # so that the results are all old or all new
            for final, temporary in self._moves.items():
                with writing(final):
                    os.replace(temporary, final)
            self._moves, self._new_folders = {}, []

    def discard(self) -> None:
        """Remove all that has not been committed."""
        with _undisturbed():
            for temporary in self._moves.values():
                with suppress(OSError):
                    os.remove(temporary)
            for folder in reversed(self._new_folders):
                with suppress(OSError):
                    os.rmdir(folder)
        for _, file in self._layers:
            with suppress(OSError, FileError, ValueError):
                file.close()


def write_whole(path: str, content: bytes, protected: Iterable[str] = ()) -> None:
    """Write one file, or leave it as it was. Raises FileError."""
    outputs = AtomicOutputs(protected)
    try:
        outputs.open(path).write(content)
        outputs.commit()
    finally:
        outputs.discard()


@contextmanager
def _undisturbed() -> Iterator[None]:
    """Hold back Ctrl-C and a plain `kill` until the block is done."""
    if threading.current_thread() is not threading.main_thread():  # signals go only to that one
        yield
        return
    held: list[int] = []
    before = {
        number: signal.signal(number, lambda number, _: held.append(number))
        for number in (signal.SIGINT, signal.SIGTERM)
    }
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
    if held:
        signal.raise_signal(held[0])
