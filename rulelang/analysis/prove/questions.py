"""The three questions about one choice, as formulas: is an arm taken, is there a gap, do arms overlap."""

from collections.abc import Sequence
from functools import cached_property

from rulelang.analysis.prove.model.comparing import SymbolicCondition
from rulelang.analysis.prove.model.executor import PathConstraint, Visit
from rulelang.analysis.prove.model.terms import Term, all_of, any_of, not_
from rulelang.analysis.prove.overlap_index import OverlapIndex
from rulelang.ir.expressions import attributes, walk
from rulelang.ir.statements import Arm, Spawn


class Questions:
    """The formulas for the queries about one choice.

    Arms go by their position. The one after the last is `else` or, where there is none, the gap.
    """

    def __init__(self, visit: Visit) -> None:
        self.visit = visit
        self.choice = visit.statement.choice
        self.last = len(self.choice.arms)

    @cached_property
    def _overlap_index(self) -> OverlapIndex:
        return OverlapIndex(self.choice)

    def overlap_candidates(self, position: int) -> Sequence[int]:
        """The earlier arms that may match the same record."""
        is_keyed = self.choice.keys and position < self.last
        return self._overlap_index.before(position) if is_keyed else range(position)

    def holds(self, position: int) -> Term:
        holds, fails = self.visit.tests[position] if position < self.last else SymbolicCondition(True)
        return all_of(not_(fails), holds)

    def shared(self, position: int) -> Term:
        """Whether the arm matches along with a peer: an earlier arm of its rank under `match: best`."""
        arms = self.choice.arms
        peers = [
            earlier
            for earlier in self.overlap_candidates(position)
            if arms[earlier].rank == arms[position].rank
            and not self._are_shares(arms[earlier], arms[position])
        ]
        return all_of(self.holds(position), any_of(*map(self.holds, peers)))

    def _are_shares(self, first: Arm, second: Arm) -> bool:
        """Rows of a spawn with the very same tests are meant to hold together."""

        def tests(arm: Arm) -> list[object]:
            parts = walk(self.choice.whole_condition(arm))
            return [(type(part), attributes(part), repr(getattr(part, "value", None))) for part in parts]

        return isinstance(self.visit.statement, Spawn) and tests(first) == tests(second)

    def constraints(self, position: int, may_overlap: bool = False) -> list[PathConstraint]:
        """What a record must pass to try the arm. If it `may_overlap`, peers may match too."""
        arms, found = self.choice.arms, list(self.visit.constraints)
        for earlier in self.overlap_candidates(position):
            (holds, fails), span = self.visit.tests[earlier], arms[earlier].site.span
            is_peer = position < self.last and arms[earlier].rank == arms[position].rank
            if position < self.last and self.choice.table and self.choice.table.ranks_by_items:
                continue  # it may rank below
            if not (is_peer and (self.choice.every or may_overlap)):
                found.append(PathConstraint(not_(holds), "takes", span))
            if fails is not False and (self.choice.every or not may_overlap):
                found.append(PathConstraint(not_(fails), "fails", span))
        return found
