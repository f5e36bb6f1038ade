"""Work that the engine may leave to the interpreter, which can always do it."""

from collections.abc import Callable
from typing import TypeVar

from polars.exceptions import PanicException

from rulelang.columnar.sources.base import Unsupported

OWN_FAULT = "a fault in the columnar engine"
# Such a fault costs a user only time. The tests let it through.
FORGIVEN: tuple[type[BaseException], ...] = (Exception, PanicException)

_Done = TypeVar("_Done")


def try_vectorized(work: Callable[[], _Done]) -> _Done | str:
    """What the work gives, or why the interpreter must do it."""
    try:
        return work()
    except Unsupported as reason:
        return str(reason)
    except RecursionError:
        return "the rules are too long"
    except FORGIVEN as error:
        first_line = str(error).partition("\n")[0]
        return f"{OWN_FAULT} ({type(error).__name__}: {first_line[:100]})"
