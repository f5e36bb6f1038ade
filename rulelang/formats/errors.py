"""Errors of a whole file, as opposed to those of one record."""

from rulelang.diagnostics import Refused


class FileError(Refused):
    """A file that cannot be read or written."""


def reason(error: Exception) -> str:
    """Why a file could not be read or written, for a message."""
    if isinstance(error, UnicodeDecodeError):
        line = error.object.count(b"\n", 0, error.start) + 1
        return f"line {line} is not UTF-8; save the file as UTF-8"
    text = error.strerror if isinstance(error, OSError) and error.strerror else str(error)
    return text[:1].lower() + text[1:] if text[1:2].islower() else text


def cannot_read(name: str, error: Exception) -> FileError:
    return FileError(f"cannot read {name}: {reason(error)}")


def changed(name: str) -> FileError:
    return FileError(f"{name} changed while it was being read", "run again once nothing else writes to it")
