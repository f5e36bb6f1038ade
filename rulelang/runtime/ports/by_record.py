"""The work across records, for callers that run one record at a time: tests, `diff` and sample runs."""

from rulelang.interpreter.frame import EvalContext
from rulelang.ir.statements import Program
from rulelang.runtime.ports.key_set import KeySet
from rulelang.runtime.ports.totals import Groups, partial_of
from rulelang.values.paths import Record


class RecordPorts:
    """The keys and the groups of the records so far."""

    def __init__(self, program: Program) -> None:
        self._settings = program.settings
        self._unique = program.plan.unique if program.plan else {}
        self._keys = {port: KeySet() for port in self._unique}
        self._groups = [Groups(total) for total in (program.plan.totals if program.plan else ())]

    def settled(self, deliveries: list[tuple[str, Record]], context: EvalContext) -> list[tuple[str, Record]]:
        """What the record that has just been run delivered, with its repeats in their own port."""
        if not (self._unique or self._groups):
            return deliveries
        probes = [each.values for each in context.probed if each.port is not None]
        ports = [port for port, _ in deliveries]
        for port, unique in self._unique.items():
            own = [at for at, other in enumerate(ports) if other == port]
            for number in self._keys[port].repeats([probes[at][unique.slot] for at in own], [0] * len(own)):
                ports[own[number]] = unique.repeats
        for groups in self._groups:
            total = groups.total
            groups.add(
                partial_of(total, 0, probes[at]) for at, port in enumerate(ports) if port in total.ports
            )
        return [(port, fields) for port, (_, fields) in zip(ports, deliveries, strict=True)]

    def totals(self, context: EvalContext) -> dict[str, list[Record]]:
        """The records of each total."""
        return {each.total.name: list(each.records(self._settings, context)) for each in self._groups}
