"""A comparison, in words."""

from collections import Counter
from collections.abc import Iterator, Sequence
from decimal import Decimal
from itertools import groupby
from operator import itemgetter
from typing import Any

from rulelang.analysis.diff import RulesDiff
from rulelang.analysis.diff.deciding import DecidingFields
from rulelang.analysis.diff.findings import findings
from rulelang.analysis.diff.markdown import as_markdown
from rulelang.analysis.phrases import NOTHING, Line, contrasted, table, value_text
from rulelang.diagnostics import Styled, printable
from rulelang.values.numbers import EXACT, ZERO, places_of
from rulelang.values.paths import Record
from rulelang.wording import counted, cut, joined, listed

Found = dict[str, Any]

_MOST_KINDS = 20
_KINDS_WITH_EXAMPLES = 8
_MOST_PORTS = 30
_MOST_GROUPS = 50
_RECORD_WIDTH = 80
_VALUE_WIDTH = 28


class Report:
    """A comparison as text."""

    def __init__(self, comparison: RulesDiff) -> None:
        self.found = findings(comparison)
        self._comparison = comparison
        self._deciding = DecidingFields(comparison.old, comparison.new)

    def lines(self) -> list[Line]:
        return [self._headline(), *(line for section in self._sections() for line in [[], *section])]

    def markdown(self) -> str:
        return as_markdown(self._headline(), self._sections())

    def _sections(self) -> list[list[Line]]:
        """Each has its title, and then its lines."""
        sections = [*map(_table_rows, self.found.get("tables", ())), self._ensures()]
        sections += [self._moves(), self._ports(), self._fields(), self._totals(), self._shifts_by()]
        sections += [*self._groups(), self._columns(), self._reordered(), self._stops(), self._failing()]
        return list(filter(None, sections))

    def _headline(self) -> Line:
        read, changed, name = self.found["read"], self.found["changed"], self._comparison.new.bound.name
        where = "" if name.startswith("<") else f" in {name}"
        if (inputs := len(self._comparison.new.inputs)) > 1:
            where = f" in {inputs:,} inputs"
        if not read:
            return [("warning", f"There are no records{where} to compare.")]
        if not changed:
            text = (
                f"{'The one record' if read == 1 else f'All {read:,} records'}{where} would come out the same"
            )
            but = "totals" if "groups" in self.found else "columns" if self.found["columns"] else None
            but = "verdict of an `ensure`" if any(each.differs for each in self._comparison.ensures) else but
            return [("message", f"{text}, but for the {but}.")] if but else [("good", f"{text}.")]
        share = 100 * changed / read
        percent = "under 0.1%" if share < 0.1 else "over 99.9%" if 99.9 < share < 100 else f"{share:.3g}%"
        if 0.1 <= share < 10:
            percent = f"{share:.1f}%"
        return [("message", f"{changed:,} of {counted(read, 'record')}{where} would change ({percent}).")]

    def _examples(self, kind: str, **keys: str) -> list[Found]:
        examples = [each for each in self.found["examples"] if each["kind"] == kind]
        return [each for each in examples if all(each[key] == value for key, value in keys.items())]

    def _ensures(self) -> list[Line]:
        lines: list[Line] = []
        for each in self._comparison.ensures:
            side = (
                "both the old and the new"
                if not each.differs
                else "the new"
                if each.new is False
                else "the old"
            )
            only = " only" * each.differs
            lines += [
                [("warning", f"  {each.rule} fails under {side} rules{only}")],
                [("", f"      {each.failure}")],
            ]
        return [[("message", "Checks on the whole run")], *lines] if lines else []

    def _moves(self) -> list[Line]:
        kinds = []
        for move in self.found["moves"]:
            rows = []
            for each in self._examples("move", **{"from": move["from"], "to": move["to"]}):
                rows.append([_row(each), ("", self._record(each["record"]))])
                if len(each["old"]) > 1 or len(each["new"]) > 1:
                    rows.append([("", ""), ("", f"was {_places(each['old'])}; now {_places(each['new'])}")])
                if "error" in each:
                    was = "error" if "errors" in each["new"] or each["new"] == [NOTHING] else "the error was"
                    rows.append([("", ""), ("warning", f"{was}: {cut(each['error'], 2 * _RECORD_WIDTH)}")])
            kinds.append((self._move_name(move["from"], move["to"], move["count"]), move["count"], rows))
        return _section("Records that move", kinds, "move")

    def _move_name(self, old: str, new: str, count: int) -> str:
        if self._comparison.changes.partial[old, new] < count:
            return f"{_place(old)} → {_place(new)}"
        return f"more come out in {new}" if old == NOTHING else f"fewer come out in {old}"

    def _fields(self) -> list[Line]:
        kinds = []
        for field in self.found["fields"]:
            rows: list[list[Styled]] = [
                [
                    _row(each),
                    ("", " → ".join(contrasted(each["old"], each["new"]))),
                    ("frame", self._record(each["record"], _RECORD_WIDTH - 20, field["field"])),
                ]
                for each in self._examples("field", field=field["field"])
            ]
            kinds.append((_name(field["field"]), field["count"], rows))
        lines = _section("Fields that change", kinds, "field")
        if self._comparison.changes.has_more_fields:
            lines.append([("", "  and others, too many to count")])
        return lines

    def _ports(self) -> list[Line]:
        ports = [each for each in self.found["ports"] if each["old"] or each["new"]]
        if len(ports) > _MOST_PORTS:
            ports = sorted(ports, key=lambda each: -abs(each["new"] - each["old"]))[:_MOST_PORTS]
        rows: list[list[Styled]] = [[("frame", text) for text in ("", "old", "new", "change")]]
        for each in ports:
            old, new = each["old"], each["new"]
            change = f"{new - old:+,}" if new != old else ""
            rows.append([("", _place(each["port"])), ("", f"{old:,}"), ("", f"{new:,}"), ("message", change)])
        lines: list[Line] = [[("message", "Records in each port")], *table(rows, numbers=(1, 2, 3))]
        return lines if self.found["moves"] else []

    def _totals(self) -> list[Line]:
        rows: list[list[Styled]] = []
        for each in self.found["totals"][:_MOST_KINDS]:
            numbers = [each["old"], each["new"], each["shift"]]
            digits = f",.{max(-number.as_tuple().exponent for number in numbers)}f"
            shift = f"{each['shift']:+{digits}}" if each["shift"] else "0"
            sums = f"the values that differ add up to {each['old']:{digits}} → {each['new']:{digits}}"
            rows.append([("", _name(each["field"])), ("message", shift), ("frame", sums)])
        return [[("message", "How the totals shift")], *table(rows, numbers=(1,))] if rows else []

    def _shifts_by(self) -> list[Line]:
        shifts = self._comparison.shifts
        rows = [_change_row(value_text(each["group"]), each) for each in self.found.get("by", ())]
        return _listing(f"How they shift by {_name(shifts.by)}", rows) if shifts else []

    def _groups(self) -> Iterator[list[Line]]:
        for total, changes in groupby(self.found.get("groups", ()), itemgetter("total")):
            rows = [_change_row(", ".join(map(value_text, each["group"].values())), each) for each in changes]
            yield _listing(f"The total {total}", rows)

    def _columns(self) -> list[Line]:
        lines: list[Line] = []
        for each in self.found["columns"][:_MOST_KINDS]:
            old, new = each["old"], each["new"]
            gained, lost = [n for n in new if n not in old], [n for n in old if n not in new]
            parts = [
                f"{verb} {listed(names, 'and')}"
                for verb, names in (("gains", gained), ("loses", lost))
                if names
            ]
            parts = parts or [f"has them in another order: {listed(new, 'and')}"]
            lines.append([("", printable(f"  {each['port']} {', and '.join(parts)}"))])
        return [[("message", "Columns")], *lines] if lines else []

    def _reordered(self) -> list[Line]:
        rows = [[_row(each), ("", self._record(each["record"]))] for each in self._examples("reordered")]
        title = f"{counted(self.found['reordered'], 'record')} would make the same records in another order"
        return [[("message", title)], *table(rows)] if rows else []

    def _stops(self) -> list[Line]:
        rows: list[list[Styled]] = []
        for each in self._examples("stop"):
            side = "new" if each["new"] == "stop" else "old"
            rows.append([_row(each), ("", f"stops the {side} rules: {each['error']}")])
        title = (
            f"{counted(self.found['stops'], 'record')} would stop one run and not the other (`on error stop`)"
        )
        return [[("warning", title)], *table(rows)] if rows else []

    def _failing(self) -> list[Line]:
        count, first = self.found["failing"], self._examples("failing")[:1]
        title = f"{counted(count, 'record')} fail{'s' * (count == 1)} under both the old and the new rules"
        rows = [[_row(each), ("", cut(each["error"], 2 * _RECORD_WIDTH))] for each in first]
        return [[("warning", title), ("", ", such as" * (count > 1))], *table(rows)] if rows else []

    def _record(self, record: Record, width: int = _RECORD_WIDTH, changed: str | None = None) -> str:
        """The id, which tends to be the first field, and then those that decided the change."""
        ids = [name for name in record if str(name).lower() == "id"] or list(record)
        names = dict.fromkeys(
            [*ids[:1], *(name for name in self._deciding.of(record, changed) if name in record)]
        )
        parts: list[str] = []
        for name in names if len(names) > 1 else {**names, **record}:
            part = f"{_name(name)} {value_text(record[name], _VALUE_WIDTH if len(record) > 1 else width)}"
            if parts and len(", ".join([*parts, part])) > width:
                break
            parts.append(part)
        return ", ".join(parts)


