"""The checker's only way to other files: includes and rule tables."""

import os
from collections.abc import Hashable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from rulelang import limits
from rulelang.formats.databases.address import ServerUrl, address_of, file_of, is_url, without_passwords
from rulelang.formats.errors import FileError
from rulelang.wording import listed

if TYPE_CHECKING:
    from rulelang.tables.sheet import Sheet


class UsedTable(NamedTuple):
    """A table as it was read. `written` is its name in the rules, and `keys` tell its rows apart."""

    written: str
    sheet: "Sheet"
    keys: tuple[str, ...]


class Files:
    """Reads each file once and remembers it, so that loaded rules can travel with all they need.

    `known` holds files by absolute path; they are used in place of what is on disk.
    `tables` has, for a table that the rules name, the name of another or the bytes of a Parquet file.
    If it is `confined`, the rules can name only files inside `folder`.
    """

    def __init__(
        self,
        known: Mapping[str, bytes] | None = None,
        folder: str | None = None,
        tables: Mapping[str, str | bytes] | None = None,
        confined: bool = False,
    ) -> None:
        self._confined = confined
        self.tables = {
            name: other if isinstance(other, bytes) else without_passwords(other)
            for name, other in (tables or {}).items()
        }
        self.replaced: set[str] = set()  # the keys of `tables` that were used
        self.named_tables: list[str] = []
        self.used_tables: list[UsedTable] = []
        self.table_files: set[str] = set()  # the paths of those, and of any that take their place
        self.folder = folder or os.getcwd()
        self.read_so_far: dict[str, bytes] = {}
        self.given: dict[str, bytes] = {}  # the tables in use that are no files, by name
        self.row_counts: dict[str, int] = {}  # of those that came from a database, by their key here
        self.database_tables: set[Hashable] = set()  # those that were read, as `TableId`
        self.asked_for: set[str] = set()  # those that could not be read too
        self._known = known or {}

    def absolute(self, name: str) -> str:
        return name if isinstance(name, ServerUrl) else os.path.normpath(os.path.join(self.folder, name))

    def shown(self, path: str) -> str:
        """An absolute path, made relative if it lies in `folder`."""
        return path.removeprefix(os.path.join(self.folder, ""))

    def table(self, written: str, name: str) -> str | bytes:
        """The table that the rules call `written`: the file `name`, unless another takes its place."""
        if is_url(written):
            hint = 'write a name such as "rates.csv", and run with `--table rates.csv=URL#TABLE`'
            raise FileError("a rules file cannot name a server", hint)
        self.named_tables.append(written)
        self.table_files.add(self.absolute(name))
        for named, other in self.tables.items():
            if named in (written, os.path.basename(written)) or self.absolute(named) == self.absolute(name):
                self.replaced.add(named)
                self.given |= {named: other} if isinstance(other, bytes) else {}
                self.table_files |= {self.absolute(other)} if isinstance(other, str) else set()
                return other
        return self.allowed(name)

    def allowed(self, name: str) -> str:
        """A name that the rules gave. Raises ValueError if they may not read that file."""
        if self._confined and not Path(os.path.realpath(file_of(self.absolute(name)))).is_relative_to(
            os.path.realpath(self.folder)
        ):
            raise ValueError("it lies outside the folder `base`, which `loads` keeps the rules to")
        return name

    def read(self, name: str) -> bytes:
        """Raises OSError, or ValueError for a name that no file can have."""
        self.asked_for.add(path := self.absolute(name))
        if path not in self.read_so_far:
            self.read_so_far[path] = self._known[path] if path in self._known else self.stored(path)
        return self.read_so_far[path]

    def stored(self, path: str) -> bytes:
        """The content of the file at an absolute path, which a subclass may take from elsewhere."""
        return _read(path)

    def read_table(self, name: str) -> bytes:
        """As `read`, but a table of a database gives its snapshot. That raises FileError too."""
        if not (address := address_of(path := self.absolute(name))):
            return self.read(name)
        self.asked_for.add(address.database)
        for known in (path, address.database):  # the visual editor bars a file by knowing it
            if known in self._known:
                return self.read_so_far.setdefault(path, self._known[known])
        if path not in self.read_so_far:
            from rulelang.formats.databases.snapshot import snapshot_of

            found = snapshot_of((self.folder == os.getcwd() and address_of(name)) or address)  # for its name
            self.read_so_far[path], self.row_counts[path] = found.data, found.rows
            self.database_tables |= found.tables
        return self.read_so_far[path]


def _read(path: str) -> bytes:
    with open(path, "rb") as file:
        data = file.read(limits.RULES_BYTES + 1)
    if len(data) > limits.RULES_BYTES:
        raise ValueError(f"it is past the limit of {limits.RULES_BYTES >> 20} MiB")
    return data


def beside(naming_file: str, name: str) -> str:
    """The path of a file that another file names."""
    return os.path.normpath(os.path.join(os.path.dirname(naming_file), name))


def unused_table(each: Sequence[Files]) -> tuple[str, str] | None:
    """A message and a hint, if a table was given that none of these rules name."""
    replaced = {name for files in each for name in files.replaced}
    unused = next((name for files in each for name in files.tables if name not in replaced), None)
    if unused is None:
        return None
    named = dict.fromkeys(name for files in each for name in files.named_tables)
    return f"the rules name no table `{unused}`", f"they name {listed(named, 'and') or 'none'}"
