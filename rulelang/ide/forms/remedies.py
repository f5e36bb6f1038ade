"""The lines that a message names as its fix, as edits of the forms."""

import re
from collections.abc import Iterator
from typing import Any

from msgspec import Struct, to_builtins

from rulelang.formats.errors import Misread, Remedy
from rulelang.ide.forms.cards import Card, CardList
from rulelang.ide.forms.document import CardTree
from rulelang.ide.forms.edits import Edit
from rulelang.ide.forms.slots import Variant
from rulelang.syntax import nodes

# How a block begins in which the options of such a card are read alike.
_HEADS = {
    "lookup": 'case a using ""',
    "allocation": 'spawn a from a using ""',
    "hierarchy": 'hierarchy a using ""',
}
_find_lines = re.compile(r"`(?:file \{ )?([a-z]+(?: [a-z]+)?)(:?) ([^`]+?)(?: \})?`").findall


class Fix(Struct, frozen=True):
    """A line to add. `form` and `value` show it, and `edit` puts it in, in place of one of the same name."""

    purpose: str
    line: str
    form: str
    value: Any
    edit: Edit


def remedies_of(cause: Exception | str | None) -> list[Remedy]:
    """Of an error, or of a hint. A hint writes each line that it proposes in backticks."""
    if isinstance(cause, Misread):
        return list(cause.remedies)
    hint = getattr(cause, "hint", None) if isinstance(cause, Exception) else cause
    return [
        Remedy(clause.partition(", write ")[0] if ", write " in clause else "", name, value, not colon)
        for clause in re.split(r"; (?=[^`]*(?:`[^`]*`[^`]*)*$)", hint or "")
        for name, colon, value in _find_lines(clause)
    ]


def fixes(tree: CardTree, remedies: list[Remedy], owner: Card | None = None) -> Iterator[Fix]:
    """Those that the rules can take and lack. An option goes to `owner`, or else to the `file` block."""
    for remedy in remedies if tree.root else ():
        if remedy.is_setting:
            block = remedy.line
        else:
            block = f"{_HEADS[owner.form] if owner else 'file'} {{ {remedy.line} }}"
        card = next(reversed(tree.with_text(block).cards), None)
        is_line = card and isinstance(card.node, nodes.Setting | nodes.Nulls | nodes.OnError | nodes.Option)
        if card and is_line and "value" in card.values and (edit := _edit(tree, card, owner)):
            value = edit.values.get("value") or to_builtins(card.values["value"])
            yield Fix(remedy.purpose, remedy.line, card.form, value, edit)


def _edit(tree: CardTree, line: Card, owner: Card | None) -> Edit | None:
    assert tree.root is not None
    cards: CardList | None = tree.root
    if isinstance(line.node, nodes.Option):
        owner = owner or next((each for each in tree.root.cards if each.form == "file"), None)
        if owner is None:
            option = to_builtins(Variant(line.form, line.values))
            return Edit("add", tree.root.id, form="new file", values={"option": option})
        cards = owner.inner
    value = to_builtins(line.values["value"])
    if old := cards and next((each for each in cards.cards if each.form == line.form), None):
        held = to_builtins(old.values["value"])
        value = _merged(held, value) if line.form in ("nulls", "skip:") else value
        return None if value == held else Edit("fill", old.id, values={"value": value})
    if cards and line.form in cards.offers:
        return Edit("add", cards.id, form=line.form, values={"value": value})
    return None


def _merged(old: Any, new: Any) -> Any:
    """A list of texts or patterns keeps those that it has."""
    if isinstance(old, list):
        return old + [row for row in new if row not in old]
    if old["name"] != new["name"]:
        return new
    return old | {
        "values": {name: _merged(rows, new["values"][name]) for name, rows in old["values"].items()}
    }
