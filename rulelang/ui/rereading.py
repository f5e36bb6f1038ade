"""The comparison of two rules that find different records in the same data, as after a change of `file`."""

from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

from rulelang.analysis.sample import Sample
from rulelang.analysis.sample_run import SampleRun
from rulelang.ir.statements import ERRORS_PORT, Program
from rulelang.ui.evaluation import DISCARDED
from rulelang.ui.replies import Rereading
from rulelang.values.json_text import to_json


class Reading:
    """What one of the rules makes of the records that it finds. Raises RulesError."""

    def __init__(
        self, program: Program, samples: Sequence[Sample], now: datetime, params: Mapping[str, Any]
    ) -> None:
        self.size = sum(len(each.records) for each in samples)
        self.columns = list(dict.fromkeys(name for each in samples for name in each.columns or ()))
        self.outputs = Counter[tuple[str, str]]()  # by port and content
        for result in SampleRun(program, samples, now, params).without_deadline():
            is_error = result.failed and result.failed.policy != "discard"
            for port, record in result.delivered or [(ERRORS_PORT if is_error else DISCARDED, result.record)]:
                self.outputs[port, to_json(record)] += 1


def are_alike(old: Sequence[Sample], new: Sequence[Sample]) -> bool:
    return [(each.columns, each.records) for each in old] == [(each.columns, each.records) for each in new]


def compared(old: Reading, new: Reading) -> Rereading:
    """The records have nothing to be paired by, so one that changes counts as one gone and one new."""
    before, after = (Counter(port for port, _ in side.outputs.elements()) for side in (old, new))
    return {
        "readBefore": old.size,
        "lostColumns": [name for name in old.columns if name not in new.columns],
        "newColumns": [name for name in new.columns if name not in old.columns],
        "gone": (old.outputs - new.outputs).total(),
        "added": (new.outputs - old.outputs).total(),
        "ports": [
            (port, before[port], after[port]) for port in before | after if before[port] != after[port]
        ],
    }
