"""Which engine takes an input, and what it did."""

from collections import Counter
from typing import Literal

from msgspec import Struct, field

Engine = Literal["auto", "interpreter", "columnar"]

# Below these, loading Polars takes longer than the interpreter does.
LEAST_BYTES = 2 << 20
LEAST_ROWS = 10_000
# Below this, a file among many is not worth the start of a batch.
LEAST_FILE_BYTES = 32 << 10

# How many bytes of text a byte of each format is worth. Other formats are read one record at a time.
_DENSITY = {"csv": 1, "tsv": 1, "jsonl": 1, "lines": 1, "parquet": 5}
_COMPRESSION = 5


class EngineUse(Struct):
    """For --verbose."""

    input: str
    is_columnar: bool
    why: str = ""
    fallbacks: Counter[str] = field(default_factory=Counter)
    read: int = 0


def choose_engine(engine: Engine, name: str, format: str, size: int | None, is_compressed: bool) -> EngineUse:
    """`size` is None for a pipe. Files that share the cost of loading Polars give the sum of theirs."""
    if format not in _DENSITY and engine != "interpreter":
        is_columnar, why = False, f"{format} is read one record at a time"
    elif engine != "auto":
        is_columnar, why = engine == "columnar", "--engine says so"
    elif size is None:
        is_columnar, why = False, "the input is a pipe"
    else:
        is_columnar = size * _DENSITY[format] * (_COMPRESSION if is_compressed else 1) >= LEAST_BYTES
        why = f"the input is {'large' if is_columnar else 'small'}"
    return EngineUse(name, is_columnar, why)
