"""Selectors, which name many values of a record: `commits[*].url`, `fields matching` and `every text`."""

from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache
from typing import Any

from msgspec import Struct

from rulelang.values.field_patterns import NO_SPELLINGS, Spellings, matches_field, refuse_near_miss
from rulelang.values.patterns import Pattern
from rulelang.values.types import ANY, DROPPED, SEEN_AS_TEXT, TEXT, Type, list_of
from rulelang.wording import loose

# The steps of a path, in which None is every item of a list.
Steps = tuple[str | None, ...]

CONTAINERS = ("list", "record")


class Selector(Struct, frozen=True):
    """A path, a pattern for the names of fields, or every text."""

    path: Steps = ()
    pattern: Pattern | None = None
    everywhere: bool = False
    every_text: bool = False
    spreads: bool = False  # with `everywhere`: a list or record that matches stands for each scalar in it
    aliased: frozenset[str] = frozenset()  # the declared fields of which the pattern matches another name

    def names(self, name: str, spellings: Spellings = NO_SPELLINGS) -> bool:
        """Whether it names this top-level field itself, whatever that holds."""
        if self.pattern:
            return name in self.aliased or matches_field(self.pattern, name, spellings)
        return self.path == (name,)

    def enters(self, name: str) -> bool:
        """Whether it may name something in this top-level field, for what that holds."""
        return self.everywhere or self.every_text or (len(self.path) > 1 and self.path[0] == name)

    def retyped(self, name: str, type: Type, leaf: Type, spellings: Spellings = NO_SPELLINGS) -> Type | None:
        """A top-level field's type once what it names there is `leaf`. None if it can name nothing there."""
        if self.names(name, spellings):
            return self._matched_type(type, leaf)
        if not self.enters(name):
            return None
        return _type_along(self.path[1:], type, leaf) if self.path else self._type_inside(type, leaf)

    def _matched_type(self, type: Type, leaf: Type) -> Type:
        if not self.spreads or type.kind not in (*CONTAINERS, "any"):
            return leaf
        if type.item:
            return list_of(self._matched_type(type.item, leaf))
        for name, inner in type.fields:
            type = type.with_field((name,), self._matched_type(inner, leaf))
        return type

    def _type_inside(self, type: Type, leaf: Type) -> Type | None:
        if type.item:
            return (item := self._type_inside(type.item, leaf)) and list_of(item)
        if type == SEEN_AS_TEXT:
            return None
        if type.kind == "text":  # for a pattern, it may hold JSON
            return leaf if self.every_text else type
        if type.kind != "record":
            return type if type.kind == "any" else None
        changed = None if type.closed else type
        for name, inner in type.fields:
            is_named = self.pattern and matches_field(self.pattern, name)
            if new := self._matched_type(inner, leaf) if is_named else self._type_inside(inner, leaf):
                changed = (changed or type).with_field((name,), new)
        return changed


class Reach(Struct, frozen=True, cache_hash=True):
    """What some selectors name at one place of a record, and below it. Both engines walk by it."""

    paths: tuple[Steps, ...] = ()  # what is left of those that go on from here
    deep: tuple[Selector, ...] = ()  # those with `everywhere`
    is_named: bool = False  # the value is taken as it is
    is_matched: bool = False  # it is taken once the matches inside it have been
    scalars: bool = False  # each scalar from here down is taken
    texts: bool = False  # each text is

    @classmethod
    def of_field(cls, selectors: Sequence[Selector], name: str, spellings: Spellings) -> "Reach":
        paths = tuple(each.path[1:] for each in selectors if each.path[1:] and each.path[0] == name)
        naming = [each for each in selectors if each.names(name, spellings)]
        return cls(
            paths,
            tuple(each for each in selectors if each.everywhere),
            any(not each.everywhere for each in naming),
            any(each.everywhere and not each.spreads for each in naming),
            any(each.spreads for each in naming),
            any(each.every_text for each in selectors),
        )

    def takes(self, kind: str) -> bool:
        """Whether a value of this kind is named here."""
        if self.is_named or self.is_matched:
            return True
        return (self.scalars and kind not in CONTAINERS) or (self.texts and kind == "text")

    @property
    def is_broad(self) -> bool:
        """Whether it looks at every field and item below."""
        return bool(self.deep) or self.scalars or self.texts

    def misfits(self, kind: str) -> bool:
        """Whether paths go on from here, and all need a list where there is none, or a record in a list."""
        return bool(self.paths) and all((path[0] is None) != (kind == "list") for path in self.paths)

    @lru_cache(maxsize=16_384)  # noqa: B019 - there are few, and they are small
    def below(self, key: str | None, steps: Steps = ()) -> "Reach":
        """At a field of this key, or with None at a list's item. `steps` are those that lead to it."""
        rest = [path[1:] for path in self.paths if path[0] in steps]
        naming = [
            each
            for each in self.deep
            if key is not None and each.pattern and matches_field(each.pattern, key)
        ]
        return Reach(
            tuple(filter(None, rest)),
            self.deep,
            () in rest,
            any(not each.spreads for each in naming),
            self.scalars or any(each.spreads for each in naming),
            self.texts,
        )


def refuse_near_misses(
    selectors: Sequence[Selector], fields: Collection[str], inner: Collection[Any], spellings: Spellings
) -> None:
    """Raise NearMiss for a pattern that only just misses a record's `fields`, or the `inner` keys below."""
    for selector in selectors:
        if not (pattern := selector.pattern) or any(selector.names(name, spellings) for name in fields):
            continue
        keys = inner if selector.everywhere else ()
        if not any(matches_field(pattern, key) for key in keys):
            refuse_near_miss(pattern, _others([*fields, *keys], selectors), spellings)


def _others(names: Iterable[Any], selectors: Sequence[Selector]) -> Iterable[Any]:
    """The names that no selector has, as a statement may name beside a pattern what that misses."""
    if len(selectors) == 1:
        return names
    steps = {loose(step) for each in selectors for step in each.path if step}
    return (
        name
        for name in names
        if loose(str(name)) not in steps and not any(each.names(name) for each in selectors)
    )


def _type_along(steps: Steps, type: Type, leaf: Type) -> Type:
    if not steps:
        return leaf
    step = steps[0]
    if step is None and type.item:
        return (
            type if steps == (None,) and leaf is DROPPED else list_of(_type_along(steps[1:], type.item, leaf))
        )
    if step is not None and type.kind == "record":
        inner = dict(type.fields).get(step)
        return type.with_field((step,), _type_along(steps[1:], inner, leaf)) if inner else type
    return ANY if type.kind == "text" else type


def type_named(selector: Selector, type: Type) -> Type:
    """The type of what it names inside a top-level field of this type."""
    for step in selector.path[1:]:
        type = (type.item or ANY) if step is None else dict(type.fields).get(step, ANY)
    return type if selector.path else TEXT if selector.every_text else ANY
