"""The static types. Every type admits null."""

from typing import Literal

from msgspec import Struct

Kind = Literal[
    "text", "number", "boolean", "moment", "date", "list", "record", "any",
    "null",  # the literal `null`, which fits every type
    "time",  # a moment or a date, whichever the value spells
    "regex",
    "dropped",  # a nested field that a statement removed
    "invalid",  # already reported, so that nothing more is said of it
]  # fmt: skip


class Type(Struct, frozen=True):
    """A static type: a kind, with the type of a list's items or of a record's fields."""

    kind: Kind
    item: "Type | None" = None
    fields: "tuple[tuple[str, Type], ...]" = ()
    closed: bool = False  # a record of which rules may read only `fields`
    scale: int | None = None  # the most decimal places of a number, or those of the text of `fixed`

    def __str__(self) -> str:
        return f"list of {self.item}" if self.item else self.kind

    @property
    def phrase(self) -> str:
        """The type as it reads after "is"."""
        return _PHRASES.get(self.kind) or f"a {self}".removesuffix(" of any").removesuffix(" of null")

    def with_field(self, path: tuple[str, ...], leaf: "Type") -> "Type":
        """This record type with `leaf` at a path inside it."""
        if not path:
            return leaf
        fields = dict(self.fields)
        inner = fields.get(path[0], NEW_RECORD if self.closed else ANY)
        fields[path[0]] = inner.with_field(path[1:], leaf)
        return Type("record", fields=tuple(fields.items()), closed=self.closed)


_PHRASES = {"text": "text", "null": "null", "any": "of any type", "time": "a moment or a date"}

TEXT = Type("text")
# Of an input's column that rules see as text, though it holds none: bytes, or a timestamp with no zone.
SEEN_AS_TEXT = Type("text", closed=True)
NUMBER = Type("number")
BOOLEAN = Type("boolean")
MOMENT = Type("moment")
DATE = Type("date")
RECORD = Type("record")
NEW_RECORD = Type("record", closed=True)
ANY = Type("any")
NULL = Type("null")
TIME = Type("time")
REGEX = Type("regex")
DROPPED = Type("dropped")
INVALID = Type("invalid")


def list_of(item: Type) -> Type:
    return Type("list", item)


LIST = list_of(ANY)
NAMED: dict[str, Type] = {
    named.kind: named for named in (TEXT, NUMBER, BOOLEAN, MOMENT, DATE, LIST, RECORD, ANY)
}


def common(first: Type, second: Type) -> Type | None:
    """The type that holds the values of both, or None if they are unrelated."""
    if first == second:
        return first
    kinds = {first.kind, second.kind}
    if "invalid" in kinds:
        return INVALID
    if kinds & {"null", "dropped"}:
        return second if first.kind in ("null", "dropped") else first
    if "any" in kinds or kinds == {"moment", "date"}:
        return ANY
    if len(kinds) > 1:
        return None
    if first.item and second.item:
        return list_of(widest(first.item, second.item))
    if first.kind == "record":
        return _common_record(first, second)
    if first.kind == "text":
        return TEXT
    unknown = first.scale is None or second.scale is None
    return NUMBER if unknown else Type("number", scale=max(first.scale or 0, second.scale or 0))


def widest(first: Type, second: Type) -> Type:
    return common(first, second) or ANY


def _common_record(first: Type, second: Type) -> Type:
    left, right = dict(first.fields), dict(second.fields)
    fields = [(name, widest(left.get(name, ANY), right.get(name, ANY))) for name in left | right]
    return Type("record", fields=tuple(fields), closed=first.closed and second.closed)
