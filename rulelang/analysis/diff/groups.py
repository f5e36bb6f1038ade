"""Differences group by group: in the records of each `total`, and in the shifts that --by splits."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from rulelang.analysis.diff.pairing import Delivery
from rulelang.analysis.diff.totals import SumShift
from rulelang.diagnostics import Refused
from rulelang.ir.statements import Program
from rulelang.library.intrinsics import group_key
from rulelang.values.json_text import to_json, to_text
from rulelang.values.paths import Record, alike, value_at
from rulelang.values.settings import Settings
from rulelang.values.text import SPACES
from rulelang.wording import did_you_mean, listed, loose

MOST_GROUPS = 10_000


class GroupChange(NamedTuple):
    """A field of a total that differs in one group. A side that lacks the group has None."""

    total: str
    group: Record
    field: str | None  # None for a total with no fields
    old: Any
    new: Any


def group_changes(
    old: Program, new: Program, before: Mapping[str, list[Record]], after: Mapping[str, list[Record]]
) -> list[GroupChange]:
    """`before` and `after` have the records of each total."""
    sides: list[dict[tuple[str, str], tuple[Record, Record]]] = [{}, {}]
    for groups, program, records in zip(sides, (old, new), (before, after), strict=True):
        for total in program.plan.totals if program.plan else ():
            for record in records[total.name]:
                group = {".".join(path): value_at(record, path) for path, _ in total.by}
                key = total.name, group_key(old.settings, group)
                groups[key] = group, {name: record[name] for name, _ in total.fields}
    found = []
    for key, (group, _) in (sides[0] | sides[1]).items():
        was, now = (groups[key][1] if key in groups else {} for groups in sides)
        own = [
            GroupChange(key[0], group, name, was.get(name), now.get(name))
            for name in was | now
            if to_json(was.get(name)) != to_json(now.get(name))
        ]
        is_on_one_side = not all(key in groups for groups in sides)
        found += own or [GroupChange(key[0], group, None, key in sides[0], key in sides[1])] * is_on_one_side
    return found


class GroupedShifts:
    """For each value of one field, the sums of the other fields over the records that change."""

    def __init__(self, by: str, old: Settings, new: Settings) -> None:
        self.by = by
        self.groups: dict[str | None, dict[str, SumShift]] = {}
        self._settings = old, new

    def add(self, old: Sequence[Delivery], new: Sequence[Delivery]) -> None:
        """Raises Refused past the limit."""
        for is_new, deliveries in enumerate((old, new)):
            for _, fields in deliveries:
                sums = self.groups.setdefault(self._group(fields), {})
                for name, value in fields.items():
                    shift = sums.get(name) or sums.setdefault(name, SumShift(*self._settings))
                    shift.add(*((None, value) if is_new else (value, None)))
        if len(self.groups) > MOST_GROUPS:
            raise Refused(
                f"`{self.by}` has more than the limit of {MOST_GROUPS:,} values for --by",
                "choose a field with fewer",
            )

    def _group(self, fields: Record) -> str | None:
        name = self.by if self.by in fields else next(iter(alike(self.by, fields)), None)
        value = fields[name] if name else value_at(fields, tuple(self.by.split(".")))
        return to_text(value).strip(SPACES) or None

    def refuse_unknown(self, names: Sequence[str]) -> None:
        if not {loose(self.by), loose(self.by.split(".")[0])} & set(map(loose, names)):
            hint = did_you_mean(self.by, names) or f"they have {listed(dict.fromkeys(names), 'and')}"
            raise Refused(f"no output has the field `{self.by}` of --by", hint)
