"""`update` and `drop` inside lists and records that are held as JSON text, by the regexes of their shape."""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import polars as pl
from polars import Series

from rulelang.columnar.json_shapes import Shape
from rulelang.columnar.series import (
    any_of,
    arange,
    compute,
    fill_null,
    gathered,
    lit,
    mask_of,
    scatter,
    true,
    where,
)
from rulelang.columnar.sources.base import Unsupported
from rulelang.values.paths import alike
from rulelang.values.selectors import CONTAINERS, Reach

# Takes the JSON of some values, their shape and the position of each one's record. Gives their new JSON.
Change = Callable[[Series, Shape, Series], Series]

# It stands in for what is removed, until the commas have been seen to. No JSON holds it.
_GONE = "\x01"
_STARTS = {"record": ("{",), "list": ("[",), "text": ('"',), "boolean": ("t", "f")}
_STARTS["number"] = tuple("-0123456789")


class _Place(NamedTuple):
    """A field of a record's shape or, with no name, the items of a list's."""

    name: str | None
    shape: Shape
    reach: Reach

    @property
    def taken(self) -> set[str]:
        return {kind for kind in self.shape.kinds if self.reach.takes(kind)}

    def below(self) -> Iterator["_Place"]:
        """The places directly inside it that the selectors come to. Raises Unsupported."""
        shape, reach = self.shape, self.reach
        if reach.is_named or not (reach.paths or reach.is_broad):
            return
        steps = dict.fromkeys(path[0] for path in reach.paths)
        found = {step: alike(step, shape.members) for step in steps if step is not None}
        if any(len(keys) > 1 for keys in found.values()):
            raise Unsupported("the records spell a field in several ways")
        if shape.item:
            yield _Place(None, shape.item, reach.below(None, (None,)))
        for name, inner in shape.members.items():
            yield _Place(name, inner, reach.below(name, tuple(step for step in found if name in found[step])))


class JsonEdit:
    """One statement's work on values of one shape. With no `change`, what it names is removed.

    `odd` gathers the positions of the records that only the interpreter can do, or refuse.
    """

    def __init__(self, shape: Shape, reach: Reach, change: Change | None) -> None:
        self.odd: list[Series] = []
        self._root = _Place(None, shape, reach)
        self._change = change

    def edited(self, texts: Series) -> Series | None:
        """None if the shape has nothing that the selectors name."""
        if not self._touches(self._root):
            return None
        texts = self._inside(self._root, texts, arange(0, len(texts)))
        if self._change:
            return texts
        return texts.str.replace_all(f",{_GONE}", "", literal=True).str.replace_all(f"{_GONE},?", "")

    def shape(self, kinds: set[str], place: _Place | None = None) -> Shape:
        """The shape afterwards, if the new values are of these kinds."""
        place = place or self._root
        inner = {
            each.name: None if self._is_removed(each) else self.shape(kinds, each) for each in place.below()
        }
        return place.shape.changed(kinds if place.taken else set(), inner)

    def _is_removed(self, place: _Place) -> bool:
        return not self._change and (place.reach.is_named or place.reach.is_matched)

    def _odd_kinds(self, place: _Place) -> set[str]:
        """Those that a path does not fit, and those in which a match may be changed twice."""
        reach, kinds = place.reach, place.shape.kinds
        if reach.is_named or self._is_removed(place):
            return set()
        odd = {kind for kind in kinds if reach.misfits(kind) or (kind == "text" and reach.paths)}
        return odd | (kinds.intersection(CONTAINERS) if reach.is_matched else set())

    def _is_end(self, place: _Place) -> bool:
        return bool(self._is_removed(place) or place.taken or self._odd_kinds(place))

    def _touches(self, place: _Place) -> bool:
        return self._is_end(place) or any(map(self._touches, place.below()))

    def _ends(self, place: _Place) -> Iterator[_Place]:
        for each in place.below():
            yield from [each] if self._is_end(each) else self._ends(each)

    def _at(self, place: _Place, texts: Series, owners: Series) -> Series:
        if self._is_removed(place):
            return pl.repeat(_GONE, len(texts), eager=True)
        if odd := self._odd_kinds(place):
            self.odd.append(owners.filter(_are_of(texts, odd)))
        inner = self._inside(place, texts, owners)
        if not (self._change and (taken := place.taken - odd)):
            return inner
        chosen = texts != "null" if taken == place.shape.kinds else _are_of(texts, taken)
        shape = place.shape if taken == place.shape.kinds else place.shape.only(taken)
        change = self._change
        return fill_null(_for_some(chosen, lambda own, at: change(own, shape, at), texts, owners), inner)

    def _inside(self, place: _Place, texts: Series, owners: Series) -> Series:
        if not (touched := list(filter(self._touches, place.below()))):
            return texts
        if ends := self._found_by_name(place):
            return self._members(ends, [], texts, owners)
        if touched[0].name is None:
            lists = true(texts.str.starts_with("["))
            texts = fill_null(_for_some(lists, partial(self._items, touched.pop(0)), texts, owners), texts)
        if touched:
            # A search passes over a field whole, so that it finds no field of the same name inside that.
            names = {each.name for each in touched}
            is_plain = all(name and name[:1].isalnum() for name in names)
            passed = [
                place.shape.member_pattern(name)
                for name, inner in place.shape.members.items()
                if name not in names and not (is_plain and names.isdisjoint(inner.name_counts))
            ]
            records = true(texts.str.starts_with("{"))
            texts = fill_null(
                _for_some(records, partial(self._members, touched, passed), texts, owners), texts
            )
        return texts

    def _found_by_name(self, place: _Place) -> list[_Place]:
        """The ends below, if one search for their names finds just those, at whatever depth."""
        ends = list(self._ends(place))
        counts = Counter(each.name or "" for each in ends)
        # No text can hold a key with its quotes and colon, if that starts as a word does.
        if any(
            not name[:1].isalnum() or count != place.shape.name_counts[name] for name, count in counts.items()
        ):
            return []
        return ends if len(counts) == len(ends) or self._are_alike(ends) else []

    def _are_alike(self, places: list[_Place]) -> bool:
        """Whether the same is done to each, so that they need not be told apart."""
        return all(map(self._is_removed, places)) or all(
            each.taken == each.shape.kinds and each.taken.isdisjoint(CONTAINERS) and not self._odd_kinds(each)
            for each in places
        )

    def _items(self, place: _Place, texts: Series, owners: Series) -> Series:
        rest = _rewritten(texts.str.strip_prefix("["), place.shape.pattern, partial(self._at, place), owners)
        return "[" + rest

    def _members(self, places: list[_Place], passed: list[str], texts: Series, owners: Series) -> Series:
        pattern = "|".join(
            dict.fromkeys([*(each.shape.as_member(str(each.name)) for each in places), *passed])
        )
        if not passed and all(map(self._is_removed, places)):
            return texts.str.replace_all(pattern, _GONE)

        def change(members: Series, owners: Series) -> Series:
            keys, values = members.str.splitn('":', 2).struct.unnest()
            if not passed and self._are_alike(places):
                kinds = set().union(*(each.taken for each in places))
                new = self._at(_Place(None, Shape(kinds), Reach(is_named=True)), values, owners)
            else:
                new = values
                for each in places:
                    own = _for_some(keys == f'"{each.name}', partial(self._at, each), values, owners)
                    new = fill_null(own, new)
            whole = pl.concat_str(lit(keys), pl.lit('":'), lit(new))
            return compute(
                whole if self._change else pl.when(lit(new) == _GONE).then(lit(new)).otherwise(whole)
            )

        return _rewritten(texts, pattern, change, owners)


