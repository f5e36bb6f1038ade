"""Test coverage: which arms and table rows the tests took."""

import os
from collections.abc import Sequence
from itertools import groupby

from rulelang.analysis.phrases import Line, rule_text, table
from rulelang.analysis.testing import Tested
from rulelang.diagnostics import Styled
from rulelang.source import Span
from rulelang.wording import counted, cut

_ROWS_IN_FULL = 20
_MOST_RANGES = 30
_WIDTH = 80


class Coverage:
    """The arms that the tests of some rules files took, and those that they did not.

    An arm that several files share counts as taken if the tests of any of them took it.
    """

    def __init__(self, files: Sequence[Tested]) -> None:
        arms: dict[tuple[str, int, int], Span] = {}
        taken = set()
        for tested in files:
            for id, site in enumerate(tested.program.arms):
                path = os.path.abspath(site.span.source.shown)
                arms.setdefault(key := (path, site.span.line, site.span.start), site.span)
                if id in tested.taken:
                    taken.add(key)
        self.arms = list(arms.values())
        self.untaken = [arms[key] for key in sorted(arms) if key not in taken]

    def lines(self) -> list[Line]:
        if not self.arms:
            return [[("", "Coverage: these rules have no arms.")]]
        rows = sum(span.source.cell is not None for span in self.arms)
        rows_left = sum(span.source.cell is not None for span in self.untaken)
        counts = [
            ("arm", len(self.arms) - rows, len(self.untaken) - rows_left),
            ("table row", rows, rows_left),
        ]
        took = " and ".join(f"{all - left:,} of {counted(all, noun)}" for noun, all, left in counts if all)
        title: Line = [("message", "Coverage"), ("", f": the tests took {took}.")]
        if not self.untaken:
            return [title]
        listed: list[list[Styled]] = []
        for name, group in groupby(self.untaken, lambda span: span.source.shown):
            spans = list(group)
            if spans[0].source.cell and len(spans) > _ROWS_IN_FULL:
                listed.append([("frame", name), ("", f"{len(spans):,} rows: {_ranges(spans)}")])
            else:
                listed += [[("frame", span.place), ("", cut(rule_text(span), _WIDTH))] for span in spans]
        return [[*title, ("", " No test took these:")], *table(listed)]


def _ranges(rows: Sequence[Span]) -> str:
    runs = [
        [line for _, line in run]
        for _, run in groupby(enumerate(span.line for span in rows), lambda pair: pair[1] - pair[0])
    ]
    parts = [f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs[:_MOST_RANGES]]
    return ", ".join(parts + ["…"] * (len(runs) > _MOST_RANGES))
