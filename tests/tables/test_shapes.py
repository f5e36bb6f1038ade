"""Cells that differ only in their literals are parsed once, and mean just what they would alone."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec import Struct
from msgspec.structs import astuple

from rulelang.checker import cells
from rulelang.ir.table_arms import TableArms
from rulelang.library import Function
from rulelang.source import Span
from rulelang.tables import parsing
from rulelang.values.patterns import Pattern
from tests.tables.conftest import diagnostics, loaded, table

# Each @ stands for a literal.
SHAPES = """
    t == @ && n < @ | a == @ | a != @ | a > @ | @ <= a | n == @ | n >= -@ | n > - @ | d > @ | d == @ | b == @
    a between @ and @ | n between @ and @ | a in [@, @] | n in (@, @) | t in [@, -@] | a not in [@] | @ == @
    t == @ ignoring case | t like @ | t matches @ | t matches /@/
    t.StartsWith(@) | a.Contains(@) | @ is number | d > @-@-@
    l[@] == @ | a[@] | `@` == @ | (a ?? @) > @ | n / @ | n % @ | n * @ + @ | @-@-@ | @/@/@ | -(@)
    --@ | n # @
    round(n, @) | Math.Round(n * @, @) | fixed(n, @) | substring(t, @, @) | pad_left(t, @, @) | number(@)
    d + @ days | date(t, @) | format_time(d, @) | if n > @ then @ else @ | n > @ ? d : @ | min(n, @) | @
    CurrentPeriodValueNotNullOr<decimal>(@) * @ | any x in l where x == @ | [@, @] | { k: @ } | not @ | a + @
"""
NUMBERS = ["0", "1", "2", "03", "05", "1.50", "0.3m", "2026", "1e3", "5000", "9" * 60]
TEXTS = [
    '"a"',
    "'b'",
    '"12"',
    '"1,5"',
    '"1.5"',
    '"2026-03-05"',
    '"05/03/2026"',
    '"true"',
    '""',
    '" "',
    '"%Y"',
]
TEXTS += ['"(a"', '"é"', '"e\u0301"', "'O''B'", r'"a\"b"', r'"\d"', '"2026-03-05 10:00"', '"$1"']
RULES = """
    %s
    input { t: text  n: number  d: date  b: boolean  l: list  a: any  s: number }
    spawn x from s using "t.csv" { formula: F }
"""


def plain(part):
    """A typed tree as values that `==` compares in full: with every type, spelling and place."""
    if isinstance(part, Span):
        return part.source.text, part.line, part.start, part.end
    if isinstance(part, Function | Pattern):
        return getattr(part, "name", type(part))
    if isinstance(part, TableArms):
        return plain(tuple(part))
    if isinstance(part, Struct | tuple):
        return type(part), [plain(inner) for inner in (astuple(part) if isinstance(part, Struct) else part)]
    return type(part), str(part), getattr(part, "settings", None)


def meaning(rules, cells):
    """What is said of the cells, and the arms of those that are sound."""
    found = diagnostics(rules, table(["F"], *([cell] for cell in cells)))
    faulty = {each.line for each in found if each.severity == "error"}
    sound = [[cell] for row, cell in enumerate(cells, 2) if row not in faulty]
    arms = loaded(rules, table(["F"], *sound)).program.tables[0].arms
    return [(each.message, each.hint, plain(each.span)) for each in found], plain(arms)


@pytest.mark.parametrize(
    "shape", [shape.strip() for line in SHAPES.strip().split("\n") for shape in line.split("|")]
)
@settings(max_examples=max(8, settings.default.max_examples // 20))
@given(data=st.data(), setting=st.sampled_from(["", 'decimal ","', 'date order "dmy"']))
def test_a_cell_from_a_template_equals_a_freshly_checked_one(shape, data, setting):
    kinds = [st.sampled_from(data.draw(st.sampled_from([NUMBERS, TEXTS]))) for _ in range(shape.count("@"))]
    rows = data.draw(st.lists(st.tuples(*kinds), min_size=8, max_size=8))
    texts = [shape.replace("%", "%%").replace("@", "%s") % row for row in rows]
    shared = meaning(RULES % setting, texts)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(parsing, "_template", lambda *_: None)
        assert shared == meaning(RULES % setting, texts)


def test_cells_are_parsed_and_checked_once_for_each_shape(monkeypatch):
    parsed, checked = [], []
    parse, check = parsing.parse_expression, cells.ExpressionCells._check_fresh
    monkeypatch.setattr(parsing, "parse_expression", lambda source: parsed.append(source) or parse(source))
    monkeypatch.setattr(
        cells.ExpressionCells, "_check_fresh", lambda self, cut: checked.append(cut) or check(self, cut)
    )
    shapes = ['P == "P-{}" && CurrentPeriodValue<decimal>() < {}.5m', "P in ['a{}', 'b'] or value > -{}"]
    rows = [[1, shape.format(n, n * 7)] for n in range(50) for shape in shapes]
    program = loaded(
        'spawn x from s using "t.csv" { value: V  condition: C }', table(["V", "C"], *rows)
    ).program
    assert (len(program.arms), len(parsed), len(checked)) == (100, 2, 2)


def test_cells_whose_literals_need_a_check_each_are_still_parsed_once(monkeypatch):
    parsed, parse = [], parsing.parse_expression
    monkeypatch.setattr(parsing, "parse_expression", lambda source: parsed.append(source) or parse(source))
    content = table(["V", "C"], *([1, f'd > "2026-02-{day}"'] for day in range(20, 30)))
    (fault,) = diagnostics('input { d: date }  case x using "t.csv" { value: V  condition: C }', content)
    assert (fault.line, len(parsed)) == (11, 1)
