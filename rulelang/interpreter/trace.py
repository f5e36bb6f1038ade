"""`--trace`: each frame notes the arms that it takes, and a delivered record has them as a field."""

from decimal import Decimal
from typing import Any

from rulelang.interpreter.choices import ArmSelector, CompiledArm
from rulelang.interpreter.expressions import ExprCompiler
from rulelang.interpreter.frame import TRAIL, Frame, Step
from rulelang.interpreter.statements import StmtCompiler
from rulelang.ir import statements as st
from rulelang.ir import trace


class TracingCompiler(StmtCompiler):
    """Compiles statements that trace. `version` is that of the rules."""

    def __init__(self, expressions: ExprCompiler, version: str) -> None:
        super().__init__(expressions)
        self._version = version

    def selector(self, choice: st.Choice) -> ArmSelector:
        return _TracingSelector(choice, self.expressions, self.block)

    def compile(self, statement: st.Statement) -> Step:
        step = super().compile(statement)
        if not isinstance(statement, st.Deliver):
            return step

        def deliver(frame: Frame) -> Any:
            file, row = frame.context.places(frame.context.position)
            out = frame.out
            out[trace.FILE], out[trace.ROW] = file, Decimal(row)
            out[trace.VERSION], out[trace.RULES] = self._version, trace.JOINT.join(frame.trail)
            return step(frame)

        return deliver


class _TracingSelector(ArmSelector):
    """Its arms add their place to the trail, which goes along with their writes or into their body."""

    def compiled(self, arm: st.Arm) -> CompiledArm:
        compiled = super().compiled(arm)
        if arm.id is None:
            return compiled
        place, body = arm.site.span.place, compiled.body

        def traced_body(frame: Frame) -> Any:
            frame.write(TRAIL, place)
            return body(frame)

        compiled.body = traced_body
        compiled.writes.append((TRAIL, lambda _: place))
        return compiled
