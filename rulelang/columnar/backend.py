"""The columnar engine as the runtime's back end. Polars loads only when an input is large enough for it."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from rulelang.runtime.engines import Engine, EngineContext, EngineUse

if TYPE_CHECKING:
    from rulelang.columnar.batch_state import PlanCache


class ColumnarBackend:
    """The back end of one run, whose inputs share its plans."""

    def __init__(self) -> None:
        self._plans: PlanCache | None = None

    def engine(self, context: EngineContext, use: EngineUse, may_read_ahead: Callable[[], bool]) -> Engine:
        from rulelang.columnar.batch_state import PlanCache
        from rulelang.columnar.engine import ColumnarEngine

        self._plans = self._plans or PlanCache(context.interpreter.program, context.now, context.params)
        return ColumnarEngine(context, self._plans, use, may_read_ahead)
