"""Output files that appear under their final names only when the run has succeeded."""

import glob
import io
import os
import re
import secrets
import shutil
import signal
import stat
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import IO, Any

from rulelang.formats.databases.address import file_of
from rulelang.formats.digests import Digest
from rulelang.formats.errors import FileError, cannot_write
from rulelang.formats.streams import STANDARD_STREAM, compressed
from rulelang.io.files.journal import hidden_beside, remove, replace_all
from rulelang.io.manifest import FileEntry
from rulelang.values.text import nfc

Identity = tuple[int, int | str]
WRITTEN_LIST = ".rulelang-files"
_UNLISTED = (WRITTEN_LIST, ".DS_Store")


def identity(file: str | int) -> Identity | None:
    """What tells a regular file from all others, by whichever name or link it is reached."""
    with suppress(OSError, ValueError):
        status = os.stat(file)
        if stat.S_ISREG(status.st_mode) and status.st_ino:
            return status.st_dev, status.st_ino
        if stat.S_ISREG(status.st_mode) and isinstance(file, str):  # some network drives number no file
            return status.st_dev, os.path.normcase(os.path.realpath(file))
    return None


def is_special(path: str) -> bool:
    """Whether it is a pipe or a device, which has no earlier result, and must not be replaced by a file."""
    if path in (STANDARD_STREAM, "/dev/stdout", "/dev/stderr") or path.startswith("/dev/fd/"):
        return True
    try:
        mode = os.stat(path).st_mode  # once, as another run may be making it
    except (OSError, ValueError):
        return False
    return not (stat.S_ISREG(mode) or stat.S_ISDIR(mode))


def foreign_entry(folder: str) -> str | None:
    """The first name in the folder of a port with `files by` that no run wrote."""
    written = list(_UNLISTED)
    with (
        suppress(OSError),
        open(os.path.join(folder, WRITTEN_LIST), encoding="utf-8", errors="replace") as file,
    ):
        written += file.read().split("\n")
    known = set(map(nfc, written))
    with os.scandir(folder) as entries:
        others = [
            each.name
            for each in entries
            if nfc(each.name) not in known or not each.is_file(follow_symlinks=False)
        ]
    return min(others, default=None)


@contextmanager
def writing(name: str) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise cannot_write(name, error) from None


