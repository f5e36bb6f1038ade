"""Output files that appear under their final names only when the run has succeeded."""

import io
import os
import re
import secrets
import shutil
import signal
import stat
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from typing import IO, Any

from rulelang.formats.databases.address import file_of
from rulelang.formats.digests import Digest
from rulelang.formats.errors import FileError, reason
from rulelang.formats.streams import STANDARD_STREAM, compressed
from rulelang.io.manifest import FileEntry
from rulelang.values.text import nfc

Identity = tuple[int, int]
WRITTEN_LIST = ".rulelang-files"


def identity(file: str | int) -> Identity | None:
    """What tells a regular file from all others, by whichever name or link it is reached."""
    with suppress(OSError, ValueError):
        status = os.stat(file)
        return (status.st_dev, status.st_ino) if stat.S_ISREG(status.st_mode) else None
    return None


def is_direct(path: str) -> bool:
    """A pipe or a device has no earlier result to keep, and must not be replaced by a file."""
    is_stream = path.startswith("/dev/fd/") or path in (STANDARD_STREAM, "/dev/stdout", "/dev/stderr")
    return is_stream or (os.path.exists(path) and not os.path.isfile(path))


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
    digest: Digest | None = None  # of the bytes that have passed in order
    is_direct = False  # it is written under its final name

    def write(self, data: Any) -> int:
        with writing(self.shown):
            ahead = self.tell() - self.digest.size if self.digest and not self.is_direct else 0
            count = super().write(data)
        if ahead < 0:  # a zip file goes back to fill in its headers
            self.digest = Digest()
        elif self.digest and not ahead:
            self.digest.add(memoryview(data).cast("B")[:count])
        return count

    def entry(self) -> FileEntry:
        """Once it is closed."""
        assert self.digest is not None
        if not self.is_direct:
            with writing(self.shown), io.FileIO(self.name) as file:
                self.digest.add_rest(file, os.fstat(file.fileno()).st_size)
        return FileEntry(self.shown, self.digest.size, self.digest.text)


class StagedFolder:
    """The new files of a folder that is replaced whole. A hidden list in it says which ones a run wrote.

    Raises FileError if the folder holds anything else, or one of the files in `kept`.
    """

    def __init__(self, path: str, kept: Iterable[str], digests: bool = False) -> None:
        self.entries: list[FileEntry] = []
        self._digests = digests
        self.final, self._shown = os.path.realpath(path), path
        self._names: list[str] = []
        self._refuse_others(kept)
        self.temporary = _hidden_beside(self.final, "part")
        os.mkdir(self.temporary)
        if os.path.isdir(self.final):
            shutil.copymode(self.final, self.temporary)

    def _refuse_others(self, kept: Iterable[str]) -> None:
        def refuse(reason: str) -> FileError:
            return FileError(
                f"cannot replace the folder {self._shown}: {reason}",
                "move that away, or choose another folder with -o",
            )

        if used := next(
            (path for path in kept if os.path.realpath(path).startswith(self.final + os.sep)), None
        ):
            raise refuse(f"it holds {used}, which this run uses")
        if not os.path.exists(self.final):
            return
        if not os.path.isdir(self.final):
            raise refuse("a file has its name")
        written = [WRITTEN_LIST, ".DS_Store"]
        with (
            suppress(OSError),
            open(os.path.join(self.final, WRITTEN_LIST), encoding="utf-8", errors="replace") as file,
        ):
            written += file.read().split("\n")
        known = set(map(nfc, written))
        for entry in sorted(os.scandir(self.final), key=lambda entry: entry.name):
            if nfc(entry.name) not in known or not entry.is_file(follow_symlinks=False):
                raise refuse(f"it holds {entry.name}, which no run wrote")
            if not os.access(entry.path, os.W_OK):
                raise refuse(f"{entry.name} in it is read-only")

    @contextmanager
    def open(self, name: str, compression: str | None) -> Iterator[IO[bytes]]:
        self._names.append(name)
        with writing(shown := os.path.join(self._shown, name)):
            raw = _NamedFile(os.path.join(self.temporary, name), "x")
            raw.shown, raw.digest = shown, Digest() if self._digests else None
            with io.BufferedWriter(raw) as file, compressed(file, compression, "wb") as outer:
                yield outer
        self.entries += [raw.entry()] if self._digests else []

    def close(self, kept: Iterable[str]) -> None:
        """Files may have come into the folder while the run went on."""
        with writing(self._shown):
            self._refuse_others(kept)
            with open(os.path.join(self.temporary, WRITTEN_LIST), "w", encoding="utf-8") as file:
                file.writelines(f"{name}\n" for name in self._names)


