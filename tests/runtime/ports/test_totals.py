from pathlib import Path

from tests.helpers import records

ORG = 'hierarchy org using "org.csv" { node: N  parent: P }\n'
TREE = "N,P\nAll,\nShared,All\nIT,Shared\nSales,All\n"


def test_a_total_rolls_up_beside_another_field(both, small_batches, monkeypatch):
    monkeypatch.setattr("rulelang.runtime.ports.totals._MOST_LISTS", 2)
    data = "u,y,c\n" + "IT,1,1.5\nSales,1,2\nShared,2,-4\n,1,8\n" * 100
    rules = ORG + "total t from output by y, Node in org(u) { s = sum(c)  n = count()  top = max(c) }"
    both(rules, {"org.csv": TREE, "in.csv": data}, "-o", "out")
    assert Path("out/t.csv").read_text().split() == [
        "y,Node,s,n,top",
        "1,IT,150,100,1.5",
        "1,Shared,150,100,1.5",
        "1,All,350,200,2",
        "1,Sales,200,100,2",
        "2,Shared,-400,100,-4",
        "2,All,-400,100,-4",
    ]


def test_a_record_counts_once_for_each_distinct_item(both):
    data = '{"a":["x","y","x"],"b":[1,1.0]}\n{"a":["y",null],"b":["1",2]}\n{"a":[],"b":[1]}\n{"b":[1]}\n'
    both("total t from output by A in a, B in b { n = count() }", {"in.jsonl": data}, "-o", "out")
    found = [tuple(each.values()) for each in records(Path("out/t.jsonl").read_text())]
    assert found == [("x", 1, 1), ("y", 1, 2), ("y", 2, 1), (None, "1", 1), (None, 2, 1)]


def test_a_node_that_the_tree_lacks_fails_its_record(both):
    files = {"org.csv": TREE, "in.csv": "u\nIT\nMars\n"}
    both(ORG + "total t from output by Node in org(u) { n = count() }", files, "-o", "out")
    assert Path("out/t.csv").read_text() == "Node,n\nIT,1\nShared,1\nAll,1\n"
    assert "is no node of org.csv" in Path("out/errors.csv").read_text()


def test_an_ensure_judges_every_level(both):
    files = {"org.csv": TREE, "in.csv": "u,c\nIT,6\nSales,5\n"}
    done = both(ORG + 'ensure sum(c) <= 10 from output by Node in org(u) else "over budget"', files)
    assert done.status == 1
    assert "1 of 4 groups" in done.err
    assert 'Node "All": sum(c) is 11' in done.err
