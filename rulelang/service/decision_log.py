"""The file of `--log`."""

import os
from contextlib import suppress

from rulelang.diagnostics import Refused
from rulelang.formats.errors import reason
from rulelang.service.problems import Problem


class DecisionLog:
    """A file that is only added to. A request's lines are one write, so workers can share it.

    Raises Refused if it cannot be opened.
    """

    def __init__(self, path: str) -> None:
        self._path = path
        self._is_cut = False
        try:
            self._file = self._open()
        except OSError as error:
            raise Refused(f"cannot write {path}: {reason(error)}") from None

    def _open(self) -> int:
        flags = os.O_WRONLY | os.O_APPEND | os.O_CREAT | getattr(os, "O_BINARY", 0)
        return os.open(self._path, flags, 0o600)  # it holds the callers' records

    def write(self, lines: bytes) -> None:
        """Raises Problem, as a decision that is not on record must not be given."""
        data = b"\n" + lines if self._is_cut else lines
        try:
            if not self._is_at_its_path():
                self._file, old = self._open(), self._file
                os.close(old)
            written = os.write(self._file, data)
        except OSError as error:
            raise Problem(500, f"the decision log cannot be written: {reason(error)}") from None
        self._is_cut = written < len(data)
        if self._is_cut:
            raise Problem(500, "the decision log cannot be written: there is no room")

    def _is_at_its_path(self) -> bool:
        """False once it has been rotated or removed."""
        with suppress(FileNotFoundError):
            return os.path.samestat(os.stat(self._path), os.fstat(self._file))
        return False

    def close(self) -> None:
        os.close(self._file)
