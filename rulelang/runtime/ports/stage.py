"""The port stage, which settles each record's port in the order of the input."""

from collections.abc import Callable, Sequence
from operator import attrgetter

from rulelang.interpreter.frame import EvalContext
from rulelang.ir.statements import Program
from rulelang.runtime.ports.ensures import Verdict, judge
from rulelang.runtime.ports.held import Held
from rulelang.runtime.ports.key_set import KeySet
from rulelang.runtime.ports.reconciliation import Reconciliation
from rulelang.runtime.ports.repeats import Repeats
from rulelang.runtime.ports.totals import Groups, partials_of
from rulelang.values.paths import Record


class PortStage:
    """The keys, groups and sums of the records so far."""

    def __init__(self, program: Program) -> None:
        self._plan = plan = program.plan
        self._settings = program.settings
        self._totals = [Groups(total, program.settings) for total in plan.totals] if plan else []
        self._ensures = (
            [(each, Groups(each.total, program.settings)) for each in plan.ensures] if plan else []
        )
        self.groups = [*self._totals, *(groups for _, groups in self._ensures)]
        self.reconciliations = [Reconciliation(each) for each in plan.reconciles] if plan else []
        self.repeats = [Repeats(port, unique) for port, unique in plan.unique.items()] if plan else []

    @property
    def keys(self) -> dict[str, KeySet]:
        """The keys of each port in which one input can have repeats."""
        return {each.port: each.keys for each in self.repeats if not each.unique.keeps_same_input}

    def start_input(self) -> None:
        for each in self.repeats:
            each.start_input()

    def settle(
        self, held: Held, place: Callable[[int], tuple[str, int]], input_starts: Sequence[int] = ()
    ) -> None:
        """`place` gives the input and the row of a position. At each of `input_starts` an input begins."""
        assert self._plan is not None
        diverted = [each.divert(held, input_starts) for each in self.repeats]
        if any(diverted) or self._plan.unwritten & self._plan.unique.keys():
            held.write_again()
        for groups in self.groups:
            if held.columns:
                groups.add(held.columns.partials(groups.total, held.records))
            else:
                groups.add(partials_of(groups.total, held.records))
        for reconciliation, accounts in zip(self.reconciliations, held.accounts, strict=True):
            if held.columns:
                reconciliation.add_sums(*held.columns.sums(reconciliation.reconcile))
            reconciliation.add(sorted(accounts, key=attrgetter("position")), place)

    def settled(self, deliveries: list[tuple[str, Record]], context: EvalContext) -> list[tuple[str, Record]]:
        """As `settle`, for just the record that `context` has run. Gives its final deliveries."""
        if not (self.repeats or self.groups):
            return deliveries
        held = Held(len(self.reconciliations), lambda: None)
        held.add(deliveries, {}, context)
        self.settle(held, lambda position: ("", position))
        return [(each.port, each.fields) for each in held.records]

    def totals(self, context: EvalContext) -> dict[str, list[Record]]:
        """The records of each total."""
        return {each.total.name: list(each.records(context)) for each in self._totals}

    def verdicts(self, context: EvalContext, errors: int, masks: bool = False) -> list[Verdict]:
        """Of each `ensure`, once all records are settled; see `judge`."""
        return [judge(*each, errors, self._settings, context, masks) for each in self._ensures]
