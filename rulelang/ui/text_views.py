"""The rules as the page shows them. Offsets count code points."""

from rulelang.diagnostics import Diagnostic
from rulelang.ide.completion import completions
from rulelang.ide.cursor import Cursor
from rulelang.ide.forms import conditions, values
from rulelang.ide.forms.cards import Card, CardList
from rulelang.ide.forms.catalog import FORMS
from rulelang.ide.forms.conditions import Condition
from rulelang.ide.forms.constructs import CONSTRUCTS
from rulelang.ide.forms.document import Document
from rulelang.ide.forms.names import Names
from rulelang.ide.forms.text import indent_at, reindented
from rulelang.ide.pygments_lexer import TOKENS, RulelangLexer
from rulelang.library import FUNCTIONS
from rulelang.syntax import nodes
from rulelang.ui import replies
from rulelang.ui.project import Project
from rulelang.values.types import Type

_MOST_DIAGNOSTICS = 200
_ROLES = {kind: role for role, kind in TOKENS.items() if role not in ("name", "punctuation", "sign")}


def language() -> replies.Language:
    """All that the page needs to know of the language."""
    functions: list[replies.FunctionInfo] = [
        {
            "name": name,
            "parameters": each.parameters[: each.required],
            "optional": each.parameters[each.required :],
            "repeats": each.variadic or each.gathers,
            "takes": [(takes[0] if isinstance(takes, tuple) else takes).kind for takes in each.takes],
            "type": each.returns.kind,
            "help": each.doc.replace("`", ""),
        }
        for name, each in sorted(FUNCTIONS.items())
    ]
    return {
        "forms": FORMS,
        "constructs": CONSTRUCTS,
        "operators": conditions.operator_table(),
        "steps": list(values.STEPS.items()),
        "functions": functions,
    }


def types_of(names: Names) -> dict[str, str]:
    return {name.label: name.type for name in names.offered}


def view(document: Document, project: Project, origins: dict[str, str]) -> replies.View:
    found: replies.View = {
        "forms": None,
        "origins": origins,
        "problems": [problem(each, document) for each in document.diagnostics[:_MOST_DIAGNOSTICS]],
    }
    if document.root is None:
        return found
    names = project.names(document)
    endings = (card.node for card in document.cards if isinstance(card.node, nodes.Deliver))
    ports = document.program.ports if document.program else dict.fromkeys(each.port.text for each in endings)
    return {
        **found,
        "forms": _list(document.root, types_of(names)),
        "names": names.offered,
        "ports": list(ports),
        "params": [
            {"name": name, "isRequired": each.required}
            for name, each in (document.program.params if document.program else {}).items()
        ],
    }


def problem(diagnostic: Diagnostic, document: Document) -> replies.Problem:
    """One in a table stands where the rules name that, and one in an include at the top."""
    span, cell = diagnostic.span, diagnostic.span.source.cell
    message = diagnostic.message
    if span.source.name != document.source.name:
        heading = f", column {cell.heading}" if cell and cell.heading else ""
        message = f"{span.source.shown}, {'row' if cell else 'line'} {span.line}{heading}: {message}"
        span = (cell and cell.named_at) or span
    start, end = (span.start, span.end) if span.source.name == document.source.name else (0, 0)
    card = document.card_at(start) if end else None
    inner = [
        node.id
        for node in (card.condition.walk() if card and card.condition else ())
        if node.span and node.span.start <= start < node.span.end and not node.kind
    ]
    return {
        "severity": diagnostic.severity,
        "message": message,
        "hint": diagnostic.hint,
        "start": start,
        "end": end,
        "line": document.source.position(start)[0],
        "card": card.id if card else None,
        "node": inner[-1] if inner else None,
    }


def _list(cards: CardList, types: dict[str, str]) -> replies.CardList:
    own = [_card(card, types) for card in cards.cards]
    return {"id": cards.id, "family": cards.family, "offers": cards.offers, "cards": own}


def _card(card: Card, types: dict[str, str]) -> replies.Card:
    span = card.node.span
    found: replies.Card = {
        "id": card.id,
        "form": card.form,
        "values": card.values,
        "start": span.start,
        "end": span.end,
        "isLast": card.is_else,
        "note": card.note,
    }
    if card.form == "code":
        found["code"] = reindented(span.text, indent_at(span.source.text, span.start), "")
    if card.condition:
        found["condition"] = _condition(card.condition)
        found["phrase"] = conditions.phrase(card.condition, types)
    if card.inner:
        found["inner"] = _list(card.inner, types)
    return found


def _condition(node: Condition) -> replies.Leaf | replies.Group:
    assert node.node is not None
    if node.kind is None:
        return {"id": node.id, "comparison": conditions.comparison_of(node.node)}
    return {"id": node.id, "group": node.kind, "children": [_condition(child) for child in node.children]}


def highlights(text: str) -> list[tuple[int, int, str]]:
    tokens = RulelangLexer().get_tokens_unprocessed(text)
    return [(start, start + len(own), _ROLES[kind]) for start, kind, own in tokens if kind in _ROLES]


def suggestions(project: Project, text: str, offset: int, data: Type) -> replies.Suggestions:
    cursor = Cursor(project.source(text), min(offset, len(text)), project.outside)
    items: list[replies.Suggestion] = [
        {
            "label": each.text,
            "type": each.kind,
            "detail": each.detail,
            "info": each.hover_doc.text if each.hover_doc else None,
        }
        for each in completions(cursor, data)
    ]
    return {"start": cursor.start, "items": items}
