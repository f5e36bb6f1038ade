"""The `ensure` statements that fail under the old rules, under the new, or under both."""

from collections.abc import Sequence
from typing import NamedTuple

from rulelang.runtime.ports.ensures import Verdict


class EnsureChange(NamedTuple):
    """An `ensure` that fails on some side. Each side has whether it holds there; None if it lacks it."""

    rule: str
    old: bool | None
    new: bool | None
    failure: str  # under the new rules, if it fails there

    @property
    def differs(self) -> bool:
        return (self.old is False) != (self.new is False)


def ensure_changes(old: Sequence[Verdict], new: Sequence[Verdict]) -> list[EnsureChange]:
    """Two are the same `ensure` if they have the same text, or else the same message."""
    left, pairs = list(old), list[tuple[Verdict | None, Verdict | None]]()
    texts = set(map(_text, new))
    for after in new:
        same = [each for each in left if _text(each) == _text(after)] or [
            each
            for each in left
            if _text(each) not in texts and each.ensure.message == (after.ensure.message or "")
        ]
        pairs.append((left.pop(left.index(same[0])) if same else None, after))
    return [
        EnsureChange(failing[-1].ensure.span.place, _holds(pair[0]), _holds(pair[1]), failing[-1].text)
        for pair in (*pairs, *((each, None) for each in left))
        if (failing := [each for each in pair if each and each.failed])
    ]


def _text(verdict: Verdict) -> str:
    return "".join(verdict.ensure.span.text.split())


def _holds(verdict: Verdict | None) -> bool | None:
    return None if verdict is None else not verdict.failed
