"""An exact set of texts that takes little more memory than their bytes."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

# A `set` is the fastest, at about 100 bytes for each key. Past this many, the keys are packed.
_MOST_IN_A_SET = 1_500_000
_KEYS_PER_BUCKET = 24
_MARK = b"\xff"  # which no UTF-8 holds


class KeySet:
    """The keys so far. Packed, each bucket is the bytes of its keys, with a mark around each."""

    def __init__(self) -> None:
        self._set: set[str | None] = set()
        self._buckets: list[bytes] = []
        self._count = 0

    def __iter__(self) -> Iterator[str]:
        packed = (data for bucket in self._buckets for data in bucket.split(_MARK))
        return filter(None, chain(self._set, (data.decode(errors="surrogatepass") for data in packed)))

    def add(self, keys: Sequence[str | None]) -> list[int]:
        """Add the keys, and give the numbers of those that were there by then."""
        known = self._add_packed(keys) if self._buckets else self._add(keys)
        if len(self._set) > _MOST_IN_A_SET or self._count > _KEYS_PER_BUCKET * len(self._buckets):
            self._repack()
        return known

    def known(self, keys: Sequence[str | None]) -> list[int]:
        """The numbers of the keys that are there."""
        if not (buckets := self._buckets):
            return [number for number, key in enumerate(keys) if key in self._set]
        packed = [(key or "").encode(errors="surrogatepass") for key in keys]
        return [
            at for at, data in enumerate(packed) if _MARK + data + _MARK in buckets[hash(data) % len(buckets)]
        ]

    def repeats(self, keys: Sequence[str | None], positions: Sequence[int]) -> list[int]:
        """Add the keys, and give the numbers of those that an earlier position has had. None is no key."""
        known = self.add(keys)
        # The records of one input record are no repeats of each other.
        shared = {
            positions[number] for number in known if number and positions[number - 1] == positions[number]
        }
        old = set(known) if shared else ()
        new = {
            (at, keys[number])
            for number, at in enumerate(positions if shared else ())
            if at in shared and number not in old
        }
        return [
            number
            for number in known
            if keys[number] is not None and not (new and (positions[number], keys[number]) in new)
        ]

    def _add(self, keys: Sequence[str | None]) -> list[int]:
        seen, add = self._set, self._set.add
        return [number for number, key in enumerate(keys) if key in seen or add(key)]

    def _add_packed(self, keys: Iterable[str | None]) -> list[int]:
        buckets, size, known, number = self._buckets, len(self._buckets), [], -1
        for number, key in enumerate(keys):
            data = (key or "").encode(errors="surrogatepass")
            bucket = buckets[at := hash(data) % size]
            if _MARK + data + _MARK in bucket:
                known.append(number)
            else:
                buckets[at] = bucket + data + _MARK
        self._count += number + 1 - len(known)
        return known

    def _repack(self) -> None:
        old, size = self._buckets, (self._count or len(self._set)) // 3
        self._buckets = buckets = [_MARK] * max(size, 1)
        while old:
            for data in old.pop().split(_MARK)[1:-1]:
                buckets[hash(data) % len(buckets)] += data + _MARK
        self._add_packed(self._set.pop() for _ in range(len(self._set)))
        self._set = set()
