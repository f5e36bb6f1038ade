"""The checker's only way to other files: includes and rule tables."""

import os
from collections.abc import Mapping

from rulelang import limits


class Files:
    """Reads each file once and remembers it, so that loaded rules can travel with all they need.

    `known` holds files by absolute path; they are used in place of what is on disk.
    """

    def __init__(self, known: Mapping[str, bytes] | None = None, folder: str | None = None) -> None:
        self.folder = folder or os.getcwd()
        self.read_so_far: dict[str, bytes] = {}
        self._known = known or {}

    def absolute(self, name: str) -> str:
        return os.path.normpath(os.path.join(self.folder, name))

    def read(self, name: str) -> bytes:
        """Raises OSError, or ValueError for a name that no file can have."""
        path = self.absolute(name)
        if path not in self.read_so_far:
            self.read_so_far[path] = self._known[path] if path in self._known else _read(path)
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
