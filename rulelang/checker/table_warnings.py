"""Rows of a rule table that are probably not meant: repeated ones, and keyed ones under a wildcard."""

from collections.abc import Hashable, Sequence
from itertools import combinations, islice

from rulelang.checker import messages
from rulelang.checker.context import Context
from rulelang.program.statements import Arm

_MOST_PAIRS = 500


def warn_of_duplicates(
    context: Context, arms: Sequence[Arm], contents: Sequence[Hashable], every: bool
) -> None:
    """`contents` is what must differ between two rows for both to be of use."""
    first: dict[Hashable, Arm] = {}
    for arm, content in zip(arms, contents, strict=True):
        if (earlier := first.setdefault(content, arm)) is not arm:
            message = messages.DUPLICATE_ROW if every else messages.HIDDEN_ROW
            context.report(message, arm.site.span, row=earlier.site.span.line)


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
