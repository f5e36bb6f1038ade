"""Any sequence of edits keeps the text valid, means what the tree shows, and keeps every comment."""

import random
import re
from collections import Counter
from contextlib import suppress
from datetime import UTC, datetime
from itertools import product

import msgspec
from hypothesis import given
from hypothesis import strategies as st

import rulelang
from rulelang.analysis.sample import Sample
from rulelang.checker.files import Files
from rulelang.diagnostics import Refused
from rulelang.ide.forms import conditions
from rulelang.ide.forms.condition_edits import ConditionEdit
from rulelang.ide.forms.conditions import Comparison
from rulelang.ide.forms.document import Document
from rulelang.ide.forms.edits import Edit, edited
from rulelang.ide.forms.list_edits import lines_of, prepared
from rulelang.ide.forms.operators import COMPARISONS
from rulelang.ide.forms.origins import origins_after
from rulelang.ide.forms.values import Value, written
from rulelang.source import Source
from rulelang.syntax.parser import parse_expression
from rulelang.ui.evaluation import Evaluation
from tests.formatter.programs import program

RECORDS = [dict(zip("abc", values, strict=True)) for values in product([0, 1], repeat=3)]
STARTS = [
    "route { when a == 1 && (b == 1 || !(c == 1)) to x  when not b == 0 to y  else to z }",
    """\
# top
route {  # brace
  # first
  when a == 1 # left
    or b == 1 and c != 0 to x  # end

  when not any of {  # open
    # above
    a == 0,  # beside
    all of { b == 1, (c  # inside
      == 1) },
    # last
  } {
    to y  # ending
  }
  # otherwise
  else to z
}
""",
    """\
route {
  when  # own
    # above a
    (a == 1)and not(b == 1)  # both
    or  # joint
    ( # parenthesis
      c == 1  # c

      AND b == 0
    ) to x when a == 0  # zero
    || !(b == 1 and c == 1) to y  # last
  else to z
}""",
]
POSITIONS = ["before", "after", "inside"]


def read(text):
    return Document(Source("r.rules", text), Files({}, "/nowhere"))


def apply(document, edit):
    return edited(document, edit, document.names({}), read)


def comments(document):
    return Counter(each.text.rstrip() for each in document.comments)


def holds(node, record):
    """The meaning of the tree as the page draws it."""
    if node.kind is None:
        found = conditions.comparison_of(node.node)
        field, number = found.operands
        return (record[field.text] == int(number.text)) == (found.operator == "==")
    results = [holds(child, record) for child in node.children]
    return {"all": all(results), "any": any(results), "not": not any(results)}[node.kind]


def shape(node):
    return (node.kind, *map(shape, node.children)) if node.kind else conditions.comparison_of(node.node)


def leaves(*nodes):
    return Counter(shape(each) for node in nodes for each in node.walk() if each.kind is None)


def roots(document):
    return [card.condition for card in document.cards if card.condition]


def condition_edit(choose, nodes):
    action = choose(["fill", "add", "add", "delete", "duplicate", "move", "move", "regroup", "ungroup"])
    node = choose([each for each in nodes if action != "fill" or each.kind is None])
    new = Comparison(choose(["==", "!="]), (Value("field", choose("abc")), Value("number", choose("01"))))
    group = choose(["all", "any", "not", *[None] * 3 * (action == "add")])
    return node, Edit(action, node.id, choose(POSITIONS), choose(nodes).id, comparison=new, group=group)


@given(st.sampled_from(STARTS), st.integers(0, 2**32))
def test_edits_of_conditions_and_arms(text, seed):
    choose, document = random.Random(seed).choice, read(text)
    for _ in range(12):
        node, edit = condition_edit(choose, [each for root in roots(document) for each in root.walk()])
        if choose(range(6)) == 0:
            arms = [card.id for card in document.cards[0].inner.cards]
            node, edit = (
                None,
                Edit(choose(["move", "duplicate"]), choose(arms), choose(POSITIONS[:2]), choose(arms)),
            )
        try:
            new, selected = apply(document, edit)
        except Refused as refusal:
            assert any(
                words in refusal.message for words in ("itself", "at least one", "need a group", "otherwise")
            )
            continue
        assert new.program, new.text
        own = ConditionEdit(document).comments_of(edit.node) if edit.action == "delete" else ()
        assert comments(document) - comments(new) <= Counter(each.rstrip() for each in own), new.text
        assert edit.action == "duplicate" or comments(new) <= comments(document)
        if node:
            check_the_tree(document, new, node, edit, new.find(selected))
        check_the_origins(document, new, edit, selected)
        check_the_meaning(document := new)


NOTED = """\
route {
  when a == 1  # 1
    and a == 2  # 2
    and a == 3 to x  # 3
  when any of {  # group
    a == 4,  # 4
    a == 5 or  # 5
      a == 6,  # 6
    not (
      a == 7  # 7
    ),
  } to y
}
"""


@given(st.integers(0, 2**32))
def test_a_comparison_keeps_its_comment_wherever_it_moves(seed):
    choose, document = random.Random(seed).choice, read(NOTED)
    for _ in range(5):
        nodes = [each for root in roots(document) for each in root.walk()]
        # The comment of a comparison that is left alone in its arm becomes the arm's.
        long = [root for root in roots(document) if leaves(root).total() > 2]
        moved = choose([each for root in long for each in root.walk() if each.kind is None])
        with suppress(Refused):
            document, _ = apply(document, Edit("move", moved.id, choose(POSITIONS), choose(nodes).id))
        found = re.findall(r"a == (\d)[^=#\n]*# (\d)$", document.text, re.MULTILINE)
        assert sorted(found) == [(digit, digit) for digit in "1234567"], document.text


