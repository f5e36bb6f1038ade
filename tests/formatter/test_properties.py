from hypothesis import given, settings
from msgspec.structs import asdict, replace

from rulelang.formatter import format_source
from rulelang.source import Source, Span
from rulelang.syntax import nodes
from rulelang.syntax.parser import parse_file
from tests.formatter.programs import programs

thorough = settings(max_examples=4 * settings().max_examples)


def formatted(text):
    return format_source(Source("t.rules", text))


def parsed(text):
    return parse_file(Source("t.rules", text))


def meaning(node):
    """The tree without its places, and without parentheses that only group."""
    match node:
        case nodes.Comparison(
            operator=nodes.Word(text="in" | "not in"), operands=(left, nodes.Group() as group)
        ):
            # Only a lone item that could be a list differs from the same in brackets.
            may_be_list = len(group.items) == 1 and not isinstance(
                group.items[0], nodes.Literal | nodes.Negate
            )
            right = nodes.Call(group.span, None, group.items) if may_be_list else None
            operands = (left, right or nodes.ListLiteral(group.span, group.items))
            return meaning(replace(node, operands=operands))
        case nodes.Group(items=(inner,)):
            return meaning(inner)
        case nodes.Node():
            return type(node).__name__, [meaning(part) for part in asdict(node).values()]
        case tuple():
            return [meaning(item) for item in node]
        case Span():
            return None
    return node


@thorough
@given(programs)
def test_the_meaning_and_the_comments_are_kept_and_a_second_pass_changes_nothing(text):
    once = formatted(text)
    before, after = parsed(text).tree, parsed(once).tree
    assert meaning(after.statements) == meaning(before.statements)
    assert [span.text for span in after.comments] == [span.text.rstrip() for span in before.comments]
    assert formatted(once) == once


@given(programs)
def test_the_result_is_tidy(text):
    once = formatted(text)
    assert once == once.strip() + "\n"
    assert not any(stray in once for stray in (" \n", "\t", "\n\n\n"))
    assert not {"&&", "||", "<>", "AND"} & {token.span.text for token in parsed(once).tokens}


@given(programs)
def test_the_layout_does_not_depend_on_the_line_breaks_that_were_there(text):
    words = [token.span.text for token in parsed(text).tokens]
    assert formatted(" ".join(words)) == formatted("\n".join(words))
