"""The rules files that are served, each in its latest good version."""

import os
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress

from msgspec import Struct

from rulelang.analysis.params import shared_out
from rulelang.checker.files import unused_table
from rulelang.diagnostics import Refused, RulesError
from rulelang.formats.databases.address import address_of
from rulelang.io.files.paths import rules_files, stamp
from rulelang.io.files.stamped_files import StampedFiles
from rulelang.service.table_stamps import TableStamps, rows_stamp
from rulelang.service.versions import Context, Version, ignored_work, load_version, name_of

# A file is read only once it has stayed the same for so long.
SETTLE_SECONDS = 1.0

Stamps = dict[str, str]


class Entry(Struct, frozen=True):
    """A rules file. `problem` says why what is on disk is not in use. `stamps` are of all that it read."""

    path: str
    version: Version | None
    problem: str | None
    stamps: Stamps


class Catalog:
    """The entries by name. One is replaced whole, so that a request sees one version of all its files.

    `arguments` are files and folders. Raises RulesError or Refused if one cannot be served.
    """

    def __init__(self, arguments: Sequence[str], context: Context) -> None:
        self.entries: dict[str, Entry] = {}
        self._arguments = arguments
        self._context = context
        self._tables = TableStamps(context.tables)
        self._changes: dict[str, tuple[Stamps, float]] = {}  # by path: the stamps, and since when they hold
        self._fragments: set[str] = set()  # files of a folder that check only where they are included
        tried = [self._first(path) for path in rules_files(arguments)]
        included = {name for entry, _ in tried if entry.version for name in entry.stamps}
        for entry, error in tried:
            if error and (entry.path in arguments or os.path.abspath(entry.path) not in included):
                raise error
            if error:
                self._fragments.add(entry.path)
            elif (other := self.entries.setdefault(name_of(entry.path), entry)) is not entry:
                raise Refused(_same_name(other.path, entry.path), "rename one of them")
        # A slip in the name of a param or a table must not leave the default in use.
        shared_out(context.params, [each.program for each in self.versions])
        if fault := unused_table([each.compiled.files for each in self.versions]):
            raise Refused(*fault)

    @property
    def versions(self) -> list[Version]:
        return [entry.version for entry in self.entries.values() if entry.version]

    def _first(self, path: str) -> tuple[Entry, RulesError | Refused | None]:
        entry, error = self._load(path)
        if busy := next(filter(is_being_written, entry.stamps), None):
            error = Refused(f"{busy} is being written", "start again once that has ended")
        return entry, error

    def _load(self, path: str) -> tuple[Entry, RulesError | Refused | None]:
        files = StampedFiles(tables=self._context.tables)
        try:
            return Entry(path, load_version(path, files, self._context), None, self._read(files)), None
        except (RulesError, Refused) as error:
            return Entry(path, None, _cause(error), self._read(files)), error

    def _read(self, files: StampedFiles) -> Stamps:
        """The stamps of what has just been read."""
        tables = {name: rows_stamp(files.read_so_far.get(name)) for name in files.stamps if address_of(name)}
        for name in tables:
            self._tables.forget(name)
        return files.stamps | tables

    def _stamps(self, names: Iterable[str]) -> Stamps:
        return {
            name: self._tables.of(name, address) if (address := address_of(name)) else stamp(name)
            for name in names
        }

    def refresh(self, tell: Callable[[str], None]) -> None:
        """Take up the files that have changed or are new. `tell` hears what came of each."""
        paths = {entry.path: entry for entry in self.entries.values()}
        with suppress(OSError):
            new = [path for path in rules_files(self._arguments, may_be_none=True) if path not in paths]
            for path in set(new) - self._fragments:
                paths[path] = Entry(path, None, None, {os.path.abspath(path): ""})
        for old in paths.values():
            if (stamps := self._stamps(old.stamps)) != old.stamps and self._has_settled(old.path, stamps):
                self._reload(old, tell)

    def _has_settled(self, path: str, stamps: Stamps) -> bool:
        if path not in self._changes or self._changes[path][0] != stamps:
            self._changes[path] = stamps, time.monotonic()
        is_still = time.monotonic() - self._changes[path][1] >= SETTLE_SECONDS
        return is_still and not any(map(is_being_written, stamps))

    def _reload(self, old: Entry, tell: Callable[[str], None]) -> None:
        new, name = self._load(old.path)[0], name_of(old.path)
        # It may name a file that the old one did not, and a file may have changed while it was read.
        if self._stamps(new.stamps) != new.stamps or not self._has_settled(old.path, new.stamps):
            self._replace(Entry(old.path, old.version, old.problem, dict.fromkeys(new.stamps, "?")))
        elif (other := self.entries.get(name, old)).path != old.path:
            self._fragments.add(old.path)
            tell(f"{old.path} is not served: {_same_name(other.path, old.path)}")
        elif new.version is None:
            self._replace(Entry(old.path, old.version, new.problem, new.stamps))
            state = f"stays at version {old.version.id}" if old.version else "is not served"
            tell(f"{old.path} {state}: {new.problem}")
        else:
            self._replace(new)
            tell(f"{old.path} is served as version {new.version.id}")
            if warning := ignored_work(new.version.program):
                tell(warning)

    def _replace(self, entry: Entry) -> None:
        """The dict is replaced too, as requests read it on another thread."""
        if self.entries.get(name := name_of(entry.path), entry).path == entry.path:
            self.entries = self.entries | {name: entry}


def _same_name(first: str, second: str) -> str:
    return f"{first} and {second} would both be /v1/{name_of(first)}"


def _cause(error: RulesError | Refused) -> str:
    if isinstance(error, Refused):
        return str(error)
    first, more = error.diagnostics[0], len(error.diagnostics) - 1
    return f"{first.span.place}: {first.message}" + (f"; and {more:,} more" if more else "")


def is_being_written(path: str) -> bool:
    """Whether a program has the file open for writing. Only Linux tells, and only to its owner or root."""
    if sys.platform != "linux":
        return False
    import fcntl
    import signal

    try:
        with open(path, "rb") as file:
            # A writer that comes during the lease sends a signal, which by default would end this process.
            fcntl.fcntl(file, fcntl.F_SETSIG, signal.SIGURG)
            fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_RDLCK)
    except (OSError, ValueError) as error:
        return isinstance(error, BlockingIOError)
    return False
