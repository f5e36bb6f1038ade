"""Falling back to the interpreter when a batch cannot be run as columns."""

from collections.abc import Callable
from typing import TypeVar

from polars.exceptions import PanicException

from rulelang.columnar.sources.base import Unsupported
from rulelang.runtime.engines import INTERNAL_ERROR

# Such a fault costs a user only time. The tests let it through.
CAUGHT: tuple[type[BaseException], ...] = (Exception, PanicException)

_Result = TypeVar("_Result")


def try_vectorized(work: Callable[[], _Result], conceals: bool = False) -> _Result | str:
    """What the work gives, or why the interpreter must do it.

    A fault's own text may quote a value, so it is left out if the run `conceals` them.
    """
    try:
        return work()
    except Unsupported as reason:
        return str(reason)
    except RecursionError:
        return "the rules are too long"
    except CAUGHT as error:
        detail = "" if conceals else ": " + str(error).partition("\n")[0][:100]
        return f"{INTERNAL_ERROR} ({type(error).__name__}{detail})"
