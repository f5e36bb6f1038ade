"""Rules that have checked, with all that it takes to run them or to send them to another process."""

import hashlib
from collections.abc import Callable, Mapping
from datetime import UTC, datetime
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from rulelang import limits
from rulelang.checker import check, messages
from rulelang.checker.files import Files
from rulelang.checker.params import complete_params, read_params
from rulelang.diagnostics import RulesError
from rulelang.formats import is_data
from rulelang.formats.errors import FileError, cannot_read, reason
from rulelang.io.manifest import Entry, FileEntry, TableEntry
from rulelang.ir.statements import nesting
from rulelang.library import FUNCTIONS
from rulelang.source import Source
from rulelang.values.convert import from_python
from rulelang.values.errors import EvalError
from rulelang.values.json_text import error_text
from rulelang.values.settings import Settings

if TYPE_CHECKING:
    from rulelang.formats.base import BadRecord
    from rulelang.interpreter import Interpreter
    from rulelang.interpreter.frame import EvalContext
    from rulelang.runtime.record import Deliveries, ErrorRecord
    from rulelang.values.paths import Record


def read_source(path: str, files: Files) -> Source:
    """Raises OSError, or RulesError for a file that is no UTF-8 text."""
    try:
        return Source.of_file(path, files.read(path).decode())
    except ValueError as error:
        nowhere = Source(path, "").whole()
        raise RulesError([messages.UNREADABLE_FILE.at(nowhere, name=path, cause=reason(error))]) from None


def read_named(path: str, files: Files, data_hint: str = "name the rules first, then the data") -> Source:
    """As `read_source`, for a name that a user typed. Raises FileError or RulesError."""
    if is_data(path):
        raise FileError(f"{path} is data, and a rules file belongs here", data_hint)
    try:
        return read_source(path, files)
    except OSError as error:
        raise cannot_read(path, error) from None


def read_now(now: datetime | str | None, settings: Settings) -> datetime:
    """The moment that `now` stands for; None is the present. Raises ValueError."""
    if now is None:
        return datetime.now(UTC)
    try:
        moment: datetime | None = FUNCTIONS["moment"].bound(settings.for_literals())(from_python(now))
    except EvalError as fault:
        raise ValueError(error_text(fault)) from None
    if moment is None:
        raise ValueError("`now` must be a moment")
    return moment


class CompiledRules:
    """A checked program with the files that it read. `overrides` go before the file's settings.

    Raises RulesError for rules or params that do not check.
    """

    def __init__(self, source: Source, files: Files, overrides: Settings, params: Mapping[str, Any]) -> None:
        checked = check(source, overrides, files)
        self.program = checked.sound()
        self.warnings = tuple(checked.diagnostics)
        self.files = files
        self._overrides = overrides
        self.give(params)

    def give(self, params: Mapping[str, Any]) -> None:
        """Set the params for all runs, before the first. Raises RulesError."""
        self.given_params = read_params(self.program, params)

    @cached_property
    def _digests(self) -> dict[str, FileEntry]:
        """The rules, and then their includes and tables, by the keys that `files` has for them."""
        source, files = self.program.span.source, self.files
        own = {files.absolute(source.name): source.text.encode(errors="surrogatepass")}
        contents = own | files.read_so_far | files.given
        return {key: FileEntry.of(files.shown(key), content) for key, content in contents.items()}

    @cached_property
    def version(self) -> str:
        """12 hex digits that follow from the contents of the rules, their includes and their tables."""
        digests = "".join(f"{each.sha256}\n" for each in self._digests.values())
        return hashlib.sha256(digests.encode()).hexdigest()[:12]

    @property
    def manifest(self) -> list[Entry]:
        """What `version` is made of."""
        rows = self.files.row_counts
        return [
            TableEntry(each.name, rows[key]) if key in rows else each for key, each in self._digests.items()
        ]

    @cached_property
    def interpreter(self) -> "Interpreter":
        from rulelang.interpreter import Interpreter

        return Interpreter(self.program)

    @cached_property
    def tracing(self) -> "Interpreter":
        """The interpreter for a run under `--trace`."""
        from rulelang.interpreter import Interpreter

        return Interpreter(replace(self.program, trace=self.version))

    @cached_property
    def apply(self) -> "Callable[[Record | BadRecord, EvalContext], tuple[Deliveries, ErrorRecord | None]]":
        """`apply_one` for these rules. Only deep ones pay for a higher limit on recursion."""
        from rulelang.runtime.record import apply_one

        apply = partial(apply_one, self.interpreter)
        return apply if nesting(self.program.body) <= limits.SHALLOW else limits.deep_recursion()(apply)

    @cached_property
    def own_params(self) -> dict[str, Any]:
        """Every param's value for a run that gives none. Raises RulesError."""
        return self.params()

    def params(self, given: Mapping[str, Any] | None = None) -> dict[str, Any]:
        """Every param's value for one run. Raises RulesError."""
        values = self.given_params | read_params(self.program, given) if given else self.given_params
        return complete_params(self.program, values)

    def __reduce__(self) -> tuple[Any, ...]:
        # The texts, not the program: closures do not pickle, and a deep tree overflows the stack.
        source, files = (
            self.program.span.source,
            Files(self.files.read_so_far, self.files.folder, self.files.tables),
        )
        given = Source(source.name, source.text), files, self._overrides, self.given_params
        return CompiledRules, given, {"_digests": self._digests}
