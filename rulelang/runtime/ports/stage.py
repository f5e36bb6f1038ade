"""The stage that settles each result's ports, in the order of the input."""

from heapq import merge
from operator import attrgetter, itemgetter

from rulelang.ir.ports import PortPlan, Unique
from rulelang.runtime.ports.held import Held
from rulelang.runtime.ports.key_set import KeySet
from rulelang.runtime.ports.reconciliation import Reconciliation
from rulelang.runtime.ports.totals import Groups, partial_of
from rulelang.runtime.results import BatchResult
from rulelang.runtime.sinks import Sinks


class PortStage:
    """The keys, groups and sums of one run."""

    def __init__(self, plan: PortPlan, sinks: Sinks) -> None:
        self.groups = [Groups(total) for total in plan.totals]
        self.reconciliations = [Reconciliation(each) for each in plan.reconciles]
        self._plan = plan
        self._sinks = sinks
        self.keys = {port: KeySet() for port in plan.unique}

    def settle(self, result: BatchResult) -> None:
        if (held := result.held) is None:
            return
        diverted = [self._divert(held, port, unique) for port, unique in self._plan.unique.items()]
        if any(diverted) or self._plan.unwritten & self._plan.unique.keys():
            held.write_again()
        for port, slot in self._plan.files_by.items():
            if (sink := self._sinks.get(port)) and sink.is_partitioned and (chunk := result.chunks.get(sink)):
                chunk.labels = held.probe(port, slot)[1]
        for groups in self.groups:
            total = groups.total
            own = (
                partial_of(total, record.position, record.probes)
                for record in held.records
                if record.port in total.ports
            )
            groups.add(merge(held.columns.partials(total), own, key=itemgetter(0)) if held.columns else own)
        for reconciliation, accounts in zip(self.reconciliations, held.accounts, strict=True):
            if held.columns:
                reconciliation.add_sums(*held.columns.sums(reconciliation.reconcile))
            reconciliation.add(sorted(accounts, key=attrgetter("position")), result.places.of)

    def _divert(self, held: Held, port: str, unique: Unique) -> bool:
        positions, keys, records = held.probe(port, unique.slot)
        repeats = [records[number] for number in self.keys[port].repeats(keys, positions)]
        for record in repeats:
            if not isinstance(record, int):
                record.port = unique.repeats
        if held.columns and (numbers := [each for each in repeats if isinstance(each, int)]):
            held.columns.divert(port, numbers, unique.repeats)
        return bool(repeats)