def _are_of(texts: Series, kinds: set[str]) -> Series:
    return any_of(true(texts.str.starts_with(start)) for kind in kinds for start in _STARTS[kind])


def _for_some(
    chosen: Series, change: Callable[[Series, Series], Series], texts: Series, owners: Series
) -> Series:
    """The chosen texts, changed; and null for the others."""
    if len(at := where(true(chosen))) == len(texts):
        return change(texts, owners)
    return scatter(
        at, change(gathered(texts, at), gathered(owners, at)) if len(at) else texts.clear(), len(texts)
    )


def _rewritten(
    texts: Series, pattern: str, change: Callable[[Series, Series], Series], owners: Series
) -> Series:
    """The texts with each match changed."""
    every = pl.DataFrame({"row": arange(0, len(texts)), "match": texts.str.extract_all(pattern)})
    rows, matches = (column.alias("") for column in every.explode("match").drop_nulls())
    if not len(rows):
        return texts
    new = change(matches, gathered(owners, rows))
    is_changed = mask_of(rows.filter(new != matches), len(texts))
    if not len(changed := where(is_changed)):
        return texts
    woven = _woven(gathered(texts, changed), pattern, new.filter(gathered(is_changed, rows)))
    return woven if len(changed) == len(texts) else fill_null(scatter(changed, woven, len(texts)), texts)


def _woven(texts: Series, pattern: str, new: Series) -> Series:
    """The texts with these in the places of the matches."""
    pieces = compute(pl.lit(texts).str.split(pattern, literal=False))
    # Each text has one piece more than it has matches. No JSON holds a line end, so one follows the last.
    ends = pieces.list.len().cum_sum()
    between = scatter(where(~mask_of(ends - 1, ends[-1])), new, ends[-1])
    whole = pl.concat_str(lit(pieces.explode()), lit(between.fill_null("\n"))).str.join("")
    return compute(whole.str.split("\n").explode()).head(len(texts))