def _name(name: object) -> str:
    return cut(printable(str(name)), _RECORD_WIDTH)


def _change_row(group: str, change: Found) -> list[Styled]:
    old, new = change["old"], change["new"]
    if change["field"] is None:
        return [("", group), ("message", "is new" if new else "is gone")]
    shift, sides = "", contrasted(old, new)
    if all(isinstance(side, Decimal | None) for side in (old, new)):
        numbers = [old or ZERO, new or ZERO]
        digits = f",.{max(map(places_of, numbers))}f"
        shift = format(EXACT.subtract(numbers[1], numbers[0]), f"+{digits}")
        sides = (
            "none" if old is None else format(old, digits),
            "none" if new is None else format(new, digits),
        )
    return [("", group), ("", _name(change["field"])), ("message", shift), ("frame", " → ".join(sides))]


def _table_rows(found: Found) -> list[Line]:
    old, new = (found[side] and printable(found[side]) for side in ("old", "new"))
    title = f"The table {new or old}" + (" is new" if not old else " is no longer used" if not new else "")
    title += f" in the place of {old}" if old and new and old != new else ""
    lines: list[Line] = [[("message", title)]]
    for change, verb in (("added", "gains"), ("removed", "loses")):
        if names := found["columns"][change]:
            lines.append(
                [("", printable(f"  it {verb} the column{'s' * (len(names) > 1)} {listed(names, 'and')}"))]
            )
    rows: list[list[Styled]] = [
        [
            ("frame", f"{new}:{row['new']['row']}" if row["new"] else f"{old}:{row['old']['row']}"),
            (
                "message",
                row["change"] + (f" from row {row['old']['row']}" if row["change"] == "moved" else ""),
            ),
            ("", _row_text(row, found["keys"])),
        ]
        for row in found["rows"][:_MOST_GROUPS]
    ]
    return [*lines, *table(rows), *_more(len(found["rows"]))]


