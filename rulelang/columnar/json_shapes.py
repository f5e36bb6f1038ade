"""The shape of some JSON values, as a regex. Text that fits one can be taken apart without decoding."""

from collections import Counter
from collections.abc import Iterable, Mapping
from functools import cached_property
from itertools import takewhile
from typing import Any

from rulelang.columnar.regexes import escaped

# Half of a surrogate pair is left out.
_CODE = r"(?i:[0-9a-cef][0-9a-f]{3}|d[0-7][0-9a-f]{2}|d[89ab][0-9a-f]{2}\\(?-i:u)d[c-f][0-9a-f]{2})"
_ESCAPE = rf'\\(?:["\\/bfnrt]|u{_CODE})'
_TEXT = rf'"(?:[^"\\\x00-\x1f]|{_ESCAPE})*"'
# Only numbers that a column holds, and that decoding keeps as they are: not `-0`.
_NUMBER = (
    r"(?:-?(?:0|[1-9][0-9]{0,15})(?:\.[0-9]{1,22}(?:[eE]-[0-9]{1,2})?|[eE]-[0-9]{1,2})|0|-?[1-9][0-9]{0,18})"
)
_SCALARS = {"text": _TEXT, "number": _NUMBER, "boolean": "true|false"}
_DEEPEST = 8


def is_plain_key(name: str) -> bool:
    """Whether JSON has it just as it is."""
    return name.isprintable() and '"' not in name and "\\" not in name


class Shape:
    """The kinds that the values have, and the shapes of their members and items. Any may be null."""

    def __init__(self, kinds: Iterable[str] = ()) -> None:
        self.kinds = set(kinds)
        self.members: dict[str, Shape] = {}  # in the order in which they stand
        self.item: Shape | None = None
        self._always: set[str] | None = None  # the members that every record has

    def add(self, value: Any, depth: int = 0) -> None:
        """Widen the shape for a value, as far as it can be. Do so before asking for a pattern."""
        if value is None or depth > _DEEPEST:
            return
        if isinstance(value, dict):
            self._add_record(value, depth)
        elif isinstance(value, list):
            self.kinds.add("list")
            self.item = self.item or Shape()
            for item in value:
                self.item.add(item, depth + 1)
        else:
            self.kinds.add({str: "text", bool: "boolean"}.get(type(value), "number"))

    def _add_record(self, record: dict[str, Any], depth: int) -> None:
        if not all(map(is_plain_key, record)):
            return
        self.kinds.add("record")
        self._always = set(record) if self._always is None else self._always & record.keys()
        if not record.keys() <= self.members.keys():
            order, at = list(self.members), 0
            for name in record:
                if name not in self.members:
                    order.insert(at, name)
                at = order.index(name) + 1
            self.members = {name: self.members.get(name) or Shape() for name in order}
        for name, inner in record.items():
            self.members[name].add(inner, depth + 1)

    @property
    def optional_members(self) -> list[str]:
        return [name for name in self.members if name not in (self._always or ())]

    def is_found_first(self, name: str) -> bool:
        """Whether a search of a record for the key, with its quotes and colon, can find only this member."""
        if name[:1] in ",:]}":  # its first quote could be the last of a text
            return False
        earlier = takewhile(lambda each: each != name, self.members)
        return self.name_counts[name] == 1 or (
            name in (self._always or ()) and not any(self.members[each].name_counts[name] for each in earlier)
        )

    def possible_next(self, name: str) -> list[str]:
        """The members that can stand right after this one."""
        names = list(self.members)
        later = names[names.index(name) + 1 :]
        return later[: next((at + 1 for at, each in enumerate(later) if each in (self._always or ())), None)]

    @property
    def opening(self) -> str | None:
        """If all the values are records: the text that starts each, and stands nowhere else in one."""
        first = next(iter(self.members), "")
        is_sure = self.kinds == {"record"} and first in (self._always or ()) and self.name_counts[first] == 1
        return f'{{"{first}":' if is_sure and self.is_found_first(first) else None

    def only(self, kinds: set[str]) -> "Shape":
        """The shape of those of the values that are of these kinds."""
        if kinds == self.kinds:
            return self
        shape = Shape(kinds)
        if "list" in kinds:
            shape.item = self.item
        if "record" in kinds:
            shape.members, shape._always = self.members, self._always
        return shape

    def changed(self, kinds: set[str], inner: Mapping[str | None, "Shape | None"]) -> "Shape":
        """With these kinds too, and other shapes for some members or, under None, the items.

        A member with no shape is gone.
        """
        shape = Shape(self.kinds | kinds)
        shape.item = inner.get(None) or self.item
        shape.members = {name: own for name, each in self.members.items() if (own := inner.get(name, each))}
        shape._always = self._always and self._always & shape.members.keys()
        return shape

    def with_member(self, name: str, inner: "Shape") -> "Shape":
        """The shape of the records, once each has this member: in its old place, or else at the end."""
        shape = Shape({"record"})
        shape.members, shape._always = self.members | {name: inner}, {*(self._always or ()), name}
        return shape

    @cached_property
    def pattern(self) -> str:
        """Matches just the compact JSON of such a value, in which no key can stand twice."""
        options = [pattern for kind, pattern in _SCALARS.items() if kind in self.kinds]
        if self.item:
            options.append(rf"\[(?:{self.item.pattern}(?:,{self.item.pattern})*)?\]")
        if "record" in self.kinds:
            options.append(rf"\{{{self._all_members()}\}}")
        return f"(?:{'|'.join([*options, 'null'])})"

    def member_pattern(self, name: str) -> str:
        return self.members[name].as_member(name)

    def as_member(self, name: str) -> str:
        return f'"{escaped(name)}":{self.pattern}'

    def _all_members(self) -> str:
        """A comma stands between two members, so each is placed around one that is there."""
        each, always = {name: self.member_pattern(name) for name in self.members}, self._always or ()

        def from_first(first: int, with_earlier: bool) -> str:
            return "".join(
                pattern
                if at == first
                else f"(?:{pattern},)?" * with_earlier
                if at < first
                else f"(?:,{pattern}){'?' * (name not in always)}"
                for at, (name, pattern) in enumerate(each.items())
            )

        if always:
            return from_first(min(map(list(each).index, always)), True)
        return f"(?:{'|'.join(from_first(at, False) for at in range(len(each)))})?"

    def size(self) -> int:
        """About how many values its pattern has, which can be far more than the shape has."""
        members = sum(each.size() for each in self.members.values())
        return (
            1
            + members * (1 if self._always else len(self.members))
            + (2 * self.item.size() if self.item else 0)
        )

    @cached_property
    def name_counts(self) -> Counter[str]:
        """How often each name stands in the shape, at any depth."""
        inner = [*self.members.values(), *filter(None, [self.item])]
        return sum((each.name_counts for each in inner), Counter(list(self.members)))
