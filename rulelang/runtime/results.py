"""What became of some records that follow one another in an input."""

from collections import Counter

from msgspec import Struct

from rulelang.formats.common.base import Batch, OutputChunk
from rulelang.interpreter.frame import Counters
from rulelang.ir.statements import Policy, Site
from rulelang.runtime.sinks import Sink
from rulelang.values.errors import EvalError
from rulelang.values.paths import Path, Record


class ErrorRecord(Struct, frozen=True):
    position: int  # in its batch
    fields: Record  # as they came
    fault: EvalError
    site: Site | None  # None where no rule is to blame: the record could not be read or written
    policy: Policy
    is_raw: bool = False

    @property
    def rule(self) -> str | None:
        return self.site.rule if self.site else None


class BatchResult:
    def __init__(self, batch: Batch, start: int = 0) -> None:
        self.batch = batch
        self.start = start  # the position of its first record in the batch
        self.ends_batch = False
        self.read = self.delivered = self.discarded = 0  # `failed` holds the rest of those read
        self.ports: Counter[str] = Counter()
        self.chunks: dict[Sink, OutputChunk] = {}
        self.failed: list[ErrorRecord] = []
        self.tally = Counters()
        # Of records that each have their own fields: those in order, and the nested ones that are looked for.
        self.keys: dict[str, None] = {}
        self.paths: set[Path] = set()
