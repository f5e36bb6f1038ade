"""`update`, and a `drop` with selectors."""

from typing import Any

from rulelang.interpreter.frame import Evaluate, Frame, Step
from rulelang.ir import statements as st
from rulelang.values.convert import from_python
from rulelang.values.errors import CYCLIC_OR_TOO_DEEP, EvalError
from rulelang.values.selectors import REMOVED, Location, with_changes
from rulelang.values.settings import Settings


def compile_update(update: st.Update, value: Evaluate | None, settings: Settings) -> Step:
    named = dict.fromkeys(each.path[0] for each in update.selectors if each.path)
    has_pattern = any(each.pattern for each in update.selectors)

    def changes_in(frame: Frame, name: str) -> dict[Location, Any]:
        seen = frame.as_seen(name, settings.nulls)
        changes: dict[Location, Any] = {}
        for selector in update.selectors:
            for location, old in selector.inside(name, seen):
                if value is None:
                    changes[location] = REMOVED
                elif location not in changes:
                    new_value(frame, name, location, old, changes)
        return changes

    def new_value(
        frame: Frame, name: str, location: Location, old: Any, changes: dict[Location, Any]
    ) -> None:
        assert value is not None
        try:
            frame.locals[update.slot] = present = from_python(old)
            if present is not None:
                changes[location] = value(frame)
            elif (
                frame.context.typed and not location and not settings.nulls
            ):  # a blank cell has no place in a typed column
                changes[location] = None
        except EvalError as fault:
            if fault.subject in (None, "`value`"):
                steps = [f"[{step}]" if isinstance(step, int) else f".{step}" for step in location]
                fault.subject = f"`{name}{''.join(steps)}`"
            raise

    def run(frame: Frame) -> None:
        names = frame.out if has_pattern else [name for name in named if name in frame.out]
        try:
            found = [(name, changes) for name in names if (changes := changes_in(frame, name))]
            for name, changes in found:
                for side in (frame.out, frame.seen) if name in frame.seen else (frame.out,):
                    if (new := with_changes(side[name], changes)) is REMOVED:
                        del side[name]
                    else:
                        side[name] = new
        except RecursionError:
            raise EvalError(CYCLIC_OR_TOO_DEEP) from None

    return run
