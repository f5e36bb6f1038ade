"""The three questions about one choice, as formulas: is an arm taken, is there a gap, do arms overlap."""

from collections.abc import Sequence
from functools import cached_property

from rulelang.analysis.prove.comparing import Test
from rulelang.analysis.prove.rivals import Rivals
from rulelang.analysis.prove.terms import Term, all_of, any_of, no
from rulelang.analysis.prove.ways import Hurdle, Visit


class Questions:
    """Arms go by their position. The one after the last stands for `else`, and for the gap where there is none."""

    def __init__(self, visit: Visit) -> None:
        self.visit = visit
        self.choice = visit.statement.choice
        self.last = len(self.choice.arms)

    @cached_property
    def _rivals(self) -> Rivals:
        return Rivals(self.choice)

    def rivals(self, position: int) -> Sequence[int]:
        return (
            range(position)
            if position == self.last or not self.choice.keys
            else self._rivals.before(position)
        )

    def peers(self, position: int) -> list[int]:
        """The rivals with which it would be an overlap. Under `match: best`, rank decides between the others."""
        arms = self.choice.arms
        return [rival for rival in self.rivals(position) if arms[rival].rank == arms[position].rank]

    def test(self, position: int) -> Test:
        return self.visit.tests[position] if position < self.last else Test(True)

    def holds(self, position: int) -> Term:
        holds, fails = self.test(position)
        return all_of(no(fails), holds)

    def hurdles(self, position: int, rivals: Sequence[int], may_share: bool = False) -> list[Hurdle]:
        """What a record must pass to try the arm, as far as these rivals go. If it `may_share`, peers may hold."""
        arms, found = self.choice.arms, []
        for rival in rivals:
            (holds, fails), span = self.test(rival), arms[rival].site.span
            is_peer = position < self.last and arms[rival].rank == arms[position].rank
            if not (is_peer and (self.choice.every or may_share)):
                found.append(Hurdle(no(holds), "takes", span))
            if self.choice.every or not may_share:
                found.append(Hurdle(no(fails), "fails", span))
        return [hurdle for hurdle in found if hurdle.passed is not True]

    def taken(self, position: int) -> list[Term]:
        hurdles = [*self.visit.hurdles, *self.hurdles(position, self.rivals(position))]
        return [self.holds(position), *[hurdle.passed for hurdle in hurdles]]

    def nearly_taken(self, position: int, neighbours: int) -> list[Term]:
        """A part of `taken` that does not grow with the number of arms."""
        near = self.hurdles(position, self.rivals(position)[-neighbours:])
        return [
            self.holds(position),
            *[each.passed for each in (*self.visit.hurdles, *near) if not each.is_bulky],
        ]

    def shared(self, position: int, peers: Sequence[int]) -> list[Term]:
        return [self.holds(position), any_of(*[self.holds(peer) for peer in peers])]

    def overlapping(self, position: int, peers: Sequence[int]) -> list[Term]:
        hurdles = [*self.visit.hurdles, *self.hurdles(position, self.rivals(position), may_share=True)]
        return [*self.shared(position, peers), *[hurdle.passed for hurdle in hurdles]]
