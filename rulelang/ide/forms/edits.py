"""The edits that a form can ask for. Each gives a text that parses and has lost no comment, or is refused."""

from collections import Counter
from collections.abc import Callable, Mapping
from typing import Any, Literal, assert_never

from msgspec import Struct

from rulelang.diagnostics import Refused
from rulelang.ide.forms import conditions, list_edits
from rulelang.ide.forms.cards import Card, CardList
from rulelang.ide.forms.catalog import FORMS
from rulelang.ide.forms.condition_edits import ConditionEdit
from rulelang.ide.forms.conditions import Comparison, Condition, GroupKind
from rulelang.ide.forms.document import CardTree, Document
from rulelang.ide.forms.list_edits import Position
from rulelang.ide.forms.names import Names
from rulelang.ide.forms.slots import TEST, form_text
from rulelang.ide.forms.text import Change, Changed, applied, indent_at, line_start
from rulelang.ir.statements import DEFAULT_PORT
from rulelang.syntax import nodes


class Edit(Struct, frozen=True):
    """`node` is what is edited, and for `add` what the new part goes beside or inside."""

    action: Literal["fill", "add", "delete", "duplicate", "move", "regroup", "ungroup"]
    node: str
    position: Position = "inside"
    target: str = ""  # of a move
    form: str = ""  # of a new card
    values: Mapping[str, Any] = {}
    comparison: Comparison | None = None
    group: GroupKind | None = None


def edited(
    document: Document, edit: Edit, names: Names, read: Callable[[str], Document]
) -> tuple[Document, str | None]:
    """The next document, and the id of the part to select. `read` makes a document. Raises Refused."""
    part, selected = document.find(edit.node), None
    if isinstance(part, Condition):
        changed, selected = _condition_edit(document, edit, names)
    else:
        changed = _card_edit(document, part, edit, names)
    new = read(changed.text)
    if new.syntax is None:
        raise Refused(new.diagnostics[-1].message, new.diagnostics[-1].hint)
    if edit.action in ("fill", "add"):
        _refuse_new_errors(document, new, changed)
    if not selected and edit.action != "delete":
        selected = next((card.id for card in new.cards if card.node.span.start >= changed.start), None)
        selected = edit.node if edit.action == "fill" else selected
    if lost := _lost_comments(document, new, part if edit.action == "delete" else None):
        card = new.card_at(changed.start)
        at = line_start(new.text, card.node.span.start if card else changed.start)
        above = "".join(
            f"{indent_at(new.text, card.node.span.start) if card else ''}{comment}\n" for comment in lost
        )
        new = read(new.text[:at] + above + new.text[at:])
    return (_without_last_ending(new, read) if edit.form == "new route else" else new), selected


def with_test(tree: CardTree, test: str) -> str:
    """The text with one more test."""
    tree, target, cards = list_edits.prepared(tree, "file")
    index = list_edits.index_for(cards, target, "inside", TEST)
    return applied(tree.text, list_edits.inserted(tree, cards, index, test)).text


def _card_edit(tree: CardTree, part: Card | CardList, edit: Edit, names: Names) -> Changed:
    if edit.action == "add":
        tree, target, cards = list_edits.prepared(tree, edit.node)
        if edit.form not in cards.offers:
            raise Refused("that kind of part cannot go there")
        index = list_edits.index_for(cards, target, edit.position, FORMS[edit.form].section)
        lines = form_text(FORMS[edit.form], edit.values, names, {})
        return applied(tree.text, list_edits.inserted(tree, cards, index, lines))
    if isinstance(part, Card):
        match edit.action:
            case "fill":
                return _filled(tree, part, edit.values, names)
            case "delete":
                return list_edits.delete(tree, part.id)
            case "duplicate":
                return list_edits.duplicate(tree, part.id)
            case "move":
                return list_edits.move(tree, part.id, edit.target, edit.position)
            case "add" | "regroup" | "ungroup":
                pass
            case _:
                assert_never(edit.action)
    raise Refused("that cannot be done to this part")


def _filled(tree: CardTree, card: Card, values: Mapping[str, Any], names: Names) -> Changed:
    span, syntax = card.node.span, FORMS[card.form].syntax
    end = (
        span.start
        if card.form == "code"
        else list_edits.body_start(tree, card)
        if "{body}" in syntax
        else span.end
    )
    kept = {"body": " " * (end < span.end and " {body}" not in syntax and end > span.start)}
    if card.condition_span:
        kept["condition"] = card.condition_span.text
    return applied(tree.text, Change(span.start, end, form_text(FORMS[card.form], values, names, kept)))


def _condition_edit(tree: CardTree, edit: Edit, names: Names) -> tuple[Changed, str]:
    editor, node = ConditionEdit(tree), edit.node
    match edit.action:
        case "fill" if edit.comparison:
            return editor.rewrite(node, conditions.written(edit.comparison, names))
        case "add" if edit.comparison:
            return editor.insert(node, edit.position, conditions.written(edit.comparison, names), edit.group)
        case "delete":
            return editor.delete(node)
        case "duplicate":
            return editor.duplicate(node)
        case "move":
            return editor.move(node, edit.target, edit.position)
        case "regroup" if edit.group:
            return editor.regroup(node, edit.group)
        case "ungroup":
            return editor.ungroup(node)
        case "fill" | "add" | "regroup":
            raise Refused("that cannot be done to this part")
        case _:
            assert_never(edit.action)


def _refuse_new_errors(old: Document, new: Document, changed: Changed) -> None:
    """An error in what was filled in belongs to the form. One that it causes elsewhere is shown there."""
    known = {each.message for each in old.diagnostics}
    for each in new.diagnostics:
        is_inside = each.span.source is new.source and changed.start <= each.span.start < changed.end
        if each.severity == "error" and is_inside and each.message not in known:
            raise Refused(each.message, each.hint)


def _lost_comments(old: CardTree, new: CardTree, deleted: Card | CardList | Condition | None) -> list[str]:
    """A deleted part takes its own comments with it."""
    if isinstance(deleted, Card):
        return []
    lost = Counter(each.text.rstrip() for each in old.comments) - Counter(
        each.text.rstrip() for each in new.comments
    )
    if isinstance(deleted, Condition):
        lost -= Counter(comment.rstrip() for comment in ConditionEdit(old).comments_of(deleted.id))
    return list(lost.elements())


def _without_last_ending(document: Document, read: Callable[[str], Document]) -> Document:
    """A starter's `to output` has done its job once a route takes every record."""
    for each in document.diagnostics:
        card = document.card_at(each.span.start) if each.code == "unreachable" else None
        if card and isinstance(card.node, nodes.Deliver) and card.node.port.text == DEFAULT_PORT:
            shorter = read(list_edits.delete(document, card.id).text)
            return shorter if len(shorter.comments) == len(document.comments) else document
    return document
