"""Every statement, option and word of the language has a form, which writes it from a blank start."""

import re
from functools import cache
from itertools import chain
from pathlib import Path
from typing import get_args

import msgspec
import pytest

from rulelang.checker import options
from rulelang.checker.files import Files
from rulelang.ide.forms import conditions, values
from rulelang.ide.forms.catalog import FORMS
from rulelang.ide.forms.constructs import CONSTRUCTS
from rulelang.ide.forms.document import CardTree, Document
from rulelang.ide.forms.operators import COMPARISONS
from rulelang.ide.forms.option_forms import OPTION_FORMS
from rulelang.ide.forms.slots import Variant, form_text
from rulelang.ide.forms.values import Value
from rulelang.ir.statements import Policy
from rulelang.source import Source
from rulelang.syntax import nodes
from rulelang.syntax.parser import parse_expression
from rulelang.values.types import NAMED

ROOT = Path(__file__).parents[3]
FIELD = Value("field", "a")
TEXTS = {"number": "2", "zone": "UTC", "table": "t.csv", "rules": "other.rules", "literal": "a.b/c"}


def read(text):
    return Document(Source("r.rules", text), Files({}, "/nowhere"))


NAMES = read("").names({})


def sample_value(start):
    if start in CONSTRUCTS:
        return Value("construct", start, tuple(map(sample_value, CONSTRUCTS[start].starts_as)))
    return {
        "calculation": Value("calculation", "", (FIELD, Value("number", "2")), ("*",)),
        "comparison": Value("comparison", ">", (FIELD, Value("number", "2"))),
        "record": Value("record", "", (Value("text", "x"),), ("a",)),
        "number": Value("number", "2"),
        "regex": Value("regex", "[ab]"),
    }.get(start) or Value(start, "b")


def ways_to_fill(slot):
    """With each choice and each variant at least once."""
    if slot.control == "choice":
        return [text for text, _ in slot.choices]
    if slot.control == "variant":
        return [Variant(name, each) for name, form in slot.variants.items() for each in fillings(form.slots)]
    if slot.control == "rows":
        return [[list(row.values())] * 2 for row in fillings(dict(enumerate(slot.columns)))]
    if slot.control == "ending":
        return [Value("to", "out"), Value("discard"), Value("reject", "no")]
    if slot.control == "condition":
        return [conditions.Comparison(">", (FIELD, Value("number", "2")))]
    if slot.control == "value":
        return [sample_value(slot.starts_as)]
    return [text for text, _ in slot.choices] or [TEXTS.get(slot.control, "name")]


def fillings(slots):
    ways = {name: ways_to_fill(slot) + [None] * slot.optional for name, slot in slots.items()}
    first = {name: own[0] for name, own in ways.items()}
    return [first, *(first | {name: other} for name, own in ways.items() for other in own[1:])]


def texts_of(name):
    return [
        form_text(FORMS[name], msgspec.to_builtins(each), NAMES, {}) for each in fillings(FORMS[name].slots)
    ]


@cache
def built():
    """What can be added to an empty file, and then to that, by its form: the texts and the new cards."""
    found, seen, waiting = {}, set(), [("", "", CardTree(Source("", "")).root)]
    while waiting:
        before, after, cards = waiting.pop(0)
        owner = cards.owner and cards.owner.form
        for name in cards.offers:
            if (owner, name) in seen:
                continue
            seen.add((owner, name))
            for text in texts_of(name):
                tree = CardTree(Source("", f"{before}\n{text}\n{after}"))
                assert tree.root, f"{name} writes what does not parse: {tree.text}"
                card = next(each for each in tree.cards if each.node.span.start > len(before))
                found.setdefault(name, []).append((text, card))
                for inner in (card, *(card.inner.cards if card.inner else ())):
                    if inner.inner:
                        waiting.append(emptied(tree.text, inner))
    return found


def emptied(text, card):
    """The text before and after the place for a card's first part, without the parts that it has."""
    span = card.node.span
    head = (
        text[: card.inner.cards[0].node.span.start if card.inner.cards else span.end]
        .rstrip()
        .removesuffix("}")
    )
    before, after = head.rstrip().removesuffix("{") + " {", "}" + text[span.end :]
    return before, after, CardTree(Source("", before + after)).card_at(span.start).inner


def written_words():
    texts = [text for own in built().values() for text, _ in own]
    texts += [text for name, form in FORMS.items() if form.sentence for text in texts_of(name)]
    texts += [each.syntax for each in CONSTRUCTS.values()]
    for spelling, each in COMPARISONS.items():
        texts.append(
            conditions.written(conditions.Comparison(spelling, (FIELD,) * len(each.takes), True), NAMES)
        )
    return {*re.findall(r"[a-z]+", " ".join([*texts, *values.STEPS, "true false null now"]))}