class AtomicOutputs:
    """Output files that are written under hidden names, and renamed together.

    `protected` are the files that the run reads; `-` is standard input.
    """

    def __init__(self, protected: Iterable[str], digests: bool = False) -> None:
        self._digests = digests
        self._files: list[_NamedFile] = []
        self._protected: dict[Identity | None, str] = {}
        self.protect(protected)
        self._layers: list[tuple[str, IO[bytes]]] = []  # to close, outermost first
        self._direct: list[IO[bytes]] = []
        self._direct_names: list[str] = []
        self._moves: dict[str, str] = {}  # by final path, the temporary one
        self._new_folders: list[str] = []
        self._folders: list[StagedFolder] = []
        self._written: dict[Identity | None, str] = {}

    def protect(self, paths: Iterable[str]) -> None:
        self._protected |= {identity(0 if path == STANDARD_STREAM else file_of(path)): path for path in paths}
        self._protected.pop(None, None)

    def open(self, path: str, compression: str | None = None) -> IO[bytes]:
        to_stdout = path == STANDARD_STREAM
        shown = "standard output" if to_stdout else path
        if read := self._protected.get(identity(1 if to_stdout else path)):
            raise FileError(
                f"writing {shown} would overwrite {read}, which this run reads", "choose another name"
            )
        _refuse_url(path)
        # The shell may have opened for standard output the very file that another output would replace.
        if (own := identity(1 if to_stdout else path)) and (
            other := self._written.setdefault(own, shown)
        ) != shown:
            raise FileError(
                f"{other} and {shown} are one file, so one would replace the other", "give each its own name"
            )
        with writing(shown):
            direct = is_direct(path)
            raw = (
                _NamedFile(1 if to_stdout else path, "a", closefd=not to_stdout)
                if direct
                else self._stage(path)
            )
        raw.shown, raw.is_direct, raw.digest = shown, direct, Digest() if self._digests else None
        self._files.append(raw)
        file: IO[bytes] = io.BufferedWriter(raw)
        outer = compressed(file, compression, "wb")
        self._layers += [(shown, layer) for layer in dict.fromkeys((outer, file))]
        # Flushing the compressor too would make its bytes depend on how the records came.
        self._direct += [file] if direct else []
        self._direct_names += [shown] if direct else []
        return outer

    def open_folder(self, path: str) -> StagedFolder:
        """A folder that replaces the one at this path, whole."""
        _refuse_url(path)
        with writing(path):
            self._make_folder(os.path.dirname(os.path.realpath(path)))
            self._folders.append(StagedFolder(path, [*self._protected.values(), *self._moves], self._digests))
        return self._folders[-1]

    def _stage(self, path: str) -> _NamedFile:
        final = os.path.realpath(path)
        if final in self._moves:
            raise FileError(f"two outputs of this run would both be {path}", "give each its own name")
        # Replacing a file takes only the right to write in its folder.
        if os.path.exists(final) and not os.access(final, os.W_OK):
            raise FileError(f"cannot write {path}: it is read-only")
        self._make_folder(os.path.dirname(final))
        self._moves[final] = temporary = _hidden_beside(final, "part")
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

    def close(self) -> None:
        for shown, file in self._layers:
            with writing(shown):
                file.close()

    def entries(self) -> list[FileEntry]:
        """Of all files, once they are closed. There are none unless digests were asked for."""
        in_folders = [entry for folder in self._folders for entry in folder.entries]
        return [*(file.entry() for file in self._files if file.digest), *in_folders]

    def commit(self) -> None:
        self.close()
        for folder in self._folders:
            folder.close(self._moves)
        with _undisturbed():
            _replace_all({**self._moves, **{folder.final: folder.temporary for folder in self._folders}})
            self._moves, self._new_folders, self._folders = {}, [], []

    def discard(self) -> None:
        """Remove all that has not been committed."""
        # Windows removes no file that is open. Closing a pipe can wait, so that comes last.
        self._close([layer for layer in self._layers if layer[0] not in self._direct_names])
        with _undisturbed():
            for staged in self._folders:
                shutil.rmtree(staged.temporary, ignore_errors=True)
            for temporary in self._moves.values():
                with suppress(OSError):
                    os.remove(temporary)
            for folder in reversed(self._new_folders):
                with suppress(OSError):
                    os.rmdir(folder)
        self._close(self._layers)

    @staticmethod
    def _close(layers: Iterable[tuple[str, IO[bytes]]]) -> None:
        for _, file in layers:
            with suppress(OSError, FileError, ValueError):
                file.close()


def _refuse_url(path: str) -> None:
    if re.match(r"[A-Za-z][A-Za-z0-9+.-]+://", path):
        raise FileError(
            f"cannot write {path}: it is a URL, and outputs are local",
            "write a local file, and then copy it there",
        )


def _hidden_beside(path: str, ending: str) -> str:
    folder, name = os.path.split(path)
    return os.path.join(folder, f".{name[:40]}.{secrets.token_hex(4)}.{ending}")


def _replace_all(moves: Mapping[str, str]) -> None:
    """Give each temporary file or folder its final name. If one fails, the results are all as they were."""
    earlier: dict[str, str] = {}
    with ExitStack() as undo:
        for final, temporary in moves.items():
            with writing(final):
                if os.path.lexists(final) and (len(moves) > 1 or os.path.isdir(final)):
                    _keep_aside(final, earlier.setdefault(final, _hidden_beside(final, "old")))
                    undo.callback(_put_back, earlier[final], final)
                    os.replace(temporary, final)
                else:
                    os.replace(temporary, final)
                    undo.callback(_remove, final)
        undo.pop_all()
    for path in earlier.values():
        _remove(path)


def _keep_aside(path: str, aside: str) -> None:
    """With a link, a reader never finds the file missing."""
    try:
        os.link(path, aside)
    except OSError:
        os.replace(path, aside)


def _put_back(aside: str, path: str) -> None:
    if os.path.isdir(path):
        _remove(path)
    with suppress(OSError):
        # A file that could not be replaced, as one that is open in Excel, is still in its place.
        if not (os.path.exists(path) and os.path.samefile(aside, path)):
            os.replace(aside, path)
        _remove(aside)


def _remove(path: str) -> None:
    with suppress(OSError):
        shutil.rmtree(path) if os.path.isdir(path) else os.remove(path)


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
