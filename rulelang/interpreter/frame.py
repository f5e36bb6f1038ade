"""What the interpreter's closures work on: one record on its way, and the run around it."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping
from datetime import datetime
from typing import Any, NamedTuple

from rulelang.ir.statements import Site
from rulelang.values.errors import EvalError
from rulelang.values.nulls import with_nulls
from rulelang.values.paths import Path, Record, put, remove
from rulelang.values.text import SPACES


class Counters:
    """What the arms did, over any number of records."""

    def __init__(self) -> None:
        self.hits: Counter[int] = Counter()  # by arm
        self.unmatched: Counter[str] = Counter()  # sources that spawned nothing, by their spawn's rule
        self.empty: Counter[str] = Counter()  # sources that were null and gave null shares, likewise
        self.missed_keys: Counter[tuple[int, tuple[str, ...]]] = Counter()  # by table: no row held for these
        self.stray_keys: Counter[tuple[int, int, str]] = Counter()  # by table and key: no row names this


class Probed(NamedTuple):
    """The probes of a record where its way ended: in a port or, with None, at a `discard`."""

    port: str | None
    values: dict[int, Any]  # by slot
    is_extra: bool


def _lone(position: int) -> tuple[None, int]:
    return None, position + 1


class EvalContext:
    """What is the same for many records."""

    __slots__ = ("cells", "counters", "now", "params", "places", "position", "probed", "typed")

    def __init__(
        self, now: datetime, params: Mapping[str, Any], cells: bool = False, typed: bool = False
    ) -> None:
        self.now = now
        self.params = params
        self.cells = cells  # text comes from CSV or spreadsheet cells, which rules see without padding
        self.typed = typed  # the output is another format, so declared fields leave as their type
        self.counters = Counters()
        self.places: Callable[[int], tuple[str | None, int]] = _lone  # the file and the row of a position
        self.position = 0  # of the input record in its batch
        self.probed: list[Probed] = []  # of the input record, where the program has a plan


class Frame:
    """One record on its way. `seen` holds its fields as rules see them, `out` as they will be written."""

    __slots__ = ("context", "delivered", "is_extra", "locals", "out", "seen")

    def __init__(
        self,
        seen: Record,
        out: Record,
        context: EvalContext,
        locals: dict[int, Any],
        delivered: list[tuple[str, Record]],
        is_extra: bool = False,
    ) -> None:
        self.seen = seen
        self.out = out
        self.context = context
        self.locals = locals
        self.delivered = delivered
        self.is_extra = is_extra  # it is a kept parent, or a later copy of a `route all`

    def copy(self, is_extra: bool = False) -> "Frame":
        # Copies run depth first, so none overwrites a local that another still needs.
        return Frame(
            self.seen.copy(),
            self.out.copy(),
            self.context,
            self.locals,
            self.delivered,
            is_extra or self.is_extra,
        )

    def write(self, path: Path, value: Any) -> None:
        if len(path) == 1:
            self.seen[path[0]] = self.out[path[0]] = value
        else:
            put(self.out, path, value)
            put(self.seen, path, value)

    def remove(self, path: Path) -> None:
        remove(self.seen, path)
        remove(self.out, path)


class RecordFailure(Exception):
    """A record error, and the rule at which it came about."""

    def __init__(self, fault: EvalError, site: Site) -> None:
        self.fault = fault
        self.site = site


def unpadded(cell: Any) -> Any:
    return cell.strip(SPACES) or None if type(cell) is str else cell


def as_seen(value: Any, context: EvalContext, nulls: Collection[str] | None) -> Any:
    """A value of the input as the rules see it."""
    value = unpadded(value) if context.cells else value
    return with_nulls(value, nulls) if nulls else value


Evaluate = Callable[[Frame], Any]
# None: the record goes on. Otherwise its way ends here, and these records go on in its place.
Step = Callable[[Frame], Iterator[Frame] | None]

ENDED: Iterator[Frame] = iter(())
