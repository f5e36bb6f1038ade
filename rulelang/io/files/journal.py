"""Replacing several files as one. A journal lets the next run undo a commit that was killed half-way.

A commit writes the journal, keeps each earlier file aside, and renames the new ones into place. It counts
once the journal is removed. Only a run that holds the lock of these files may commit or undo.
"""

import json  # which, unlike msgspec, keeps a file name that is not UTF-8
import os
import shutil
import zlib
from collections.abc import Container, Mapping, Sequence
from contextlib import suppress

import msgspec

from rulelang.formats.errors import FileError, cannot_write


class _Step(msgspec.Struct, frozen=True):
    """What becomes of one file or folder."""

    final: str
    temporary: str | None  # its name, beside `final`; None if that is only removed
    existed: bool
    size: int  # of the new file

    @property
    def new(self) -> str | None:
        return self.temporary and os.path.join(os.path.dirname(self.final), os.path.basename(self.temporary))

    @property
    def aside(self) -> str:
        return hidden_beside(self.final, "old")


def hidden_beside(path: str, ending: str) -> str:
    """A hidden name that belongs to this path alone."""
    folder, name = os.path.split(path)
    short = name if len(name) <= 40 else f"{name[:40]}{zlib.crc32(os.fsencode(name)):08x}"
    return os.path.join(folder, f".{short}.{ending}")


def relative(path: str, folder: str) -> str:
    """So that a hidden file still holds when its folder has moved. Windows has no way between drives."""
    try:
        return os.path.relpath(path, folder).replace(os.sep, "/")
    except ValueError:
        return path


def remove(path: str) -> None:
    with suppress(OSError):
        shutil.rmtree(path) if os.path.isdir(path) else os.remove(path)


def replace_all(moves: Mapping[str, str | None], journal: str) -> None:
    """Give each final path its temporary file or folder, or with None remove it. Raises FileError."""
    steps = [
        _Step(
            final, new and os.path.basename(new), os.path.lexists(final), os.path.getsize(new) if new else 0
        )
        for final, new in moves.items()
    ]
    current = journal
    for step in steps:
        remove(step.aside)  # from a run that was killed just after its commit
    try:
        _write(journal, steps)
        for step in steps:
            current = step.final
            if step.existed:
                _keep_aside(step)
            if step.new:
                os.replace(step.new, step.final)
        os.remove(current := journal)
    except OSError as error:
        with suppress(OSError):  # the journal then stays, for the next run
            _undo(steps, journal)
        raise cannot_write(current, error) from None
    for step in steps:
        remove(step.aside)


def _write(journal: str, steps: Sequence[_Step]) -> None:
    folder = os.path.dirname(journal)
    with open(journal, "w", encoding="ascii") as file:
        json.dump(
            [msgspec.structs.asdict(each) | {"final": relative(each.final, folder)} for each in steps], file
        )


def _keep_aside(step: _Step) -> None:
    """With a link, a reader never finds the file missing."""
    if step.new:
        with suppress(OSError):
            return os.link(step.final, step.aside)
    return os.replace(step.final, step.aside)


def _undo(steps: Sequence[_Step], journal: str) -> None:
    """It can itself be killed, and started again."""
    for step in steps:
        is_waiting = step.new and os.path.lexists(step.new)
        if os.path.lexists(step.aside):
            # A file that could not be replaced, as one that is open in Excel, is still in its place.
            if not (is_waiting and os.path.lexists(step.final)):
                if os.path.isdir(step.final):
                    shutil.rmtree(step.final)
                os.replace(step.aside, step.final)
            remove(step.aside)
        elif not (step.existed or is_waiting):
            remove(step.final)
        if step.new:
            remove(step.new)
    remove(journal)


def undo_killed_commit(journal: str, outputs: Container[str]) -> None:
    """If there is a journal, put back what was there before its run. Raises FileError or OSError.

    It touches only what is in the journal's folder, or is one of `outputs`.
    """
    folder, steps = os.path.dirname(journal), []
    try:
        with open(journal, encoding="ascii") as file:
            stored = msgspec.convert(json.load(file), list[_Step])
    except FileNotFoundError:
        return
    except (ValueError, msgspec.ValidationError):  # killed while it wrote the journal, before any change
        stored = []
    for step in stored:
        final = os.path.normpath(os.path.join(folder, step.final))
        if os.path.dirname(final) == folder or final in outputs:
            steps.append(msgspec.structs.replace(step, final=final))
    if changed := next(filter(_has_changed, steps), None):
        raise FileError(
            f"a run was killed while it replaced its files, and {changed.final} has been changed since",
            f"move it away, to get the files from before that run; or delete {journal}, to keep all as it is",
        )
    _undo(steps, journal)


def _has_changed(step: _Step) -> bool:
    """Whether undoing the step would remove a file that its run did not put there."""
    was_moved = not (step.new and os.path.lexists(step.new)) and (
        os.path.lexists(step.aside) or not step.existed
    )
    if not (was_moved and os.path.isfile(step.final)):
        return False
    earlier = [os.path.getsize(step.aside)] if step.existed else []
    return os.path.getsize(step.final) not in (step.size, *earlier)
