"""The interface of an engine, the choice of one for an input, and what it did."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from datetime import datetime
from typing import Any, Literal, Protocol

from msgspec import Struct, field

from rulelang.formats.base import Batch
from rulelang.interpreter import Interpreter
from rulelang.runtime.binding import BoundInput
from rulelang.runtime.results import BatchResult
from rulelang.runtime.sinks import Sinks
from rulelang.values.paths import Path

EngineChoice = Literal["auto", "interpreter", "columnar"]
INTERNAL_ERROR = "a fault in the columnar engine"

# Below these, loading Polars takes longer than the interpreter does.
LEAST_BYTES = 256 << 10
LEAST_ROWS = 10_000
# A pipe gathers for a moment what is waiting. This much is more than the interpreter runs in that time.
FAST_PIPE_BYTES = 128 << 10

# How many bytes of text a byte of each format is worth. Other formats are read one record at a time.
_DENSITY = {"csv": 1, "tsv": 1, "jsonl": 1, "json": 1, "lines": 1, "parquet": 5}
_COMPRESSION = 5


class EngineContext(Struct, frozen=True):
    """What an engine needs to run one input. Its workers only read it."""

    interpreter: Interpreter
    now: datetime
    params: Mapping[str, Any]
    bound: BoundInput
    sinks: Sinks
    unseen_holders: Callable[[], frozenset[Path]]  # records in which a field is still looked for
    errors_allowed: Callable[[], float]  # before the run stops


class Engine(Protocol):
    """The row engine or the columnar one, for one input."""

    def results(self, batches: Iterator[Batch], rows_before: int = 0) -> Iterator[BatchResult]:
        """In the order of the input. None holds a record from after one that stops the run."""


class EngineUse(Struct):
    """Which engine ran an input and why, and how many records fell back for each cause."""

    input: str
    is_columnar: bool
    why: str = ""
    fallbacks: Counter[str] = field(default_factory=Counter)
    read: int = 0
    may_switch: bool = False  # to columns, if a pipe delivers faster than the interpreter runs
    by_python: Counter[str] = field(default_factory=Counter)  # values that no kernel answered, by expression

    @property
    def fault(self) -> str | None:
        """The warning for a fault of the columnar engine, if it had one."""
        return next(
            (fault_warning(cause) for cause in self.fallbacks if cause.startswith(INTERNAL_ERROR)), None
        )


def fault_warning(cause: str) -> str:
    return f"{cause}; the interpreter took over, so the result is right but slow. Please report this."


def choose_engine(
    engine: EngineChoice, name: str, format: str, size: int | None, is_compressed: bool
) -> EngineUse:
    """The engine for an input. `size` is None for a pipe.

    Files that share the cost of loading Polars give the sum of theirs."""
    if format not in _DENSITY and engine != "interpreter":
        is_columnar, why = False, f"{format} is read one record at a time"
    elif engine != "auto":
        is_columnar, why = engine == "columnar", "--engine says so"
    elif size is None:
        return EngineUse(name, False, "the input is a pipe", may_switch=True)
    else:
        is_columnar = size * _DENSITY[format] * (_COMPRESSION if is_compressed else 1) >= LEAST_BYTES
        why = f"the input is {'large' if is_columnar else 'small'}"
    return EngineUse(name, is_columnar, why)
