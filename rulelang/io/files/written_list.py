"""The hidden list in an output folder of which rules file wrote which files."""

import hashlib
import json
import os
from collections.abc import Collection, Iterator, Mapping
from contextlib import closing, suppress

import msgspec

from rulelang.formats import format_of, split_compression
from rulelang.formats.base import ERROR_FIELDS
from rulelang.formats.errors import FileError
from rulelang.formats.options import ReadOptions
from rulelang.formats.streams import Stream
from rulelang.io.files.atomic_outputs import foreign_entry
from rulelang.io.files.journal import relative
from rulelang.ir.statements import ERRORS_PORT

LIST_NAME = ".rulelang-outputs"
_SAMPLE_BYTES = 1 << 16
_ONE_RUN_SECONDS = 60


class _Written(msgspec.Struct, frozen=True):
    """One file, or the folder of a port with `files by`."""

    rules: str  # from the folder
    port: str | None  # None for a file that a flag named
    fingerprint: str


def _fingerprint(path: str) -> str:
    """Tells a file from another that has taken its name. Unlike a time, it survives a copy of the folder."""
    if os.path.isdir(path):
        return "folder" if foreign_entry(path) is None else ""
    with suppress(OSError):
        if os.path.isfile(path):
            with open(path, "rb") as file:
                start, size = file.read(_SAMPLE_BYTES), file.seek(0, os.SEEK_END)
                file.seek(max(size - _SAMPLE_BYTES, 0))
                return f"{size}:{hashlib.sha256(start + file.read()).hexdigest()[:16]}"
    return ""


class WrittenList:
    """The list of one folder, as it is now. A missing or damaged one is empty."""

    def __init__(self, folder: str) -> None:
        self._folder = folder = os.path.realpath(folder)
        self.path = os.path.join(folder, LIST_NAME)
        self._files: dict[str, _Written] = {}
        with (
            suppress(OSError, ValueError, msgspec.ValidationError),
            open(self.path, encoding="ascii") as file,
        ):
            self._files = msgspec.convert(json.load(file), dict[str, _Written])

    def was_written(self, name: str, rules: str | None = None) -> bool:
        """Whether a run, or a run of these rules, wrote the file that now has this name."""
        path = os.path.join(self._folder, name)
        if own := self._files.get(name):
            is_theirs = rules is None or own.rules == self._key(rules)
            return is_theirs and bool(own.fingerprint) and own.fingerprint == _fingerprint(path)
        if rules is not None:
            return False
        if os.path.isdir(path):
            return foreign_entry(path) is None
        return not os.path.lexists(self.path) and self._is_beside_its_errors(name)

    def lists(self, name: str) -> bool:
        return name in self._files and self.was_written(name)

    def _is_beside_its_errors(self, name: str) -> bool:
        """Releases before 0.2 kept no list. They wrote each port's file along with that of `errors`."""
        errors = os.path.join(self._folder, f"{ERRORS_PORT}.{name.partition('.')[2]}")
        with suppress(OSError, FileError):
            age = os.path.getmtime(os.path.join(self._folder, name)) - os.path.getmtime(errors)
            if (format := format_of(errors)) and age < _ONE_RUN_SECONDS:
                with closing(Stream.open(errors, split_compression(errors)[1])) as stream:
                    columns = format.open(stream, ReadOptions(header=1), ()).columns
                return columns is None or set(ERROR_FIELDS) <= set(columns)
        return False

    def stale(self, rules: str, ports: Collection[str]) -> Iterator[str]:
        """The paths that these rules wrote for ports that are not among these."""
        for name in sorted(self._files.keys() & set(os.listdir(self._folder))):
            port, path = self._files[name].port, os.path.join(self._folder, name)
            if port and port not in ports and not os.path.islink(path) and self.was_written(name, rules):
                yield path

    def updated(
        self, rules: str, new: Mapping[str, tuple[str | None, str]], removed: Collection[str]
    ) -> bytes:
        """The next list. `new` has, by name, each file's port and the path at which it is now."""
        gone = set(map(os.path.basename, removed))
        files = {
            name: self._files[name] for name in self._files.keys() & set(os.listdir(self._folder)) - gone
        }
        files |= {
            name: _Written(self._key(rules), port, _fingerprint(at)) for name, (port, at) in new.items()
        }
        return json.dumps(msgspec.to_builtins(dict(sorted(files.items()))), indent=1).encode() + b"\n"

    def _key(self, rules: str) -> str:
        return relative(os.path.realpath(rules), self._folder)
