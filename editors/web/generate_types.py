"""Writes `src/replies.ts`, the types of the server's requests and replies, from their Python annotations."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from types import NoneType, UnionType
from typing import (
    Any,
    ForwardRef,
    Literal,
    NotRequired,
    Union,
    get_args,
    get_origin,
    get_type_hints,
    is_typeddict,
)

from msgspec import Struct, structs

from rulelang.ide.forms.edits import Edit
from rulelang.ui import replies
from rulelang.ui.api import Api, Request

PATH = Path(__file__).with_name("src") / "replies.ts"

_PLAIN = {str: "string", int: "number", float: "number", bool: "boolean", NoneType: "null", Any: "unknown"}
_ALIASES = {"Filling": replies.Filling, "Count": replies.Count, "Pieces": replies.Pieces}
_SENT_BY_THE_PAGE = (Request, Edit)  # which may leave out what has a default


class Declarations:
    """The TypeScript declarations of the types that were named so far."""

    def __init__(self) -> None:
        self._classes: dict[str, type] = {}
        self.texts = [f"export type {name} = {self._spelled(each)};" for name, each in _ALIASES.items()]

    def name(self, hint: Any) -> str:
        if isinstance(hint, str | ForwardRef):
            return hint if isinstance(hint, str) else hint.__forward_arg__
        return next((name for name, each in _ALIASES.items() if each == hint), None) or self._spelled(hint)

    def _spelled(self, hint: Any) -> str:
        origin, parts = get_origin(hint), get_args(hint)
        if origin is Literal:
            return " | ".join(map(json.dumps, parts))
        if origin in (Union, UnionType):
            return " | ".join(map(self.name, parts))
        if origin in (list, Sequence) or (origin is tuple and parts[-1] is ...):
            return f"Array<{self.name(parts[0])}>"
        if origin is tuple:
            return f"[{', '.join(map(self.name, parts))}]"
        if origin in (dict, Mapping):
            return f"Record<string, {self.name(parts[1])}>"
        if hint in _PLAIN:
            return _PLAIN[hint]
        if self._classes.setdefault(hint.__name__, hint) is not hint:
            raise TypeError(f"two types are named {hint.__name__}")
        return str(hint.__name__)

    def interfaces(self) -> list[str]:
        """One for each class that was named, and for those that these name."""
        done: dict[str, str] = {}
        while waiting := [name for name in self._classes if name not in done]:
            done |= {name: _interface(name, self._members(self._classes[name])) for name in waiting}
        return [done[name] for name in sorted(done)]

    def _members(self, owner: type) -> dict[str, str]:
        if issubclass(owner, Struct):
            return {
                each.encode_name + "?" * (owner in _SENT_BY_THE_PAGE and not each.required): self.name(
                    each.type
                )
                for each in structs.fields(owner)
            }
        if not is_typeddict(owner):
            raise TypeError(f"{owner} is neither a Struct nor a TypedDict")
        marked = get_type_hints(owner, include_extras=True)
        return {
            name + "?" * (get_origin(marked[name]) is NotRequired): self.name(hint)
            for name, hint in get_type_hints(owner).items()
        }


def _interface(name: str, members: Mapping[str, str]) -> str:
    return "\n".join(
        [f"export interface {name} {{", *(f"  {key}: {own};" for key, own in members.items()), "}"]
    )


def typescript() -> str:
    found = Declarations()
    methods = {name: each for name, each in vars(Api).items() if not name.startswith("_")}
    answers = {name: found.name(get_type_hints(each)["return"]) for name, each in methods.items()}
    if untyped := [name for name, answer in answers.items() if "unknown" in answer]:
        raise TypeError(f"give these replies a type in rulelang/ui/replies.py: {', '.join(untyped)}")
    found.name(Request)
    head = "// Written by editors/web/generate_types.py from the server's annotations. Do not edit."
    return "\n\n".join([head, _interface("Replies", answers), *found.texts, *found.interfaces()]) + "\n"


if __name__ == "__main__":
    PATH.write_text(typescript(), encoding="utf-8", newline="\n")