class _NamedFile(io.FileIO):
    """A file whose faults name the output, not the temporary file."""

    shown: str
    digest: Digest | None = None  # of the bytes that have passed in order
    is_direct = False  # it is a pipe or a device
    is_durable = False  # it holds earlier records too, so it must be on the disk before it replaces them

    def close(self) -> None:
        try:
            if self.is_durable and not self.closed:
                os.fsync(self.fileno())
        finally:
            super().close()

    def write(self, data: Any) -> int:
        with writing(self.shown):
            ahead = self.tell() - self.digest.size if self.digest and not self.is_direct else 0
            count = super().write(data)
        if ahead < 0:  # it has been started again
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

    Raises FileError if the folder holds anything else, or one of the files in `kept`. If the run `appends`,
    the `earlier` files that it does not write again stay.
    """

    def __init__(self, path: str, kept: Iterable[str], digests: bool, appends: bool) -> None:
        self.entries: list[FileEntry] = []
        self._digests = digests
        self.final, self._shown = os.path.realpath(path), path
        self._names: list[str] = []
        self._refuse_others(kept)
        present = os.listdir(self.final) if appends and os.path.isdir(self.final) else ()
        self.earlier = {nfc(name): name for name in sorted(present) if name not in _UNLISTED}
        self.temporary = _temporary_beside(self.final, appends)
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
        if foreign := foreign_entry(self.final):
            raise refuse(f"it holds {foreign}, which no run wrote")
        for name in sorted(os.listdir(self.final)):
            if not os.access(os.path.join(self.final, name), os.W_OK):
                raise refuse(f"{name} in it is read-only")

    @contextmanager
    def open(self, name: str, compression: str | None) -> Iterator[IO[bytes]]:
        self._names.append(name)
        with writing(shown := os.path.join(self._shown, name)):
            raw = _NamedFile(os.path.join(self.temporary, name), "x")
            raw.shown, raw.digest = shown, Digest() if self._digests else None
            raw.is_durable = nfc(name) in self.earlier
            with io.BufferedWriter(raw) as file, compressed(file, compression, "wb") as outer:
                yield outer
        self.entries += [raw.entry()] if self._digests else []

    def close(self, kept: Iterable[str]) -> None:
        """Files may have come into the folder while the run went on."""
        with writing(self._shown):
            self._refuse_others(kept)
            for key in sorted(self.earlier.keys() - set(map(nfc, self._names))):
                self._names.append(name := self.earlier[key])
                old, new = (os.path.join(folder, name) for folder in (self.final, self.temporary))
                try:
                    os.link(old, new)
                except OSError:
                    shutil.copy2(old, new)
            with open(os.path.join(self.temporary, WRITTEN_LIST), "w", encoding="utf-8") as file:
                file.writelines(f"{name}\n" for name in self._names)


class AtomicOutputs:
    """Output files that are written under hidden names, and renamed together.

    `protected` are the files that the run reads; `-` is standard input. A run that `appends` holds the lock
    of its outputs throughout.
    """

    def __init__(self, protected: Iterable[str], digests: bool = False, appends: bool = False) -> None:
        self._digests, self._appends = digests, appends
        self._removed: list[str] = []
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

    def open(self, path: str, compression: str | None = None, is_live: bool = False) -> IO[bytes]:
        """A file that `is_live` is written under its final name, and stays however the run ends."""
        to_stdout = path == STANDARD_STREAM
        shown = "standard output" if to_stdout else path
        if read := self._protected.get(identity(1 if to_stdout else path)):
            raise FileError(
                f"writing {shown} would overwrite {read}, which this run reads", "choose another name"
            )
        refuse_url(path)
        # The shell may have opened for standard output the very file that another output would replace.
        if (own := identity(1 if to_stdout else path)) and (
            other := self._written.setdefault(own, shown)
        ) != shown:
            raise FileError(
                f"{other} and {shown} are one file, so one would replace the other", "give each its own name"
            )
        with writing(shown):
            if special := is_special(path) or os.path.isdir(path):
                raw = _NamedFile(1 if to_stdout else path, "a", closefd=not to_stdout)
            else:
                raw = self._create(path, is_live)
        raw.shown, raw.is_direct, raw.digest = shown, special, Digest() if self._digests else None
        direct = special or is_live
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
        refuse_url(path)
        with writing(path):
            self.make_folder(os.path.dirname(os.path.realpath(path)))
            kept = [*self._protected.values(), *self._moves]
            self._folders.append(StagedFolder(path, kept, self._digests, self._appends))
        return self._folders[-1]

    def _create(self, path: str, is_live: bool) -> _NamedFile:
        final = os.path.realpath(path)
        if final in self._moves:
            raise FileError(f"two outputs of this run would both be {path}", "give each its own name")
        # Replacing a file takes only the right to write in its folder.
        if os.path.exists(final) and not os.access(final, os.W_OK):
            raise FileError(f"cannot write {path}: it is read-only")
        self.make_folder(os.path.dirname(final))
        if is_live:
            return _NamedFile(final, "w")
        self._moves[final] = temporary = _temporary_beside(final, self._appends)
        file = _NamedFile(temporary, "x")
        file.is_durable = self._appends
        if os.path.exists(final):
            shutil.copymode(final, temporary)
        return file

    def make_folder(self, folder: str) -> None:
        if not os.path.lexists(folder):
            self.make_folder(os.path.dirname(folder))
            os.makedirs(folder, exist_ok=True)  # another run may be making it too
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

    def current(self, path: str) -> str:
        """Where the new content of an output is, until the commit."""
        folders = {folder.final: folder.temporary for folder in self._folders}
        return self._moves.get(final := os.path.realpath(path)) or folders.get(final, final)

    def remove(self, path: str) -> bool:
        """Have the commit remove a file or a folder, unless the run uses it or it is read-only."""
        used = [
            os.path.join(os.path.realpath(each), "") for each in (*self._protected.values(), *self._moves)
        ]
        if any(each.startswith(os.path.join(path, "")) for each in used) or not os.access(path, os.W_OK):
            return False
        self._removed.append(path)
        return True

    def close_folders(self) -> None:
        for folder in self._folders:
            folder.close(self._moves)

    def commit(self, journal: str | None = None) -> None:
        """More than one file takes a `journal`, the lock that goes with it, and `close_folders` before."""
        self.close()
        moves: dict[str, str | None] = {**self._moves, **dict.fromkeys(self._removed)}
        moves |= {folder.final: folder.temporary for folder in self._folders}
        with undisturbed():
            if journal and len(moves) > 1:
                replace_all(moves, journal)
            else:
                for final, temporary in self._moves.items():
                    with writing(final):
                        os.replace(temporary, final)
            self._moves, self._new_folders, self._folders = {}, [], []

    def discard(self, release: Callable[[], None] = lambda: None) -> None:
        """Remove all that has not been committed. `release` takes the locks out of the folders."""
        # Windows removes no file that is open. Closing a pipe can wait, so that comes last.
        self._close([layer for layer in self._layers if layer[0] not in self._direct_names])
        with undisturbed():
            for staged in self._folders:
                shutil.rmtree(staged.temporary, ignore_errors=True)
            for temporary in self._moves.values():
                with suppress(OSError):
                    os.remove(temporary)
            release()
            for folder in reversed(self._new_folders):
                with suppress(OSError):
                    os.rmdir(folder)
        self._close(self._layers)

    @staticmethod
    def _close(layers: Iterable[tuple[str, IO[bytes]]]) -> None:
        for _, file in layers:
            with suppress(OSError, FileError, ValueError):
                file.close()


def refuse_url(path: str) -> None:
    if re.match(r"[A-Za-z][A-Za-z0-9+.-]+://", path):
        raise FileError(
            f"cannot write {path}: it is a URL, and outputs are local",
            "write a local file, and then copy it there",
        )


def _temporary_beside(path: str, is_alone: bool) -> str:
    """A run that `is_alone` holds the lock throughout, so it can clear away what a killed one left."""
    start, ending = hidden_beside(path, ""), ".append" if is_alone else ".part"
    for left in glob.glob(f"{glob.escape(start)}{'[0-9a-f]' * 8}{ending}") if is_alone else ():
        remove(left)
    return f"{start}{secrets.token_hex(4)}{ending}"


def write_whole(path: str, content: bytes, protected: Iterable[str] = ()) -> None:
    """Write one file, or leave it as it was. Raises FileError."""
    outputs = AtomicOutputs(protected)
    try:
        outputs.open(path).write(content)
        outputs.commit()
    finally:
        outputs.discard()


@contextmanager
def undisturbed() -> Iterator[None]:
    """Hold back Ctrl-C and a plain `kill` until the block is done."""
    if threading.current_thread() is not threading.main_thread():  # signals go only to that one
        yield
        return
    held: list[int] = []
    before = {
        number: signal.signal(number, lambda number, _: held.append(number))
        for number in (signal.SIGINT, signal.SIGTERM, getattr(signal, "SIGHUP", None))
        if number
    }
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
    if held:
        signal.raise_signal(held[0])
