"""What the interpreter's closures work on: one record on its way, and the run around it."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from datetime import datetime
from typing import Any, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from rulelang.ir.expressions import Const, Expr
from rulelang.ir.statements import Site
from rulelang.values.errors import NO_VALUE, EvalError
from rulelang.values.field_patterns import Spellings
from rulelang.values.nulls import with_nulls
from rulelang.values.paths import Path, Record, own_path, put, remove
from rulelang.values.text import SPACES

# No field has this path. A write to it adds to the frame's trail.
TRAIL: Path = ()


class Counters:
    """What the arms did, over any number of records."""

    def __init__(self) -> None:
        self.hits: dict[int, int] = {}  # by arm
        # No `Counter`s: each record of `apply` has its own, and those are slow to make.
        self.unmatched: dict[str, int] = defaultdict(int)  # sources that spawned nothing, by their rule
        self.empty: dict[str, int] = defaultdict(int)  # sources that were null and gave null shares, likewise
        # By table: keys for which no row held. By table and key: values that no row names.
        self.missed_keys: dict[tuple[int, tuple[str, ...]], int] = defaultdict(int)
        self.stray_keys: dict[tuple[int, int, str], int] = defaultdict(int)

    def hit(self, arm: int | None) -> None:
        if arm is not None:
            self.hits[arm] = self.hits.get(arm, 0) + 1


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


class Frame(Struct):
    """One record on its way. `seen` holds its fields as rules see them, `out` as they will be written."""

    seen: Record
    out: Record
    context: EvalContext
    locals: dict[int, Any]
    delivered: list[tuple[str, Record]]
    is_extra: bool = False  # it is a kept parent, or a later copy of a `route all`
    spelled: frozenset[Path] = frozenset()  # the program's nested paths
    trail: tuple[str, ...] = ()  # under `--trace`, the place of each arm that it took
    spellings: Spellings = {}  # of the input record

    def copy(self, is_extra: bool = False) -> "Frame":
        # Copies run depth first, so none overwrites a local that another still needs.
        return replace(self, seen=self.seen.copy(), out=self.out.copy(), is_extra=is_extra or self.is_extra)

    def as_seen(self, name: str, nulls: Collection[str] | None) -> Any:
        """A field as the rules see it, even if it is hidden from expressions."""
        return self.seen[name] if name in self.seen else as_seen(self.out[name], self.context, nulls)

    def own(self, path: Path) -> Path:
        """The path as this record spells it. Raises EvalError."""
        return own_path(self.out, path, self.spelled) if len(path) > 1 else path

    def write(self, path: Path, value: Any) -> None:
        if len(path) == 1:
            self.seen[path[0]] = self.out[path[0]] = value
        elif path == TRAIL:
            self.trail += (value,)
        else:
            path = self.own(path)
            put(self.out, path, value)
            put(self.seen, path, value)

    def remove(self, path: Path) -> None:
        path = self.own(path)
        remove(self.seen, path)
        remove(self.out, path)


class RecordFailure(Exception):
    """A record error, and the rule at which it came about."""

    def __init__(self, fault: EvalError, site: Site) -> None:
        self.fault = fault
        self.site = site


def blame(
    fault: EvalError, expr: Expr, operands: tuple[Expr, ...] = (), values: tuple[Any, ...] = ()
) -> EvalError:
    """Name the operand that gave the value at fault, or else the whole expression."""
    if fault.subject is None:
        known = fault.value is not NO_VALUE
        guilty = [
            operand for operand, value in zip(operands, values, strict=True) if known and value is fault.value
        ]
        fault.subject = (guilty[0] if guilty and not isinstance(guilty[0], Const) else expr).span.quoted()
    return fault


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
