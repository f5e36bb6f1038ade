"""Selectors, which name many fields of a value: `commits[*].url`, or those that match a regex."""

from collections.abc import Iterator, Mapping
from typing import Any

from msgspec import Struct

from rulelang.values.json_text import unpacked
from rulelang.values.paths import own_key
from rulelang.values.patterns import Pattern
from rulelang.values.types import ANY, DROPPED, Type, list_of

# The keys and list positions that lead to one value.
Location = tuple[str | int, ...]
REMOVED: Any = object()


class Selector(Struct, frozen=True):
    """A path, in which None is every item of a list; or a pattern for the names of fields."""

    path: tuple[str | None, ...] = ()
    pattern: Pattern | None = None
    everywhere: bool = False

    def takes_whole(self, name: str) -> bool:
        """Whether it names this top-level field itself."""
        return bool(self.pattern.search(str(name))) if self.pattern else self.path == (name,)

    def enters(self, name: str) -> bool:
        """Whether it may name something inside this top-level field."""
        return self.everywhere or (len(self.path) > 1 and self.path[0] == name)

    def inside(self, name: str, value: Any) -> Iterator[tuple[Location, Any]]:
        """What it names in a top-level field, each with the way to it from there."""
        if self.takes_whole(name):
            yield (), value
        elif self.enters(name):
            yield from (
                _matching(self.pattern, value, ()) if self.pattern else _along(self.path[1:], value, ())
            )

    def retyped(self, name: str, type: Type, leaf: Type) -> Type | None:
        """A top-level field's type once what it names there is `leaf`. None if it can name nothing there."""
        if self.takes_whole(name):
            return leaf
        if not self.enters(name):
            return None
        return (
            _matching_type(self.pattern, type, leaf)
            if self.pattern
            else _type_along(self.path[1:], type, leaf)
        )


def _along(steps: tuple[str | None, ...], value: Any, location: Location) -> Iterator[tuple[Location, Any]]:
    if not steps:
        yield location, value
        return
    step, value = steps[0], unpacked(value)
    if step is None:
        for position, item in enumerate(value) if isinstance(value, list | tuple) else ():
            yield from _along(steps[1:], item, (*location, position))
    elif isinstance(value, Mapping) and (key := own_key(value, step)) in value:
        yield from _along(steps[1:], value[key], (*location, key))


def _matching(pattern: Pattern, value: Any, location: Location) -> Iterator[tuple[Location, Any]]:
    if isinstance(value, Mapping):
        for name, inner in value.items():
            if pattern.search(str(name)):
                yield (*location, name), inner
            elif type(inner) is not str:
                yield from _matching(pattern, inner, (*location, name))
    elif isinstance(value, list | tuple):
        for position, item in enumerate(value):
            yield from _matching(pattern, item, (*location, position))


def with_changes(value: Any, changes: Mapping[Location, Any]) -> Any:
    """A copy with these values in their places, or without those that are REMOVED. It shares the rest."""
    if () in changes:
        return changes[()]
    by_step: dict[Any, dict[Location, Any]] = {}
    for location, new in changes.items():
        by_step.setdefault(location[0], {})[location[1:]] = new
    value = unpacked(value)
    changed = dict(value.items() if isinstance(value, Mapping) else enumerate(value))
    for step, inner in by_step.items():
        if (new := with_changes(changed[step], inner)) is REMOVED:
            del changed[step]
        else:
            changed[step] = new
    return changed if isinstance(value, Mapping) else list(changed.values())


def _type_along(steps: tuple[str | None, ...], type: Type, leaf: Type) -> Type:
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


def _matching_type(pattern: Pattern, type: Type, leaf: Type) -> Type | None:
    if type.item:
        return (item := _matching_type(pattern, type.item, leaf)) and list_of(item)
    if type.kind != "record":
        return type if type.kind == "any" else None
    changed = None if type.closed else type
    for name, inner in type.fields:
        if new := leaf if pattern.search(name) else _matching_type(pattern, inner, leaf):
            changed = (changed or type).with_field((name,), new)
    return changed


def type_named(selector: Selector, type: Type) -> Type:
    """The type of what a path names in a top-level field of this type."""
    for step in selector.path[1:]:
        type = (type.item or ANY) if step is None else dict(type.fields).get(step, ANY)
    return type if selector.path else ANY
