"""Rules, includes and tables as a commit of git has them, for `diff --base`."""

import os
import subprocess
import tempfile
from collections.abc import Mapping

from rulelang import limits
from rulelang.checker.files import Files
from rulelang.formats.databases.address import Address, address_of, file_of, is_url
from rulelang.formats.errors import FileError, reason


class GitFiles(Files):
    """The files of the commit `ref`, in the repository that holds `rules`. Raises FileError.

    A file that the commit lacks is read from the disk and named in `not_stored`. One of `tables` always is.
    """

    def __init__(self, ref: str, rules: str, tables: Mapping[str, str]) -> None:
        super().__init__(tables=tables)
        self.not_stored: list[str] = []
        self._given = {file_of(self.absolute(each)) for each in self.tables.values() if isinstance(each, str)}
        self._top = os.path.realpath(os.path.dirname(self.absolute(rules)))
        try:
            self._top = os.fsdecode(self._git("rev-parse", "--show-toplevel")).removesuffix("\n")
        except ValueError as error:
            raise FileError(f"--base needs {rules} to be in a git repository: {error}") from None
        try:
            found = self._git("rev-parse", "--verify", "--end-of-options", f"{ref}^{{commit}}")
        except ValueError:
            hint = "name a branch, a tag or a commit; in a shallow clone, as CI makes, fetch it first"
            raise FileError(f"git knows no commit `{ref}`", hint) from None
        self._commit = found.strip()
        if self._blob(self.absolute(rules)) is None:
            hint = "if it had another name then, save that version with `git show`, and compare the two"
            raise FileError(f"{rules} is not in `{ref}`", hint)

    def stored(self, path: str) -> bytes:
        return super().stored(path) if (data := self._in_commit(path)) is None else data

    def read_table(self, name: str) -> bytes:
        address = None if is_url(name) else address_of(path := self.absolute(name))
        if (
            address
            and path not in self.read_so_far
            and (data := self._in_commit(address.database)) is not None
        ):
            from rulelang.formats.databases.snapshot import snapshot_of

            with tempfile.TemporaryDirectory() as folder:
                with open(copy := os.path.join(folder, os.path.basename(address.database)), "wb") as file:
                    file.write(data)
                self.read_so_far[path] = snapshot_of(Address(copy, address.part)).data
        return super().read_table(name)

    def _in_commit(self, path: str) -> bytes | None:
        if path in self._given:
            return None
        if (blob := self._blob(path)) is None:
            self.not_stored.append(self.shown(path))
            return None
        inside, name, size = blob
        if size > limits.RULES_BYTES:
            raise ValueError(f"it is past the limit of {limits.RULES_BYTES >> 20} MiB")
        # As a checkout would write it, so that a workbook in Git LFS is more than its pointer.
        return self._git("cat-file", "--filters", f"--path={inside}", name)

    def _blob(self, path: str) -> tuple[str, str, int] | None:
        """A file's path in the repository, and the name and size of its object."""
        folder, file = os.path.split(path)
        inside = os.path.relpath(os.path.join(os.path.realpath(folder), file), self._top).replace(os.sep, "/")
        if inside.startswith("../") or "\n" in inside:
            return None
        asked = b"%b:%b\n" % (self._commit, os.fsencode(inside))
        match self._git("cat-file", "--batch-check", "--follow-symlinks", given=asked).split():
            case [name, b"blob", size]:
                return inside, name.decode(), int(size)
        return None

    def _git(self, *words: str, given: bytes = b"") -> bytes:
        """Raises ValueError, with what git said."""
        try:
            done = subprocess.run(["git", "-C", self._top, *words], input=given, capture_output=True)
        except OSError as error:
            raise FileError(f"--base needs the program git: {reason(error)}") from None
        if done.returncode:
            said = done.stderr.decode(errors="replace").strip().partition("\n")[0]
            raise ValueError(f"git says: {said.removeprefix('fatal: ')}")
        return done.stdout
