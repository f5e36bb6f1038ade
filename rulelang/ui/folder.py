"""The files that the visual editor may touch: those below its folder, and those that it was given."""

import os
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice

from rulelang.diagnostics import Refused
from rulelang.formats import format_of
from rulelang.formats.databases.address import address_of, file_of, is_url
from rulelang.formats.databases.sqlite import table_names
from rulelang.io.databases.source import DatabaseSource
from rulelang.io.sources import database_named
from rulelang.ui.replies import Listing

_MOST_LISTED = 500
_DEEPEST_LISTED = 3
_OUTSIDE = "it lies outside the folder in which the editor was started"


class Folder:
    """Names are relative to the current folder, or absolute. Links are followed before a name is judged.

    `database` is one that the command was given. The page can name no other server, and gets no password.
    """

    def __init__(self, given: Iterable[str], database: DatabaseSource | None = None) -> None:
        self._database = database
        self.path = os.path.realpath(".")
        self._roots = [self.path, *(os.path.realpath(file_of(name)) for name in given)]

    def holds(self, name: str) -> bool:
        path = os.path.realpath(file_of(name)) if "\0" not in name else ""
        return any(path == root or path.startswith(os.path.join(root, "")) for root in self._roots)

    def was_given(self, name: str) -> bool:
        return os.path.realpath(name) in self._roots[1:]

    def checked(self, name: str) -> str:
        if not self.holds(name):
            raise Refused(f"cannot use {name}: {_OUTSIDE}", "start `rulelang ui` in a folder that holds it")
        return name

    def database(self, name: str) -> DatabaseSource | None:
        """The source for the name of a table; None for that of a file."""
        if self._database and name == str(self._database.address):
            return self._database
        if is_url(name):
            raise Refused("the editor reads only a server that it was started with", "pass it with --data")
        return database_named(self.checked(name), None, None)

    def listing(self) -> Listing:
        names = list(islice(self._names(), _MOST_LISTED))
        return {
            "rules": [name for name in names if name.endswith(".rules")],
            "data": [name for name in names if not name.endswith(".rules")],
        }

    def _names(self) -> Iterator[str]:
        level = [""]
        for _ in range(_DEEPEST_LISTED):
            below = []
            for folder in level[:_MOST_LISTED]:
                _, folders, files = next(os.walk(folder or "."), ("", [], []))
                below += [f"{folder}{name}/" for name in sorted(folders) if _is_listed(name)]
                for name in (folder + name for name in sorted(files) if _is_listed(name)):
                    if (name.endswith(".rules") or format_of(name)) and self.holds(name):
                        yield name
                    elif address_of(name) and self.holds(name):
                        yield from (f"{name}#{table}" for table in table_names(name) if table.isprintable())
            level = [folder for folder in below if self.holds(folder)]


def _is_listed(name: str) -> bool:
    return (
        not name.startswith((".", "_", "~$")) and name not in ("node_modules", "venv") and name.isprintable()
    )


class OutsideFiles(Mapping[str, bytes]):
    """Stands in for every file outside the folder, so that a check finds it unreadable and never opens it."""

    def __init__(self, folder: Folder) -> None:
        self._folder = folder

    def __contains__(self, path: object) -> bool:
        return not self._folder.holds(str(path))

    def __getitem__(self, path: str) -> bytes:
        raise ValueError(_OUTSIDE) if path in self else KeyError(path)

    def __iter__(self) -> Iterator[str]:
        return iter(())

    def __len__(self) -> int:
        return 0

    def __bool__(self) -> bool:
        return True