def check_the_tree(old, new, node, edit, selected):
    expected, written = leaves(*roots(old)), Counter([edit.comparison])
    if edit.action in ("fill", "delete"):
        expected -= leaves(node)
    expected += {"fill": written, "add": written, "duplicate": leaves(node)}.get(edit.action, Counter())
    assert leaves(*roots(new)) == expected
    if edit.action in ("move", "duplicate"):
        assert shape(selected) == shape(node)
    elif edit.action == "add":
        assert shape(selected) == ((edit.group, edit.comparison) if edit.group else edit.comparison)
    elif edit.action == "regroup":
        assert selected.kind == edit.group


def check_the_origins(old, new, edit, selected):
    """Each comparison is the one that it was, and only those that were added have no origin."""
    found = origins_after(edit, old, new, selected)
    assert len(set(found.values())) == len(found)
    is_adding = edit.action in ("add", "duplicate")
    for node in (each for root in roots(new) for each in root.walk() if each.kind is None):
        is_written = bool(re.match(rf"{re.escape(selected)}(?!\d)", node.id))
        assert (node.id not in found) == (is_adding and is_written), new.text
        if node.id in found and not (edit.action == "fill" and is_written):
            assert shape(old.find(found[node.id])) == shape(node), new.text
    if edit.action in ("move", "fill"):
        assert found[selected] == edit.node


def check_the_meaning(document):
    rules, arms = rulelang.loads(document.text), document.cards[0].inner.cards
    for record in RECORDS:
        taken = next(arm for arm in arms if arm.is_else or holds(arm.condition, record))
        assert [each.port for each in rules.apply(record)] == [taken.inner.cards[0].values["ending"].text]
    counts = Evaluation(document, [Sample("", RECORDS)], datetime.now(UTC), {}, bool).counts()

    def check(node, reaching):
        assert counts[node.id] == (len(reaching), sum(holds(node, each) for each in reaching), 0), (
            document.text
        )
        for child in node.children:
            check(child, reaching)
            reaching = [each for each in reaching if holds(child, each) == (node.kind == "all")]

    check(arms[0].condition, RECORDS)


def plain(part, names):
    """Without what a form may respell: the spaces in a path, and an `ignoring case` that is an error.

    A formula or a path of several lines also holds indents and comments.
    """
    match part:
        case {"kind": "field"} | {"kind": "construct", "text": "member"} if is_path(part):
            return written(msgspec.convert(part, Value), names)
        case {"kind": "comparison", "text": operator, "flags": "i"} if not COMPARISONS[operator].folds:
            return plain(part | {"flags": ""}, names)
        case {"kind": "formula", "text": text}:
            return [token.span.text for token in parse_expression(Source("formula", text)).tokens]
        case dict():
            return {name: plain(each, names) for name, each in part.items()}
        case list() | tuple():
            return [plain(each, names) for each in part]
    return re.sub(r"(?:#.*)?\n\s*", "", part) if isinstance(part, str) else part


def is_path(value):
    return value["kind"] == "field" or (value["text"] == "member" and is_path(value["parts"][0]))


def forms(document):
    found = [(card.form, card.values, card.condition and shape(card.condition)) for card in document.cards]
    return sorted(map(repr, plain(msgspec.to_builtins(found), document.names({}))))


def test_a_form_is_not_offered_where_it_would_lose_an_empty_text():
    cards = read('spawn x from a as "", b { }\nspawn y from a as "A" { }\nrequire a else ""').cards
    assert [card.form for card in cards] == ["code", "spawn", "require"]


def test_a_total_with_a_brace_in_its_groups_can_be_renamed():
    document = read(text := "to p\ntotal t from p by a in [{ b: 1 }] { n = count() }\n")
    values = msgspec.to_builtins((card := document.cards[1]).values) | {"name": "u"}
    assert apply(document, Edit("fill", card.id, values=values))[0].text == text.replace(" t ", " u ")


def test_a_path_from_a_literal_is_no_field():
    cards = read("set a = null.b\nset c = d.b").cards
    assert [card.values["value"].kind for card in cards] == ["construct", "field"]


@given(st.integers(0, 2**32))
def test_any_file_opens_and_its_cards_can_be_filled_moved_and_deleted(seed):
    choose, document = random.Random(seed).choice, read(program(seed))
    for _ in range(6 * bool(document.cards)):
        card, action = choose(document.cards), choose(["fill", "fill", "move", "duplicate", "delete"])
        others = [each.id for each in document.cards if each.parent.family == card.parent.family]
        edit = Edit(
            action, card.id, choose(POSITIONS[:2]), choose(others), values=msgspec.to_builtins(card.values)
        )
        with suppress(Refused):
            new, _ = apply(document, edit)
            assert new.root is not None
            kept = comments(document)
            if action == "delete":
                tree, own, _ = prepared(document, card.id)
                start, end = lines_of(tree, own)
                kept -= Counter(each.text.rstrip() for each in tree.comments if start <= each.start < end)
            assert kept <= comments(new), new.text
            if action in ("fill", "move"):
                assert forms(new) == forms(document), new.text
            if not (document := new).cards:
                return
