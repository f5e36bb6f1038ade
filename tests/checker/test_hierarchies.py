import pytest

from tests.helpers import records, workbook
from tests.tables.conftest import diagnostics

PARENTS = 'hierarchy org using "t.csv" { node: Unit  parent: Parent }\n'
LEVELS = 'hierarchy org using "t.csv" { levels: A, B, C }\n'
ORG = "Unit,Parent\nIT,Shared\nAll,\nShared,All\nCafe\u0301,All\nIT,Shared\n"


def said(rules, content):
    return [f"{each.span.place} {each.code}: {each.message}" for each in diagnostics(rules, content)]


def paths(both, rules, files):
    done = both(rules + "set p = org(u)", files, "--to", "jsonl")
    return [each["p"] and "/".join(each["p"]) for each in records(done.out)], done.err


def test_a_call_gives_the_node_and_then_its_ancestors(both):
    data = "u,n\nIT,1\nAll,2\n,3\nCaf\xe9,4\nit,5\nMars,6\n"
    found, err = paths(both, PARENTS, {"t.csv": ORG, "in.csv": data})
    assert found == ["IT/Shared/All", "All", None, "Cafe\u0301/All"]
    assert '`u`: "Mars" is no node of t.csv' in err
    assert 'it differs from the node "IT" only by letter case' in err


def test_levels_pass_over_empty_and_repeated_cells(both):
    files = {"t.csv": "A,B,C\nc,g,1\nc,g,2\ni,,3\ni,i,4\n,g,5\nx,,\n", "in.csv": "u\n1\n3\n4\n5\ng\nx\n"}
    assert paths(both, LEVELS, files)[0] == ["1/g/c", "3/i", "4/i", "5/g/c", "g/c", "x"]


def test_codes_are_the_same_as_numbers_and_as_text(both):
    book = workbook(Other=[["x"]], Tree=[["Unit", "Parent"], [1], [2, "1"], [3, 2], ["Total", 3]])
    rules = PARENTS.replace('"t.csv" {', '"t.xlsx" { sheet: "Tree" ')
    for declared in ("", "input { u: number }"):
        files = {"t.xlsx": book, "in.jsonl": '{"u":3}\n{"u":"2"}\n'}
        assert paths(both, declared + rules, files)[0] == ["3/2/1", "2/1"]


def test_a_top_called_total_is_a_node_even_if_its_figures_are_sums():
    assert not said(PARENTS, "Unit,Parent,Staff\na,Total,10\nb,Total,25\nc,Total,7\nTotal,,42\n")


@pytest.mark.parametrize(
    ("rules", "content", "fault"),
    [
        (
            PARENTS,
            "Unit,Parent\nx,a\na,b\nb,c\nc,a\n",
            't.csv:3 bad-hierarchy: the parents make a cycle: "a" → "b" → "c" → "a" (rows 3, 4 and 5)',
        ),
        (PARENTS, "Unit,Parent\na,a\n", 't.csv:2 bad-hierarchy: the parents make a cycle: "a" → "a" (row 2)'),
        (
            PARENTS,
            "Unit,Parent\na,\nb,\nc,a\nc,b\n",
            't.csv:5 bad-hierarchy: "c" has two parents: "b" here, and "a" in row 4',
        ),
        (PARENTS, "Unit,Parent\na,\nc,\nc,a\n", '"c" has two parents: "a" here, and none in row 3'),
        (PARENTS, "Unit,Parent\na,\nb,z\n", 't.csv:3 bad-hierarchy: the parent "z" is no node'),
        (PARENTS, "Unit,Parent\na,\n,a\n", "t.csv:3 bad-hierarchy: this row has a parent, but no node"),
        (PARENTS, "Unit,Parent\na,\nb,#REF!\n", "t.csv:3 bad-cell: this cell holds the spreadsheet error"),
        (PARENTS, "Unit,Above\na,\n", "missing-column"),
        (LEVELS, "A,B,C\na,Other,1\nb,Other,2\n", 't.csv:3 bad-hierarchy: "Other" has two parents'),
        (LEVELS, "A,B,C\na,b,\nb,a,\n", "the parents make a cycle"),
        (
            LEVELS,
            "A,B,C\na,g,1\n,,2\n",
            't.csv:3 no-top-level: this row has no `A`, so "2" stands at the top',
        ),
        (
            'hierarchy org using "t.csv" { node: Unit }',
            ORG,
            "takes either `node:` and `parent:`, or `levels:`",
        ),
        (PARENTS + "function org(a) = a", ORG, "duplicate"),
        (PARENTS + 'require "Share" in org(u)', ORG, 'unknown-node: "Share" is no node of t.csv'),
        (PARENTS + "set a = org()", ORG, "takes 1 argument"),
        ('stage "s" { ' + PARENTS + "}", ORG, "misplaced"),
    ],
)
def test_a_fault_is_found_with_no_data(rules, content, fault):
    (found,) = said(rules, content)
    assert fault in found


def test_a_deep_tree_works_up_to_the_limit(both):
    chain = "Unit,Parent\n" + "".join(f"n{at},n{at - 1}\n" for at in range(999, 0, -1)) + "n0,\n"
    assert both(PARENTS + "set n = length(org(u))", {"t.csv": chain, "in.csv": "u\nn999\n"}).out.endswith(
        ",1000\n"
    )
    (fault,) = said(PARENTS, chain + "n1000,n999\n")
    assert "limit of 1,000 levels" in fault


def test_a_key_that_is_no_node_is_pointed_out(rulelang):
    rules = PARENTS + 'case r using "r.csv" { keys: From in org(u)  value: V }'
    files = {"r.rules": rules, "t.csv": ORG, "r.csv": "From,V\nshared,1\nMars,2\n,3\n"}
    done = rulelang("check", "r.rules", files=files)
    assert done.status == 1
    assert 'error[misspelt-node]: "shared" is no node of t.csv' in done.out + done.err
    assert 'warning[unknown-node]: "Mars" is no node of t.csv' in done.out + done.err
