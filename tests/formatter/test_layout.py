import re
from pathlib import Path

import pytest

from rulelang import limits, loads
from rulelang.diagnostics import RulesError
from rulelang.formatter import format_source
from rulelang.source import Source

LAID_OUT = Path(__file__).with_name("laid_out.rules").read_text(encoding="utf-8")


def formatted(text):
    return format_source(Source("t.rules", text))


def test_the_layout_is_reached_from_flat_and_from_scattered_text():
    assert formatted(LAID_OUT) == LAID_OUT
    assert formatted(re.sub(r"(?m)^ +", "", LAID_OUT)) == LAID_OUT
    assert formatted(re.sub(r"(?m)^(?!.*#)(.+)\n(?=[^\n#]+$)", r"\1\t", LAID_OUT)) == LAID_OUT
    assert formatted(LAID_OUT.replace("\n\n", "\n \n\n\n")) == LAID_OUT


@pytest.mark.parametrize(
    ("written", "wanted"),
    [
        ("a=1&&b<>2||!c", "a == 1 and b != 2 or not c"),
        ("a IS NOT NULL AND NOT b LIKE 'x%'", 'a is not null and not b like "x%"'),
        ("a NOT BETWEEN 1 AND 2 OR TRUE", "a not between 1 and 2 or true"),
        ("a IN(1,2,)", "a in [1, 2]"),
        ("a NOT IN ('x')", 'a not in ["x"]'),
        ("a in (-1)", "a in [-1]"),
        ("a in (b)", "a in (b)"),
        ("a in !b", "a in ! b"),
        ("'O''Brien'", '"O\'Brien"'),
        (r"""'\'"\u00e9\\'""", r'''"'\"\u00e9\\"'''),
        ("""'say "hi"'""", """'say "hi"'"""),
        ("a?b:c?d:e", "if a then b else if c then d else e"),
        ("!a?!b:!c", "if not a then not b else not c"),
        ("!a == b", "(not a) == b"),
        ("!!a ?? b", "(not not a) ?? b"),
        ("!(a = b)", "not (a == b)"),
        ("- - a - - 1", "- -a - -1"),
        ("a . AND [ 0 ] . `b` + f ( 1.50 , 1E3 , )", "a.AND[0].`b` + f(1.50, 1E3)"),
        ("{NULL:NULL,'a b':[ ]}", '{ NULL: null, "a b": [] }'),
    ],
)
def test_spellings(written, wanted):
    assert formatted(f"set x={written}") == f"set x = {wanted}\n"


@pytest.mark.parametrize("rules", ["total t from p by n in !a { }", 'case c using "t.csv" { keys: K in !a }'])
def test_not_gets_parentheses_after_the_in_of_a_group_or_a_key(rules):
    assert "in (not a)" in formatted(rules)


def test_a_brace_in_the_groups_of_a_total_does_not_open_its_block():
    text = "total t from p by a in [{ b: 1 }], c { n = count() }\nto p\n"
    assert formatted(text) == text


def test_rewritten_rules_still_check_and_do_the_same():
    text = """
        case kind on a { when !b then !a with c = !b else NULL }
        set d = !a == b ? 'it''s' : "no"
        set e = 2 IN (items)
        route { when a to TRUE else to false }
    """
    before, after = loads(text), loads(formatted(text))
    for a, b in [(True, True), (True, False), (False, True), (False, False)]:
        record = {"a": a, "b": b, "items": [1, 2]}
        [old], [new] = before.apply(record), after.apply(record)
        assert old.error is None
        assert (new.port, new.record) == (old.port, old.record)


@pytest.mark.parametrize(
    ("written", "wanted"),
    [
        ("", ""),
        (" \n\n", ""),
        ("\n\n  #only  \n\n", "#only\n"),
        ("discard#a\n\n\n#b", "discard  #a\n\n#b\n"),
        ("route {\n\n# a\n\n}", "route {\n  # a\n}\n"),
        ("route # a\n{ }", "route  # a\n{}\n"),
        ("set x = # a\n1", "set x =  # a\n  1\n"),
        ("set x = [1 # a\n, 22 # b\n]", "set x = [\n  1,   # a\n  22,  # b\n]\n"),
        ("input { a: text, # a\n\n\n b: text }", "input {\n  a: text  # a\n\n  b: text\n}\n"),
        ("set x =\n# a\nb ? c : d", "set x =\n  # a\n  if b then c else d\n"),
        ("set x = f(1) # " + "long " * 30, "set x = f(1)  # " + "long " * 29 + "long\n"),
    ],
)
def test_comments_and_empty_lines(written, wanted):
    assert formatted(written) == wanted


def test_a_line_holds_100_characters():
    fits = f"set x = f({'1' * 89})"
    assert formatted(fits) == fits + "\n"
    assert formatted(fits.replace("f(", "fn(")) == f"set x = fn(\n  {'1' * 89},\n)\n"


def test_a_call_of_one_name_is_never_split():
    text = f"split lower(line)\n  matching /{'a' * 100}/\nset {'x' * 100} = lower(line)\n"
    assert formatted(text) == text


@pytest.mark.parametrize("text", ["set x =", r'set x = "\d"', "set x = 0.3m"])
def test_text_that_does_not_parse_is_refused(text):
    with pytest.raises(RulesError) as raised:
        formatted(text)
    assert raised.value.diagnostics[0].file == "t.rules"


@pytest.mark.parametrize(
    ("start", "opening", "middle", "closing"),
    [
        ("require ", "all of { a, ", "b", "}"),
        ("require ", "(a or b and 1 < c ?? 1 + 2 * ", "d", ")"),
        ("require ", "a ? b : ", "c", ""),
        ("", "route { when a { ", "discard", "}}"),
    ],
)
def test_the_deepest_nesting(start, opening, middle, closing):
    once = formatted(start + opening * limits.NESTING + middle + closing * limits.NESTING)
    assert once.count("\n") >= limits.NESTING
    assert formatted(once) == once


def test_a_flat_list_of_100_000_items():
    lines = formatted(f"require a in [{','.join(map(str, range(100_000)))}]").splitlines()
    assert " ".join(lines[1:-1]).split() == [f"{number}," for number in range(100_000)]
    assert max(map(len, lines)) <= 100
