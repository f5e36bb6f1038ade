"""The rules files that a command's arguments name, and whether a file has changed."""

import os
from collections.abc import Iterable
from pathlib import Path

from rulelang.formats.databases.address import address_of, is_url
from rulelang.formats.errors import FileError


def rules_files(arguments: Iterable[str], may_be_none: bool = False) -> list[str]:
    """A folder stands for every .rules file below it, outside hidden folders."""
    paths: list[str] = []
    for argument in arguments:
        if not os.path.isdir(argument):
            paths.append(argument)
            continue
        below = [
            path.relative_to(argument) for path in sorted(Path(argument).rglob("*.rules")) if path.is_file()
        ]
        shown = [
            str(argument / path) for path in below if not any(part.startswith(".") for part in path.parts)
        ]
        if not shown and not may_be_none:
            raise FileError(f"the folder {argument} holds no .rules file")
        paths += shown
    return list(dict.fromkeys(paths))


def stamp(path: str) -> str:
    """Text that changes when the file does, or a table of SQLite."""
    if is_url(path) or not (address := address_of(path)):
        return _stamp(path)
    log = _stamp(f"{address.database}-wal")  # which a mere reader makes too, but leaves empty
    return _stamp(address.database) + ("" if ".0." in log else log)


def _stamp(path: str) -> str:
    try:
        found = os.stat(path)
    except (OSError, ValueError):
        return ""
    return f"{found.st_mtime_ns}.{found.st_size}.{found.st_ino}.{found.st_ctime_ns}"