def test_every_statement_can_be_added():
    added = {type(card.node) for own in built().values() for _, card in own}
    assert set(get_args(nodes.Statement)) - added == set()


def test_every_word_of_the_grammar_is_written_by_a_form():
    grammar = re.sub(r"//.*", "", (ROOT / "grammar/rulelang.lark").read_text())
    known = written_words()
    assert {word for word in re.findall(r'"([a-z]+)"', grammar) if not {word, f"{word}s"} & known} == set()


def test_every_type_and_error_policy_can_be_chosen():
    texts = [text for name in ("declaration", "on error") for text, _ in built()[name]]
    wanted = [*(f": {type}" for type in NAMED), *(f"on error {policy}" for policy in get_args(Policy))]
    assert [each for each in wanted if not any(each in text for text in texts)] == []


BLOCKS = {name: known for name, known in vars(options).items() if name.isupper() and isinstance(known, dict)}


@pytest.mark.parametrize("block", BLOCKS)
def test_every_option_can_be_added_with_each_of_its_words(block):
    added = {}
    for text, card in chain(*built().values()):
        if isinstance(card.node, nodes.Option | nodes.Where):
            added.setdefault(card.parent.owner.form, set()).add(f"{text} ")
    wanted = [
        f"{name}: {word}".strip() + " " for name, words in BLOCKS[block].items() for word in words or [""]
    ]
    lacking = [
        [each for each in wanted if not any(text.startswith(each) for text in own)] for own in added.values()
    ]
    assert min(lacking, key=len) == []


def test_what_a_form_adds_shows_in_a_form_that_writes_it_again():
    for name, own in built().items():
        for text, card in own:
            assert card.form == (FORMS[name].card or name), text
            if not FORMS[name].card and not card.condition:
                assert form_text(FORMS[name], msgspec.to_builtins(card.values), NAMES, {}) == text
            assert "code" not in [each.form for each in (card.inner.walk() if card.inner else ())], text


def test_a_rule_has_one_name_in_the_menu_and_on_its_card():
    for name in built():
        form = FORMS[name]
        for sentence in (form.sentence, FORMS[form.card or name].sentence):
            lead = sentence.partition("{")[0].lower()
            assert not lead or form.label.rstrip("…").lower() in lead, name


def test_no_option_shows_as_its_keywords():
    for name, form in OPTION_FORMS.items():
        (slot,) = form.slots.values()
        assert (
            form.sentence.partition(" {")[0].lower() != name.partition(":")[0]
            or slot.variants
            or slot.columns
        )
        assert all(label != text for text, label in slot.choices), name


def kinds_in(held):
    if isinstance(held, dict):
        return (
            {held.get("kind"), *kinds_in(list(held.values()))}
            if "parts" in held
            else kinds_in([*held.values()])
        )
    return {kind for each in held for kind in kinds_in(each)} if isinstance(held, list | tuple) else set()


def test_the_rules_of_the_manual_and_the_examples_need_no_typed_part():
    texts = [path.read_text() for path in ROOT.glob("examples/**/*.rules")]
    for page in ROOT.glob("docs/*.md"):
        texts += re.findall(r"^```rules\b.*?\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)
    cards = [card for text in texts for card in CardTree(Source("", text)).cards]
    assert len(cards) > 200
    for card in cards:
        leaves = [each.node for each in card.condition.walk() if not each.kind] if card.condition else []
        held = msgspec.to_builtins([card.values, [conditions.comparison_of(leaf) for leaf in leaves]])
        assert card.form != "code" and "formula" not in kinds_in(held), card.node.span.text


@pytest.mark.parametrize(
    "text",
    [
        'if a > 1 and (b or c) then "x" else if not d then "" else null',
        "(a ?? 0) * -(b + 1) - (c - d)",
        "(if a then 1 else 2) + 1",
        "any line in lines where line.qty > 1 or line.`Unit price` is null",
        "each line in lines ?? [] where (every x in line where x) yield { sku: line[0].sku, `a b`: -1 }",
        "sum(a ?? 0) / count(a ?? 0 is not null)",
        'count() - count(a in [1, 2] and b == "x" ignoring case)',
        "(a > 1) == (not b)",
    ],
)
def test_an_expression_is_written_as_it_was_read(text):
    value = values.value_of(parse_expression(Source("", text)).tree)
    assert "formula" not in kinds_in(msgspec.to_builtins(value))
    assert values.written(value, NAMES) == text
