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

# Below this, loading Polars takes longer than the interpreter does.
LEAST_BYTES = 256 << 10
# A pipe gathers for a moment what is waiting. This much is more than the interpreter runs in that time.
FAST_PIPE_BYTES = 128 << 10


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


class Backend(Protocol):
    """A maker of the engine that runs whole batches. The runtime is given one, and imports none."""

    def engine(
        self, context: EngineContext, use: EngineUse, may_read_ahead: Callable[[], bool]
    ) -> Engine: ...


def fault_warning(cause: str) -> str:
    return f"{cause}; the interpreter took over, so the result is right but slow. Please report this."


def choose_engine(engine: EngineChoice, name: str, volume: int | None, not_columnar: str | None) -> EngineUse:
    """The engine for an input. Inputs that share the cost of loading it give the sum of their volumes."""
    if not_columnar and engine != "interpreter":
        return EngineUse(name, False, not_columnar)
    if engine != "auto":
        return EngineUse(name, engine == "columnar", "--engine says so")
    if volume is None:
        return EngineUse(name, False, "the input is a pipe", may_switch=True)
    return EngineUse(
        name, volume >= LEAST_BYTES, f"the input is {'large' if volume >= LEAST_BYTES else 'small'}"
    )
