import pytest

from rulelang.ide import vocabulary
from rulelang.ide.hover_docs import documented_words, hover_doc
from rulelang.ide.outline import outline
from rulelang.ide.symbol_index import SymbolIndex
from rulelang.source import Source

RULES = """\
input { amount: number  home.city: text }
param most: number = 5
let is_big = amount > most
case tier { when is_big then "gold" else "plain" }
spawn part from amount { when value > 0 then value }
route {
  when tier does not contain "g" to plain
  when home.city is null { set late = now + 1 day }
}
test "one" { given { amount: 1 } expect plain }
"""


def index_at(marked, text=RULES):
    """`marked` is a piece of the text with a `¦` in it."""
    offset = text.index(marked.replace("¦", "")) + marked.index("¦")
    return SymbolIndex(Source("/rules/main.rules", text), {}), offset


@pytest.mark.parametrize(
    ("marked", "form", "text"),
    [
        ("= ¦amount", "amount: number", "A field, from line 1."),
        ("> most¦", "most: number", "A param, from line 2."),
        ("when is_¦big", "is_big: boolean", "A `let`, from line 3."),
        ("when t¦ier", "tier: text", "from line 4"),
        ("when v¦alue", "value: number", "The source field"),
        ("home.c¦ity is", "home.city: text", "A field"),
        ("does n¦ot", "a does not contain b", "opposite of `contains`"),
        ("now ¦+", "a + b", "sum"),
        ("sp¦awn", "spawn field from", "new record"),
    ],
)
@pytest.mark.parametrize("fault", ["", "set x =\nroute { when"])
def test_hover(marked, form, text, fault):
    index, offset = index_at(marked, RULES + fault)
    found = index.hover(offset).hover_doc
    assert found.form.startswith(form)
    assert text in found.text


def test_a_field_named_like_a_keyword_is_a_field():
    index, offset = index_at("= ca¦se", "set x = case")
    assert index.hover(offset).hover_doc.form == "case: any"


def test_lines_are_those_of_the_text_as_typed():
    index, offset = index_at("require ¦b", "route { when a to x\nlet b = a\nrequire b")
    assert index.definition(offset).line == 2
    assert "line 2" in index.hover(offset).hover_doc.text


@pytest.mark.parametrize(
    ("marked", "line", "text"),
    [
        ("> m¦ost", 2, "most"),
        ("when t¦ier", 4, "tier"),
        ("from ¦amount", 1, "amount"),
        ("expect p¦lain", 7, "plain"),
    ],
)
def test_definition(marked, line, text):
    index, offset = index_at(marked)
    found = index.definition(offset)
    assert (found.line, found.text) == (line, text)


def test_the_definition_of_a_path_is_its_file():
    index, offset = index_at("ra¦tes", 'route { when a { case r using "t/rates.csv" { value: v } } }')
    assert index.definition(offset).source.name == "/rules/t/rates.csv"


def test_references_tell_names_of_one_spelling_apart():
    text = "require any x in a where x\nrequire any x in a where x > 1"
    index, offset = index_at("¦x > 1", text)
    assert [span.line for span in index.references(offset)] == [2, 2]
    index, offset = index_at("in ¦a", text)
    assert [span.line for span in index.references(offset)] == [1, 2]


def test_outline():
    def flat(headings, depth=0):
        for each in headings:
            yield f"{'  ' * depth}{each.name} ({each.detail})"
            yield from flat(each.children, depth + 1)

    assert list(flat(outline(index_at("¦input")[0].tree))) == [
        "input ()",
        "  amount (number)",
        "  home.city (text)",
        "most (param: number)",
        "is_big (let)",
        "tier (case)",
        '  when is_big ("gold")',
        '  else ("plain")',
        "part (spawn)",
        "  when value > 0 (value)",
        "route ()",
        '  when tier does not contain "g" (to plain)',
        "  when home.city is null ()",
        "    late (set)",
        "one (test)",
    ]


def test_every_statement_operator_and_function_has_a_topic():
    first_words = {name.split()[0] for name in documented_words()}
    assert set(vocabulary.STATEMENTS) <= first_words
    assert all(hover_doc(name).text for name in (*vocabulary.WORD_OPERATORS, *vocabulary.FUNCTIONS))


def test_every_option_has_a_topic():
    assert [name for name in vocabulary.OPTIONS if not hover_doc(f"{name}:")] == []
