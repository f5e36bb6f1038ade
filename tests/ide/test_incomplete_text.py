"""Whatever has been typed or deleted, there is an answer."""

from hypothesis import given
from hypothesis import strategies as st

from rulelang.ide.completion import completions
from rulelang.ide.cursor import Cursor
from rulelang.ide.outline import outline
from rulelang.ide.recovery import ParsedPrefix, recovered
from rulelang.ide.signature import open_call
from rulelang.ide.symbol_index import SymbolIndex
from rulelang.source import Source

RULES = """\
date order "dmy"
on error send
input { n: number  `a b`: text exact  c.d: list of date "%Y" }
param p: list of text = ["x"]
stage "s" { needs n, c.d[0]  require n between 1 and 2 else "no" }
let l = each x in p where x does not start with "a" ignoring case yield {k: x}
set e.f = if any y in l where y.k is not null then n ?? 1 else (n > 1 ? -n : 2) # why
split `a b` by /[,{]/ into g, h { too many: list rest }
split g matching /(?<i>.)/
case all j on h { when "a", "b" then 1 with k = 2 else 3 }
spawn m from n as t using "t.csv" { keys: a = lower(g)  value: v }
spawn o from fields matching /x/
rename g to q
keep n, q as r
route all { when all of { n not in (1, 2), now - 1 day < now } to a else { drop r reject "x" } }
test "t" { now "2026-01-01T00:00:00Z" param p = [] given { n: 1 } expect a { n: 1 } }
"""
_PLACES = st.integers(0, len(RULES))


def test_every_start_of_a_file_can_be_finished():
    assert ParsedPrefix(RULES).tree
    for length in range(0, len(RULES), 3):
        assert ParsedPrefix(recovered(RULES[:length])).tree, RULES[:length]


@given(
    _PLACES,
    st.integers(0, 40),
    st.sampled_from(["", " ", ".", "{", "}", "(", "`", '"', "é😀", "\n", " is "]),
    st.booleans(),
)
def test_any_edit(start, deleted, typed, is_at_end):
    before = RULES[:start] + typed
    source = Source("/rules/main.rules", before + ("" if is_at_end else RULES[start + deleted :]))
    assert ParsedPrefix(recovered(source.text)).tree

    cursor = Cursor(source, len(before), {})
    texts = [each.text for each in completions(cursor)]
    assert len(texts) == len(set(texts))
    assert cursor.start <= len(before) <= cursor.end
    if call := open_call(cursor):
        assert call[0].name in before

    index = SymbolIndex(source, {})
    spans = [index.placed(heading.span) for heading in outline(index.tree)]
    spans += [hover.span] if (hover := index.hover(start)) else []
    assert all(
        span.source is source and span.end <= len(source.text) for span in spans + index.references(start)
    )
