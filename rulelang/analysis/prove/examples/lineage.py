"""The dependencies between a formula and its inputs."""

from collections.abc import Callable, Iterable, Sequence

from rulelang.analysis.prove.model.terms import Term, TermNode, Variable
from rulelang.analysis.prove.model.unknowns import SymbolicInput
from rulelang.analysis.prove.model.values import Value

_Part = Value | TermNode


class Lineage:
    """The inputs that some terms depend on, and the values and terms that each input affects."""

    def __init__(self, terms: Iterable[Term]) -> None:
        self._dependents: dict[_Part, list[_Part]] = {}
        parts = _closure([term for term in terms if isinstance(term, TermNode)], self._sources)
        inputs = {
            each: None for part in parts if isinstance(part, SymbolicInput) for each in (*part.holders, part)
        }
        self.inputs = list(inputs)  # a list or a record comes before what it holds

    def _sources(self, part: _Part) -> Sequence[_Part]:
        given: Sequence[Value | Term | None]
        if isinstance(part, Value):
            given = [*part.operands, *part.conditions]
        elif isinstance(part, Variable):
            given = [part.owner]
        else:
            given = part.operands
        sources = [source for source in given if isinstance(source, Value | TermNode)]
        for source in sources:
            self._dependents.setdefault(source, []).append(part)
        return sources

    def uses(self, value: Value) -> list[Value]:
        """The values that are computed from this one."""
        return [each for each in self._dependents.get(value, ()) if isinstance(each, Value)]

    def affected_by(self, value: SymbolicInput) -> dict[_Part, None]:
        return _closure([value, *value.holders], lambda part: self._dependents.get(part, ()))


def _closure(start: Sequence[_Part], following: Callable[[_Part], Sequence[_Part]]) -> dict[_Part, None]:
    """All that can be reached, depth first."""
    found: dict[_Part, None] = {}
    pending = list(reversed(start))
    while pending:
        if (part := pending.pop()) not in found:
            found[part] = None
            pending += reversed(following(part))
    return found
