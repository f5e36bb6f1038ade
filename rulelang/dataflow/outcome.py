"""What became of some records that follow one another in an input."""

from collections import Counter

from msgspec import Struct

from rulelang.dataflow.outlets import Outlet
from rulelang.formats.common.base import Batch, Piece
from rulelang.interpreter.frame import Tally
from rulelang.program.statements import Policy, Site
from rulelang.values.faults import Fault
from rulelang.values.paths import Path, Record


class Failed(Struct, frozen=True):
    position: int  # in its batch
    fields: Record  # as they came
    fault: Fault
    site: Site | None  # None where no rule is to blame: the record could not be read or written
    policy: Policy
    is_raw: bool = False

    @property
    def rule(self) -> str | None:
        return self.site.rule if self.site else None


class Outcome:
    def __init__(self, batch: Batch, start: int = 0) -> None:
        self.batch = batch
        self.start = start  # the position of its first record in the batch
        self.ends_batch = False
        self.read = self.delivered = self.discarded = 0  # `failed` holds the rest of those read
        self.ports: Counter[str] = Counter()
        self.pieces: dict[Outlet, Piece] = {}
        self.failed: list[Failed] = []
        self.tally = Tally()
        # Of records that each have their own fields: those in order, and the nested ones that are looked for.
        self.keys: dict[str, None] = {}
        self.paths: set[Path] = set()
