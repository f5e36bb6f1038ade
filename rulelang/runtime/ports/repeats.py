"""Finding the repeats of a port with `unique`."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import pairwise

from rulelang.ir.ports import Unique
from rulelang.runtime.ports.held import Held, HeldRecord
from rulelang.runtime.ports.key_set import KeySet
from rulelang.runtime.ports.written_keys import WrittenKeys


class Occurrences:
    """Gives each key the number of its occurrence, so that the nth is a repeat only of another nth."""

    def __init__(self) -> None:
        self._seen = KeySet()
        self._counts: dict[str, int] = {}  # of the keys that have come more than once

    def numbered(self, keys: Sequence[str | None]) -> list[str | None]:
        found = list(keys)
        for at in self._seen.add(keys):
            if key := keys[at]:
                self._counts[key] = self._counts.get(key, 1) + 1
                found[at] = f"#{self._counts[key]}#{key}"  # no plain key starts so
        return found


class Repeats:
    """The keys that a port has had in this run, and those that its destination held before."""

    def __init__(self, port: str, unique: Unique) -> None:
        self.port, self.unique = port, unique
        self.keys = KeySet()
        self._stored = KeySet()
        self._written: WrittenKeys | None = None
        self.start_input()

    def start_input(self) -> None:
        self._occurrences, self._written_occurrences = Occurrences(), Occurrences()

    def seed(self, written: WrittenKeys) -> None:
        """Take in the keys that the destination holds. Raises FileError."""
        occurrences = Occurrences()
        for keys in written.stored():
            self._stored.add(self._numbered(occurrences, keys))
            self._written = written

    def divert(self, held: Held, input_starts: Sequence[int]) -> bool:
        """Move the repeats to their port, and say whether there were any."""
        found: Sequence[HeldRecord | int]
        if held.columns and not (self._written or self.unique.keeps_same_input):
            others = [each for each in held.records if each.port == self.port]
            self.keys, found = held.columns.divert_repeats(self.port, self.unique, self.keys, others)
        else:
            found = self._find(held, input_starts)
        for record in found:
            if not isinstance(record, int):
                record.port = self.unique.repeats
        if held.columns and (numbers := [each for each in found if isinstance(each, int)]):
            held.columns.divert(self.port, numbers, self.unique.repeats)
        return bool(found or (held.columns and held.columns.has_diverted))

    def _find(self, held: Held, input_starts: Sequence[int]) -> list[HeldRecord | int]:
        """The repeats among these records. `input_starts` are the positions at which an input begins."""
        positions, keys, records = held.probe(self.port, self.unique.slot)
        written = self._written and self._written.of(held.fields(self.port, self._written.names, records))
        cuts = [bisect_right(positions, start - 1) for start in input_starts]
        found: list[HeldRecord | int] = []
        for number, (start, end) in enumerate(pairwise([0, *cuts, len(keys)])):
            if number:
                self.start_input()
            own = self._numbered(self._occurrences, keys[start:end])
            repeats = self.keys.repeats(own, positions[start:end])
            if written:
                stored = self._stored.known(self._numbered(self._written_occurrences, written[start:end]))
                repeats = sorted({*repeats, *(at for at in stored if own[at] is not None)})
            found += [records[start + at] for at in repeats]
        return found

    def _numbered(self, occurrences: Occurrences, keys: Sequence[str | None]) -> Sequence[str | None]:
        return occurrences.numbered(keys) if self.unique.keeps_same_input else keys
