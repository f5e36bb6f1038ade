"""The names that a form offers, and the two ways to spell each: as a label, and as rules write it."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from copy import copy
from typing import Literal, get_args

from msgspec import Struct
from msgspec.structs import replace

from rulelang.checker.context import Mention
from rulelang.syntax import nodes, words
from rulelang.values.types import Type
from rulelang.wording import loose

NameKind = Literal["field", "let", "param"]

_KINDS: dict[str, NameKind] = {kind: kind for kind in get_args(NameKind)}
_NAME = rf"(?:\w+|{words.FIELD_PATTERN})"
_is_path = re.compile(rf"{_NAME}(?:\.{_NAME})*").fullmatch


class Name(Struct, frozen=True):
    """A name that can be used from the offset `start` up to `end`. `now` counts as a param.

    A path through the items of a list, such as `lines[*].price`, is of the kind `items`.
    """

    label: str
    kind: Literal["field", "let", "param", "items", "function"]
    type: str
    start: int = 0
    end: int | None = None
    parameters: tuple[str, ...] = ()  # of a function
    holds_amounts: bool = False  # in the data, whatever its type; so it is compared with a number


def label_of(written: str) -> str:
    """A name without its backticks, unless they tell it from a path or from a name that hides the field."""
    if written.startswith("row.`"):
        return f"row.{label_of(written[4:])}"
    if not re.fullmatch(words.FIELD_PATTERN, written):
        return written
    name = words.field_name(written)
    return (
        name if words.written_name(name) == written and not {*name} & {*".`[/"} and name != "now" else written
    )


def path_of(written: str) -> tuple[str, ...]:
    steps = re.findall(_NAME, written) or [written]
    return tuple(words.field_name(step) if step.startswith("`") else step for step in steps)


def is_name(node: nodes.Node) -> bool:
    """Whether an expression is only a name, or a path of names."""
    first = node.base if isinstance(node, nodes.Path) else node
    return isinstance(first, nodes.Name | nodes.Now) and bool(_is_path(node.span.text))


class Names:
    """The names of one text. `columns` are the fields of the data, by their paths as rules write them.

    `amounts` are the headings of those that hold amounts.
    """

    def __init__(
        self,
        tree: nodes.File,
        mentions: Sequence[Mention],
        columns: dict[str, Type],
        amounts: Collection[str],
    ) -> None:
        alike = {loose(name) for name in amounts}
        named = _offered(tree, mentions, columns)
        self.offered = [replace(name, holds_amounts=loose(name.label) in alike) for name in named]
        self.offered += _functions(mentions)
        self.offered += [name for path, type in columns.items() for name in _items(path, type)]
        used = (
            node.span.text
            for node in nodes.walk(tree)
            if isinstance(node, nodes.Selector) or (isinstance(node, nodes.Path) and is_name(node))
        )
        self._written = {label_of(written): written for written in (*columns, *used, "now")}
        self._written |= {name.label: name.label for name in self.offered if name.kind == "items"}
        self._items: dict[str, str] = {}

    def with_item(self, label: str, written: str) -> "Names":
        """The names inside a loop, which calls its item so."""
        inner = copy(self)
        inner._items = self._items | {label: written}
        return inner

    def written(self, label: str) -> str:
        first, dot, rest = label.partition(".")
        if first in self._items and (not dot or _is_path(rest)):
            return self._items[first] + dot + rest
        if label in self._written:
            return self._written[label]
        if label.startswith("row."):
            return f"row.{self.written(label[4:])}"
        return label if re.fullmatch(words.FIELD_PATTERN, label) else words.written_name(label)


def _offered(tree: nodes.File, mentions: Iterable[Mention], columns: dict[str, Type]) -> Iterator[Name]:
    declared = [
        each for node in tree.statements if isinstance(node, nodes.Input) for each in node.declarations
    ]
    found: dict[tuple[str, int], Name] = {}
    for each in declared:
        label = label_of(each.target.span.text)
        found[label, 0] = Name(label, "field", "list" if each.type.lists else each.type.name.text)
    own = tree.span.source
    for mention in mentions:
        span, kind = mention.definition, mention.type.kind
        if (own_kind := _KINDS.get(mention.kind)) and span and span == mention.span:
            is_plain = mention.kind != "field" or "." not in mention.name
            label = label_of(words.written_name(mention.name) if is_plain else span.text)
            if (label, 0) not in found or mention.kind != "field":
                start = span.end if span.source is own and mention.kind != "param" else 0
                found[label, start] = Name(
                    label, own_kind, "any" if kind in ("invalid", "null") else kind, start
                )
    for written, type in columns.items():
        holder = label_of(written.partition(".")[0])
        if not declared or (found.get((holder, 0)) or Name("", "field", "")).type in ("record", "any"):
            # Undeclared text is read as whatever it is compared with.
            kind = "any" if type.kind == "text" else type.kind
            found.setdefault((label_of(written), 0), Name(label_of(written), "field", kind))
    yield from found.values()
    for node in nodes.walk(tree):
        if isinstance(node, nodes.Spawn):
            yield Name("value", "let", "any", node.span.start, node.span.end)
            yield Name("source", "let", "text", node.span.start, node.span.end)
    yield Name("now", "param", "moment")


def _functions(mentions: Iterable[Mention]) -> Iterator[Name]:
    """Those of the rules' own. The checker mentions the parameters of each just before it."""
    parameters: list[str] = []
    for each in (each for each in mentions if each.span == each.definition):
        if each.kind == "parameter":
            parameters.append(each.name)
        elif each.kind == "own function":
            yield Name(each.name, "function", each.type.kind, parameters=tuple(parameters))
            parameters.clear()


def _items(path: str, type: Type) -> Iterator[Name]:
    if "[*]" in path and not type.fields:
        yield Name(path, "items", "any" if type.kind == "text" else type.kind)
    if type.item:
        yield from _items(f"{path}[*]", type.item)
    for name, inner in type.fields:
        yield from _items(f"{path}.{words.written_name(name)}", inner)
