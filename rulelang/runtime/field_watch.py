"""The fields that the rules read and no record has had, where each record has its own."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import islice, takewhile

from rulelang.diagnostics import Diagnostic, Edit, Message, RulesError
from rulelang.formats.base import Batch
from rulelang.ir.statements import Program
from rulelang.runtime.binding import BoundInput
from rulelang.runtime.column_names import INTO_A_LIST
from rulelang.runtime.inner_watch import InnerWatch, shown
from rulelang.syntax.words import written_name
from rulelang.values.json_text import unpacked
from rulelang.values.paths import Path, Record, found_at
from rulelang.wording import did_you_mean_field, is_slip, list_hint, loose

NEVER_SEEN = Message(
    "missing-field", "no record had the field `{name}`, so it was always null", severity="warning"
)
MISSPELT = Message("missing-field", "no record had the field `{name}`, but some had `{meant}`")

_MOST_PATHS = 10_000


def inner_paths(record: Record, holders: Iterable[Path], paths: set[Path], lists: set[Path]) -> None:
    """Note the fields of the records at these paths, and the paths that hold a list instead."""
    for holder in holders:
        if isinstance(inner := unpacked(found_at(record, holder)), Mapping):
            paths.update([(*holder, key) for key in inner])
        elif isinstance(inner, list):
            lists.add(holder)


class FieldWatch:
    """Follows the fields of all the records of a run."""

    def __init__(self, program: Program) -> None:
        self._program = program
        # Replaced and never changed, as workers read it.
        self.unseen = frozenset(path for path, read in program.reads.items() if read.required)
        self._seen: dict[Path, None] = {}
        self._lists: set[Path] = set()
        self.inner = InnerWatch(program)

    def holders(self) -> frozenset[Path]:
        """The records in which a field has not been seen yet."""
        return frozenset(path[:-1] for path in self.unseen if len(path) > 1)

    def add_input(self, bound: BoundInput) -> None:
        if bound.columns:
            self.unseen = frozenset()

    def add(self, keys: Iterable[str], paths: set[Path], lists: set[Path]) -> None:
        """`keys` are the fields of some bound records. The others are as `inner_paths` notes them."""
        if self.unseen:
            seen = [*((key,) for key in keys), *sorted(paths)]
            inner = {(*path[:-1], loose(str(path[-1]))) for path in paths}
            self.unseen = frozenset(
                path for path in self.unseen.difference(seen) if (*path[:-1], loose(path[-1])) not in inner
            )
            self._seen |= dict.fromkeys(seen[: max(0, _MOST_PATHS - len(self._seen))])
            self._lists |= lists

    def add_records(self, records: Iterable[object]) -> None:
        """It takes no more of them once every field has been seen."""
        records, size = iter(records), 1
        while self.unseen and (part := list(islice(records, size))):
            keys, paths, lists, holders = dict[str, object](), set[Path](), set[Path](), self.holders()
            for record in part:
                if isinstance(record, dict):
                    keys.update(record)
                    inner_paths(record, holders, paths, lists)
            self.add(keys, paths, lists)
            size = min(2 * size, 1_000)

    def watching(self, bound: BoundInput, batches: Iterable[Batch]) -> Iterator[Batch]:
        """The batches of an input that no engine reports on."""
        self.add_input(bound)
        for batch in self.watching_inside(bound, batches):
            self.add_records(bound.records(batch))
            yield batch

    def watching_inside(self, bound: BoundInput, batches: Iterable[Batch]) -> Iterator[Batch]:
        """The batches of an input whose top-level keys an engine reports."""
        for batch in batches:
            if self.inner.is_looking():
                self.inner.add_records(bound.records(batch))
            yield batch

    def diagnostics(self) -> list[Diagnostic]:
        """An error for each field that the records spell otherwise, and a warning for an absent one."""
        found = [
            self._misspelt(path)
            or NEVER_SEEN.at(read.span, name=".".join(path), hint=did_you_mean_field(path, self._seen))
            for path, read in self._program.reads.items()
            if self._seen and path in self.unseen and path[:-1] not in self.unseen
        ]
        for steps, key, span in self.inner.misspelt():
            if steps not in self.unseen:
                hint = self._did_you_mean(key, tuple(map(str, takewhile(bool, steps))))
                if "." in key:
                    hint = f"the dot is a part of the key, so write it in backticks: `{key}`"
                found.append(MISSPELT.at(span, name=shown(steps), meant=shown((*steps[:-1], key)), hint=hint))
        return found

    def refuse(self) -> None:
        """Raises RulesError for the errors among the diagnostics."""
        if errors := [each for each in self.diagnostics() if each.severity == "error"]:
            raise RulesError(errors)

    def _did_you_mean(self, key: str, absent: Path) -> str:
        """A first `input` block must declare all that the rules read."""
        reads = {} if self._program.declared is not None else self._program.reads
        others = [path for path in reads if not any(path == each[: len(path)] != each for each in reads)]
        lines = [
            ".".join(map(written_name, path))
            + ": any"
            + " optional" * (path == absent or not reads[path].required)
            for path in dict.fromkeys([absent, *others])
        ]
        line = (
            f"write `input {{ {'  '.join(lines)} }}`" if reads else f"declare it in `input`, as `{lines[0]}`"
        )
        return f"did you mean `{key}`? If not, {line}"

    def _misspelt(self, path: Path) -> Diagnostic | None:
        reads, holder = self._program.reads, path[:-1]
        span, name = reads[path].span, ".".join(path)
        if holder in self._lists:
            return INTO_A_LIST.at(span, name=name, hint=list_hint(".".join(holder), path[-1]))
        for whole in (each for each in reads if each[: len(path)] == path):
            for flat in self._seen:
                if "." in str(flat[-1]) and loose(".".join(map(str, flat))) == loose(".".join(whole)):
                    written = ".".join(map(written_name, flat))
                    hint = f"the dot is a part of the key, so write it in backticks: {written}"
                    return MISSPELT.at(reads[whole].span, name=".".join(whole), meant=flat[-1], hint=hint)
        known = {loose(each[-1]) for each in reads if each[:-1] == holder}
        for other in self._seen:
            if other[:-1] == holder and loose(key := str(other[-1])) not in known and is_slip(path[-1], key):
                hint = self._did_you_mean(key, path)
                fix = None if holder else Edit(span, written_name(key))
                return MISSPELT.at(span, name=name, meant=".".join((*holder, key)), hint=hint, fix=fix)
        return None
