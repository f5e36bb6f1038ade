"""The lines that a message names as its fix, as edits of the forms."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from msgspec import Struct, to_builtins

from rulelang.formats.errors import Misread, Remedy
from rulelang.ide.forms.cards import Card, CardList
from rulelang.ide.forms.document import CardTree
from rulelang.ide.forms.edits import Edit
from rulelang.ide.forms.slots import Variant
from rulelang.syntax import nodes
from rulelang.syntax.words import text_literal
from rulelang.wording import loose, nearest

# How a block begins in which the options of such a card are read alike.
_HEADS = {
    "lookup": 'case a using ""',
    "allocation": 'spawn a from a using ""',
    "hierarchy": 'hierarchy a using ""',
}
_find_lines = re.compile(r"`(?:file \{ )?([a-z]+(?: [a-z]+)?)(:?) ([^`]+?)(?: \})?`").findall


class Fix(Struct, frozen=True):
    """A line to add. `form` and `values` show it, and `edit` puts it in, in place of one of the same name."""

    purpose: str
    line: str
    form: str
    values: Mapping[str, Any]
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
            values = card.values if edit.form == "new file" else edit.values
            yield Fix(remedy.purpose, remedy.line, card.form, values, edit)


def declaration_fixes(card: Card, columns: Iterable[str]) -> Iterator[Fix]:
    """For a declared field that the data lacks: it has another name there, or it may be missing."""
    name, changes = card.values["name"], dict[str, tuple[str, dict[str, Any]]]()
    declared = {loose(each.values.get("name", "")) for each in card.parent.cards}
    free = [each for each in columns if loose(each) not in declared]
    if meant := nearest(name, free) or (free[0] if len(free) == 1 else None):
        names = [*card.values["names"], [meant]]
        changes["if that is its name here"] = f"from {text_literal(meant)}", {"names": names}
    changes["if it may have no value at all"] = "optional", {"optional": "optional"}
    for purpose, (words, changed) in changes.items():
        values = card.values | changed
        yield Fix(purpose, f"{name}: {words}", card.form, values, Edit("fill", card.id, values=values))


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
        if line.form in ("nulls", "skip:"):  # the list keeps what it has, and `none` stays last
            value = sorted(
                held + [row for row in value if row not in held], key=lambda row: row[0].get("name") == "none"
            )
        return None if value == held else Edit("fill", old.id, values={"value": value})
    if cards and line.form in cards.offers:
        return Edit("add", cards.id, form=line.form, values={"value": value})
    return None
