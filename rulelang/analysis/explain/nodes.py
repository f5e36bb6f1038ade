"""The tree that an explanation shows. Its text and its JSON are both written from this."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, Literal, TypeVar

from msgspec import Struct

from rulelang.analysis.phrases import value_text
from rulelang.source import Span
from rulelang.values.errors import NO_VALUE
from rulelang.values.json_text import to_text
from rulelang.values.lookup import type_of
from rulelang.values.paths import Path

Kind = Literal["stage", "statement", "source", "arm", "condition", "record", "write", "note", "error"]
Result = Literal["true", "false", "not evaluated", "error"]

_Item = TypeVar("_Item")

_ALL_SHOWN = 12
_FIRST_SHOWN = 5


class Fact(Struct, frozen=True):
    """The value of a name or a subexpression, and what it was converted to, if it was."""

    name: str
    value: Any
    read: Any = NO_VALUE

    @property
    def reading(self) -> str:
        if self.read is NO_VALUE:
            return ""
        type = type_of(self.read)
        if type.kind in ("text", "null", "boolean"):
            return f"read as {value_text(self.read)}"
        if to_text(self.read) == to_text(self.value) or type.kind in ("list", "record"):
            return f"read as a {type.kind}"
        return f"read as the {type.kind} {value_text(self.read)}"

    def __str__(self) -> str:
        return ", ".join(filter(None, (f"{self.name} is {value_text(self.value)}", self.reading)))

    def to_dict(self) -> dict[str, Any]:
        read = {} if self.read is NO_VALUE else {"read_as": type_of(self.read).kind, "read": self.read}
        return {"name": self.name, "value": self.value, **read}


class ExplainNode(Struct):
    """One line of an explanation, with its facts and the nodes below it."""

    kind: Kind
    text: str
    span: Span | None = None
    result: Result | None = None
    facts: list[Fact] = []
    nodes: list["ExplainNode"] = []
    written: tuple[Path, Any] | None = None

    def to_dict(self) -> dict[str, Any]:
        parts = {
            "rule": self.span and self.span.place,
            "result": self.result,
            "values": [fact.to_dict() for fact in self.facts],
            "steps": [node.to_dict() for node in self.nodes],
        }
        write = {"field": ".".join(self.written[0]), "value": self.written[1]} if self.written else {}
        return {"kind": self.kind, "text": self.text, **write} | {
            k: part for k, part in parts.items() if part
        }


def elided(
    items: Sequence[_Item],
    matters: Callable[[_Item], bool],
    node: Callable[[_Item], ExplainNode],
    summary: Callable[[list[_Item]], str],
) -> Iterator[ExplainNode]:
    """The items' nodes. Of a long list: the first few and those that matter, with a note for each gap."""
    gap: list[_Item] = []
    for position, item in enumerate(items):
        if len(items) > _ALL_SHOWN and position >= _FIRST_SHOWN and not matters(item):
            gap.append(item)
            continue
        if gap:
            yield ExplainNode("note", summary(gap))
            gap = []
        yield node(item)
    if gap:
        yield ExplainNode("note", summary(gap))
