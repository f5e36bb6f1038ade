"""The rules file on disk. A save keeps its line ends, and replaces no change that the page has not seen."""

import hashlib
import os
import re
from collections import Counter
from difflib import SequenceMatcher

from rulelang.checker.files import Files
from rulelang.diagnostics import Refused
from rulelang.formats.errors import cannot_read
from rulelang.io.files.atomic_outputs import AtomicOutputs
from rulelang.source import Source

_BOM = "\ufeff"


class ChangedOnDisk(Refused):
    """The file is not as the page last saw it."""


class RulesFile:
    """The file as it is now. `version` is empty if there is none."""

    def __init__(self, path: str) -> None:
        self._path = path
        try:
            data = Files().read(path) if os.path.lexists(path) else None
            self._saved = (data or b"").decode()
        except (OSError, ValueError) as error:
            raise cannot_read(path, error) from None
        self.version = "" if data is None else hashlib.sha256(data).hexdigest()
        self.text = Source.of_file(path, self._saved).text

    def save(self, text: str, version: str) -> None:
        if version != self.version:
            raise ChangedOnDisk(f"{self._path} has changed on disk")
        outputs = AtomicOutputs(())
        try:
            outputs.open(self._path).write(as_saved(text, self._saved).encode(errors="replace"))
            outputs.commit()
        finally:
            outputs.discard()


def as_saved(text: str, saved: str) -> str:
    """The text with the saved one's byte-order mark and line ends. A new line takes the commonest."""
    parts = re.split(r"(\r\n|\r|\n)", saved.removeprefix(_BOM))
    old_ends, lines = parts[1::2], text.split("\n")
    counts = Counter(old_ends)
    ends = [max(counts, key=counts.__getitem__, default="\n")] * (len(lines) - 1)
    if len(counts) > 1:
        for old, new, size in SequenceMatcher(None, parts[:-1:2], lines[:-1]).get_matching_blocks():
            ends[new : new + size] = old_ends[old : old + size]
    return _BOM * saved.startswith(_BOM) + "".join(map(str.__add__, lines, [*ends, ""]))
