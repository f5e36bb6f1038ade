"""The text that each edit of a form gives."""

import pytest

from rulelang.ide.forms.conditions import operator_table
from rulelang.library import OPERATORS


def value(kind, text="", *parts, **more):
    return {"kind": kind, "text": text, "parts": parts, **more}


def comparison(field, operator, *others):
    return {"operator": operator, "operands": [value("field", field), *others]}


A_IS_1 = comparison("a", "==", value("number", "1"))
COMMENTED = """\
route {
  # the first
  when a > 1 to x  # beside it
  when any of {
    # about b
    b > 2,  # beside b
    c > 3,
  } to y
  else to z
}
"""


def test_every_condition_of_the_language_is_offered_where_it_fits():
    offered = {name: dict(own) for name, own in operator_table()["byType"].items()}
    assert offered["any"].keys() >= {
        name for name, each in OPERATORS.items() if each.returns.kind == "boolean"
    }
    assert "contains" in offered["text"].keys() - offered["number"].keys()
    assert (offered["number"]["<"], offered["date"]["<"]) == ("is less than", "is before")


def test_an_arm_moves_with_its_comments_and_else_stays_last(session):
    own = session(COMMENTED)
    lines = COMMENTED.splitlines(keepends=True)
    moved = own.edit("move", "file/0/in/0", target="file/0/in/2", position="after")
    assert moved == "".join([lines[0], *lines[3:8], *lines[1:3], *lines[8:]])
    assert "stays last" in own.refusal(
        "edit", edit={"action": "move", "node": "file/0/in/2", "target": "file/0/in/0"}
    )


def test_a_comparison_moves_to_another_condition_with_its_comments(session):
    text = session(COMMENTED).edit("move", "file/0/in/1?.0", target="file/0/in/0?", position="after")
    assert text == (
        "route {\n  # the first\n  when all of {\n    a > 1,\n    # about b\n    b > 2,  # beside b\n"
        "  } to x  # beside it\n"
        "  when any of {\n    c > 3,\n  } to y\n  else to z\n}\n"
    )


CHAIN = """\
route {
  # the arm
  when a > 1  # A
    && b>2  # B
    # above c
    && (c > 3) to x  # C
}
"""
GROUP = """\
require any of {  # the group
\t# more about it

\ta > 1,   # A
\tb>2, (c  >  3),

\t# above d
\td > 4
\t# the end
}  # the rule
"""


@pytest.mark.parametrize(
    ("text", "node", "edit", "old", "new"),
    [
        (CHAIN, 0, ("move", 1, "after"), "a > 1  # A\n    && b>2  # B", "b>2  # B\n    && a > 1  # A"),
        (
            CHAIN,
            1,
            ("move", 2, "after"),
            "&& b>2  # B\n    # above c\n    && (c > 3) to x  # C",
            "# above c\n    && (c > 3)  # C\n    && b>2 to x  # B",
        ),
        (
            CHAIN,
            2,
            ("move", 0, "before"),
            " a > 1  # A\n    && b>2  # B\n    # above c\n    && (c > 3) to x  # C",
            "\n    # above c\n    (c > 3)  # C\n    && a > 1  # A\n    && b>2 to x  # B",
        ),
        (CHAIN, 2, ("delete", 0, "after"), "  # B\n    # above c\n    && (c > 3) to x  # C", " to x  # B"),
        (CHAIN, 1, ("duplicate", 0, "after"), "    && b>2  # B\n", "    && b>2  # B\n" * 2),
        (
            GROUP,
            0,
            ("move", 2, "after"),
            "\ta > 1,   # A\n\tb>2, (c  >  3),",
            "\tb>2, (c  >  3), a > 1,   # A",
        ),
        (GROUP, 0, ("delete", 0, "after"), "\ta > 1,   # A\n", ""),
        (
            f"require {'a' * 40} and {'b' * 40}  # both\n",
            0,
            ("move", 1, "after"),
            f"{'a' * 40} and {'b' * 40}",
            f"{'b' * 40} and {'a' * 40}",
        ),
    ],
)
def test_a_comparison_takes_only_its_own_comments_and_leaves_the_layout(session, text, node, edit, old, new):
    root, (action, target, position) = "file/0/in/0?" if text is CHAIN else "file/0?", edit
    found = session(text).edit(action, f"{root}.{node}", target=f"{root}.{target}", position=position)
    assert old in text
    assert found == text.replace(old, new)


@pytest.mark.parametrize(("start", "end"), [(0, 1), (0, 2), (1, 2)])
def test_a_move_in_a_chain_and_the_move_back_change_nothing(session, start, end):
    own, root = session(CHAIN), "file/0/in/0?"
    own.edit("move", f"{root}.{end}", target=f"{root}.{start}", position="before")
    assert own.edit("move", f"{root}.{start}", target=f"{root}.{end}", position="after") == CHAIN


def test_another_kind_of_group_changes_only_its_words(session):
    assert session(CHAIN).edit("regroup", "file/0/in/0?", group="any") == CHAIN.replace("&&", "||")
    assert session(GROUP).edit("regroup", "file/0?", group="all") == GROUP.replace("any", "all")


