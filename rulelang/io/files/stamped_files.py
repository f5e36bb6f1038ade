"""The files that rules read, for a program that checks the rules again when one of them changes."""

from functools import cached_property

from rulelang.checker.files import Files
from rulelang.io.files.paths import stamp


class StampedFiles(Files):
    """Files that note the stamp of each from before it was read, so that no change goes unseen."""

    @cached_property
    def stamps(self) -> dict[str, str]:
        return {}

    def _note(self, path: str) -> None:
        self.stamps.setdefault(path, stamp(path))

    def read(self, name: str) -> bytes:
        self._note(self.absolute(name))
        return super().read(name)

    def read_table(self, name: str) -> bytes:
        # By the table's name: a program may well keep the file of a database open for writing.
        self._note(self.absolute(name))
        return super().read_table(name)