def _row_text(row: Found, keys: Sequence[str]) -> str:
    """Its cells. Of one that has changed, the keys and then the changes."""
    old, new = (row[side]["cells"] if row[side] else Found() for side in ("old", "new"))
    cells = old | new
    changed = [name for name in cells if old and new and old.get(name, "") != new.get(name, "")]
    named = [
        name
        for name in (keys or list(cells)[:1] if changed else cells)
        if cells[name] and name not in changed
    ]
    own = ", ".join(f"{_name(name)} {value_text(cells[name], _VALUE_WIDTH)}" for name in named)
    changes = (
        f"{_name(name)} {' → '.join(contrasted(old.get(name, ''), new.get(name, '')))}" for name in changed
    )
    return cut(": ".join(filter(None, (own, ", ".join(changes)))), 3 * _RECORD_WIDTH)


def _more(count: int) -> list[Line]:
    return (
        [[("", f"  and {count - _MOST_GROUPS:,} more, which the JSON form lists")]]
        if count > _MOST_GROUPS
        else []
    )


def _listing(title: str, rows: list[list[Styled]]) -> list[Line]:
    lines: list[Line] = [[("message", title)], *table(rows[:_MOST_GROUPS], numbers=(2,)), *_more(len(rows))]
    return lines if rows else []


def _row(example: Found) -> Styled:
    return "frame", f"record {example['row']:,}" + (f" of {example['file']}" if "file" in example else "")


def _place(place: str) -> str:
    return f"{NOTHING} (discarded)" if place == NOTHING else place


def _places(places: Sequence[str]) -> str:
    counts = Counter(places)
    if places == [NOTHING]:
        return NOTHING
    return cut(joined([f"{count:,} in {place}" for place, count in counts.items()], "and"), _RECORD_WIDTH)


def _section(title: str, kinds: Sequence[tuple[str, int, list[list[Styled]]]], noun: str) -> list[Line]:
    lines: list[Line] = [[("message", title)]]
    for position, (name, count, examples) in enumerate(kinds[:_MOST_KINDS]):
        lines.append([("message", f"  {name}"), ("", f": {counted(count, 'record')}")])
        lines += table(examples, indent=6) if position < _KINDS_WITH_EXAMPLES else []
    if len(kinds) > _MOST_KINDS:
        lines.append(
            [("", f"  and {counted(len(kinds) - _MOST_KINDS, f'more {noun}')}, which the JSON form lists")]
        )
    return lines if kinds else []