@pytest.mark.parametrize(
    ("before", "action", "node", "more", "after"),
    [
        ("b", "add", "", {"comparison": A_IS_1}, "b and a == 1"),
        ("b or c", "add", ".0", {"comparison": A_IS_1, "position": "after"}, "b or a == 1 or c"),
        ("b and c", "add", "", {"comparison": A_IS_1, "group": "any"}, "b and c and any of { a == 1 }"),
        ("b and (c or d)", "delete", ".1.0", {}, "b and d"),
        ("b and c", "regroup", "", {"group": "not"}, "not (b and c)"),
        ("not (b and c)", "regroup", "", {"group": "any"}, "b or c"),
        ("b && (c || d)", "move", ".0", {"target": "file/0?.1"}, "c || d || b"),
        ("b  AND  c", "fill", ".1", {"comparison": A_IS_1}, "b  AND  a == 1"),
        ("b and (c or d)", "ungroup", ".1", {}, "b and c and d"),
        ("any x in b where x", "duplicate", "", {}, "(any x in b where x) and (any x in b where x)"),
        (
            "b",
            "fill",
            "",
            {"comparison": comparison("Paid out", "matches", value("regex", "a/[/]"))},
            r"`Paid out` matches /a\/[/]/",
        ),
        (
            "b",
            "fill",
            "",
            {"comparison": comparison("a", "==", value("text", '" discard #'))},
            r'a == "\" discard #"',
        ),
    ],
)
def test_an_edit_of_a_condition(session, before, action, node, more, after):
    assert session(f"require {before}\n").edit(action, f"file/0?{node}", **more) == f"require {after}\n"


@pytest.mark.parametrize(
    ("bad", "words"),
    [
        (comparison("n", ">", value("number", "1,5")), "is not a number"),
        (comparison("t", "matches", value("regex", "(")), "not a regular expression"),
        (comparison("d", ">", value("text", "yesterday")), "yesterday"),
        (comparison("t", "==", value("formula", '"a" discard')), "discard"),
    ],
)
def test_a_bad_value_is_refused_with_its_cause(session, bad, words):
    own = session("input { n: number  t: text  d: date }\nrequire n > 1\n")
    assert words in own.refusal("edit", edit={"action": "fill", "node": "file/1?", "comparison": bad})


def test_new_rules_go_to_their_sections_and_otherwise_takes_the_place_of_the_last_ending(session):
    own = session("input { a: number }\n\nto output\n")
    own.edit("add", "file", form="new route", values={"condition": A_IS_1, "ending": value("to", "the ones")})
    own.edit("add", "file/1/in", form="new route else", values={"ending": value("discard")})
    figures = [
        ["records", value("construct", "count")],
        ["total", value("construct", "sum", value("field", "a"))],
    ]
    own.edit(
        "add", "file", form="new total", values={"name": "t", "ports": [["the_ones"]], "figures": figures}
    )
    product = value("calculation", "", value("field", "a"), value("number", "2"), steps=["*"])
    own.edit("add", "file", form="set", values={"target": "Twice a", "value": product})
    assert own.edit("add", "file", form="timezone", values={"value": "UTC"}) == (
        'input { a: number }\n\ntimezone "UTC"\n\nset `Twice a` = a * 2\n\n'
        "route {\n  when a == 1 to the_ones\n  else discard\n}\n\n"
        "total t from the_ones {\n  records = count()\n  total = sum(a)\n}\n"
    )


def test_braces_appear_when_they_are_needed(session):
    own = session('split a by "," into b, c\nroute { when a to x }')
    own.edit("add", "file/0/in", form="trim:", values={"value": "true"})
    assert own.edit(
        "add",
        "file/1/in/0/in",
        form="drop",
        values={"fields": [[{"name": "field", "values": {"field": "b"}}]]},
    ) == ('split a by "," into b, c {\n  trim: true\n}\nroute { when a {\n  drop b\n  to x\n} }')


def test_what_no_form_can_show_is_text_in_its_place(session):
    cards = session("param p: colour\nset y = 1\n")("view")["forms"]["cards"]
    assert [(card["form"], card.get("code")) for card in cards] == [
        ("code", "param p: colour"),
        ("set", None),
    ]


def test_the_regexes_of_a_file_block_have_forms(session):
    (card,) = session("file { skip: /^#/, /^Total/i  starts: /^\\d/ }\n")("view")["forms"]["cards"]
    assert [each["form"] for each in card["inner"]["cards"]] == ["skip:", "starts:"]


def test_an_ensure_is_added_by_its_form_and_has_a_verdict(session):
    own = session("to output\n", "a\n1\n")
    values = {"figure": value("construct", "count"), "test": ">", "limit": value("number", "1")}
    values |= {"ports": [["output"]], "message": "too few"}
    text = own.edit("add", "file", form="new ensure", values=values)
    assert text.endswith('\nensure count() > 1 from output else "too few"\n')
    assert own("evaluate")["overview"]["ensures"]["file/1"][::2] == ["too few", "count() is 1"]
    own.state["text"] = text.replace("> 1", "> 0")
    assert own("evaluate")["overview"]["ensures"] == {"file/1": []}


def test_an_ensure_sees_the_repeats_between_the_files_of_a_folder(session):
    rules = "to o\nport o { unique: a  same input: keep }\nensure count() == 2 from o\n"
    own = session(rules, files={"in/1.csv": "a\n1\n1\n", "in/2.csv": "a\n1\n"})
    assert list(type(own)("r.rules", "in")("evaluate")["overview"]["ensures"].values()) == [[]]
