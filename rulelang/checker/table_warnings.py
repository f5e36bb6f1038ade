"""Warnings for rows of a rule table that are repeated, under a wildcard, or for no source."""

from collections.abc import Collection, Hashable, Sequence
from itertools import combinations, islice

from rulelang.checker import messages
from rulelang.checker.context import Context
from rulelang.diagnostics import Message
from rulelang.ir.statements import Arm
from rulelang.wording import loose

NEAR_TYPE_ID = Message(
    "near-miss",
    "no source has the type id `{found}`, so this row never holds",
    "did you mean `{meant}`?",
    "warning",
)

_MOST_PAIRS = 500


def warn_of_duplicates(context: Context, arms: Sequence[Arm], every: bool) -> None:
    """Where only the first row that holds is taken, rows must differ in their keys or their condition."""
    first: dict[Hashable, Arm] = {}
    for arm in arms:
        keys = [values and values[0].value for values in arm.keys]
        results = [write.value.span.source.text for write in arm.writes] if every else ()
        if (earlier := first.setdefault((arm.condition.span.source.text, *keys, *results), arm)) is not arm:
            message = messages.DUPLICATE_ROW if every else messages.HIDDEN_ROW
            context.report(message, arm.site.span, row=earlier.site.span.line)


def warn_of_near_type_ids(context: Context, arms: Sequence[Arm], type_ids: Collection[str]) -> None:
    """A table may serve other sources too, so only a type id that is nearly one of these is suspect."""
    meant = {loose(type_id): type_id for type_id in type_ids}
    for cell in {cell.value: cell for arm in reversed(arms) for cell in arm.keys[-1] or ()}.values():
        if cell.value and cell.value not in type_ids and loose(cell.value) in meant:
            context.report(NEAR_TYPE_ID, cell.span, found=cell.value, meant=meant[loose(cell.value)])


def warn_of_overlap(context: Context, arms: Sequence[Arm], key_count: int) -> None:
    """Keys past `key_count` are the type id, whose being empty makes no row a wildcard."""
    by_pattern: dict[tuple[bool, ...], list[Arm]] = {}
    for arm in arms:
        by_pattern.setdefault(tuple([values is not None for values in arm.keys]), []).append(arm)
    pairs = (
        pair for pair in combinations(sorted(by_pattern), 2) if pair[0][:key_count] != pair[1][:key_count]
    )
    for wide, narrow in islice(pairs, _MOST_PAIRS):
        shared = [key for key, named in enumerate(wide) if named and narrow[key]]
        wildcards = {_values(arm, shared): arm for arm in reversed(by_pattern[wide])}
        for arm in by_pattern[narrow]:
            if wildcard := wildcards.get(_values(arm, shared)):
                context.report(messages.WILDCARD_OVERLAP, wildcard.site.span, row=arm.site.span.line)
                return


def _values(arm: Arm, keys: list[int]) -> Hashable:
    return tuple([values[0].value for key in keys if (values := arm.keys[key])])
