import pytest

from rulelang.diagnostics import Refused
from rulelang.ide.rename import Renamer
from rulelang.source import Source


def renamed(folder, text, new):
    """The files after a rename at the `¦`."""
    source = Source(str(folder / "main.rules"), text.replace("¦", ""))
    texts = {}
    for edit in sorted(Renamer(source, {}).edits(text.index("¦"), new), key=lambda each: -each.span.start):
        span = edit.span
        old = texts.get(span.source.name, span.source.text)
        texts[span.source.name] = old[: span.start] + edit.text + old[span.end :]
    return [texts[name] for name in sorted(texts, reverse=True)]


@pytest.mark.parametrize(
    ("template", "old", "new"),
    [
        ('input { ¦@: number }\nset b = @ * 2  # amount\nrequire @ > 0 else "amount"', "amount", "net"),
        ("set ¦@ = 1\ndrop @", "a", "`Order ID`"),
        ("set @ = 1\nkeep ¦@ as b, c", "a", "z"),
        ("set x = user.¦@\nset user.@ = 1\nset y = other.name\nset z = name", "name", "login"),
        ("set x = ¦@.name\nset y = @.tags[0]", "user", "owner"),
        ("let @ = 1\nset x = ¦@ + a.limit", "limit", "most"),
        ("set a = any ¦@ in items where @ > 1\nset b = any x in items where x > 2", "x", "item"),
        ('param @: number = 1\nset x = ¦@\ntest "t" { param @ = 2  given { a: 1 }  expect out }', "p", "q"),
        ('route { when a > 1 to ¦@ else to b }\ntest "t" { given { a: 2 }  expect @ }', "big", "large"),
        ('set b = ¦@\ntest "t" { given { @: 2 }  expect out { @: 2, b: 2 } }', "a", "c"),
        ("split line matching /(?<@>\\d+)/\nset x = ¦@", "code", "status"),
    ],
)
def test_every_use_is_renamed_and_nothing_else(tmp_path, template, old, new):
    expected = template.replace("¦", "").replace("@", new)
    assert renamed(tmp_path, template.replace("@", old), new) == [expected]


def test_a_name_gets_the_backticks_that_it_needs(tmp_path):
    assert renamed(tmp_path, "set ¦a = 1", "net amount") == ["set `net amount` = 1"]
    assert renamed(tmp_path, "set ¦`a b` = 1", "when") == ["set `when` = 1"]


def test_included_files_follow(tmp_path):
    (tmp_path / "common.rules").write_text("let big = amount > 5\nroute { when big to review }")
    main = 'include "common.rules"\nroute { when big to review }'
    assert renamed(tmp_path, main.replace("big", "¦big"), "large") == [
        main.replace("big", "large"),
        "let large = amount > 5\nroute { when large to review }",
    ]
    assert renamed(tmp_path, main.replace("review", "¦review"), "audit") == [
        main.replace("review", "audit"),
        "let big = amount > 5\nroute { when big to audit }",
    ]


@pytest.mark.parametrize(
    ("text", "new", "cause"),
    [
        ("set ¦a = 1\nset b =", "c", "fix the syntax error first"),
        ("set ¦a = 1\nset b = 2", "b", "already use `b`"),
        ("route { when a to ¦x else to y }", "y", "already use `y`"),
        ("route { when a to ¦x }", "two words", "letters, digits"),
        ("route { when a to ¦x }", "errors", "no longer check"),
        ('test "t" { given { a: 1 }  expect ¦output }', "rest", "name of the language"),
        ("set a = ¦round(b)", "near", "that the rules define"),
        (
            'set x = ¦amount\ncase y using "t.csv" { condition: When  value: Then }',
            "net",
            "t.csv uses `amount`",
        ),
    ],
)
def test_a_rename_that_would_break_the_rules_is_refused(tmp_path, text, new, cause):
    (tmp_path / "t.csv").write_text("When,Then\namount > 1,a\n")
    with pytest.raises(Refused, match=cause):
        renamed(tmp_path, text, new)
