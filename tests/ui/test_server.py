import gzip
import os
import threading
import time
from pathlib import Path
from types import SimpleNamespace

import pytest

from rulelang.ui import full_run, server
from rulelang.ui.api import Api
from tests.ui.conftest import ADDRESS, ORDERS, Session, write

DATA = "kind,amount\na,5\nb,x\na,50\n,7\n"
ROUTE = (
    'route {\n  when amount is number and amount > 6 to big\n  when kind == "b" discard\n  else to small\n}\n'
)
PATHS = ["/", "/main.js", "/main.css", "/nowhere", *(f"/api/{name}" for name in vars(Api) if name[0] != "_")]


@pytest.mark.parametrize(
    ("query", "headers"),
    [
        ("", {}),
        ("?token=wrong", {}),
        ("?token=%C3%A9", {}),
        ("?token=secret", {"Host": "example.com:9"}),
        ("?token=secret", {"Origin": "http://example.com"}),
        ("?token=secret", {"Origin": "http://127.0.0.1:10"}),
    ],
)
def test_the_gate_stands_before_every_route(session, query, headers):
    client = session().client
    for path in PATHS:
        assert (
            client.request("POST" if "api" in path else "GET", path + query, headers=headers).status_code
            == 403
        )


def test_the_page_has_a_content_security_policy(session):
    response = session().client.get("/?token=secret", headers={"Origin": ADDRESS})
    assert response.status_code == 200
    assert response.headers["content-security-policy"].startswith("default-src 'none'; script-src 'self';")


def test_it_listens_on_this_machine_alone_and_names_a_port_that_is_taken(rulelang, monkeypatch, folder):
    write({"main.js": ""})
    monkeypatch.setattr(server, "STATIC", folder)
    with server.listen(0) as taken:
        host, port = taken.getsockname()
        assert host == "127.0.0.1"
        assert "name another with --port" in rulelang("ui", "--port", port).err


def test_without_the_page_the_command_says_what_to_do(rulelang, monkeypatch, folder):
    monkeypatch.setattr(server, "STATIC", folder)
    done = rulelang("ui")
    assert (done.status, "install it again" in done.err) == (2, True)


def test_nothing_outside_the_folder_is_read_or_written(folder, monkeypatch):
    write(
        {
            "secret.csv": "k,v\n1,hidden\n",
            "secret.rules": "set hidden = 1",
            "own/in.csv": "k\n1\n",
            "own/notes.txt": "x",
        }
    )
    monkeypatch.chdir("own")
    os.symlink("../secret.csv", "link.csv")
    os.mkdir("out")
    os.symlink("../../secret.csv", "out/output.csv")
    own = Session("r.rules", "in.csv")
    assert own("files")["data"] == ["in.csv", "notes.txt"]
    for more in ({"rules": "../secret.rules"}, {"data": "../secret.csv"}, {"data": "link.csv"}):
        assert "outside the folder" in own.refusal("open", **more)
    assert "outside the folder" in own.refusal("save", rules="../new.rules")
    assert "must end in .rules" in own.refusal("save", rules="notes.txt")
    assert "outside the folder" in own.refusal("table", table="link.csv")
    for output in ("..", "out"):
        assert "outside the folder" in own.refusal("run", output=output)
    for text in ('include "../secret.rules"', 'case x using "link.csv" { keys: k  value: v }'):
        assert "outside the folder" in own("view", text=text)["problems"][0]["message"]
    for text in ('include "../secret.rules"\nset x = ', 'case x using "link.csv" { value: '):
        assert not {"hidden", "v"} & {
            item["label"] for item in own("complete", text=text, offset=len(text))["items"]
        }
    assert Session("../secret.rules", "../secret.csv")("evaluate")["overview"]["read"] == 1


def test_a_request_past_the_limit_is_refused(session):
    assert "up to 8 MiB" in session("").refusal(
        "view", text="#" * server.MOST_BYTES, before="#" * server.MOST_BYTES
    )


def test_data_alone_starts_from_inits_rules_under_a_name_that_is_free(session):
    own = session(data=DATA, files={"in.rules": "to kept"})
    assert (own.state["rules"], own.state["version"]) == ("in-2.rules", "")
    assert "  kind: text\n" in own.state["text"]


def test_a_save_keeps_line_ends_and_replaces_no_change_on_disk(session):
    own = session(b"\xef\xbb\xbfset a = 1\r\nset b = 2\nset c = 3\r\n")
    own.state |= own("save", text="set a = 1\nset n = 0\nset b = 2\nset c = 3\n")
    assert Path("r.rules").read_bytes() == b"\xef\xbb\xbfset a = 1\r\nset n = 0\r\nset b = 2\nset c = 3\r\n"
    assert own("watch")["text"] is None
    write({"r.rules": "to theirs"})
    assert own.post("save").status_code == 409
    assert (own("watch")["text"], os.listdir()) == ("to theirs", ["r.rules"])


def test_each_node_counts_what_reached_it_was_true_and_failed(session):
    counts = session(ROUTE, DATA)("evaluate")["overview"]["counts"]
    first = "file/0/in/0"
    assert [counts[first + node] for node in ("", "?", "?.0", "?.1")] == [
        [4, 2, 0],
        [4, 2, 0],
        [4, 3, 0],
        [3, 2, 0],
    ]
    unguarded = session(
        ROUTE.replace("amount is number and amount > 6", "amount > 6 and amount is number"), DATA
    )
    assert unguarded("evaluate")["overview"]["counts"][f"{first}?.0"] == [4, 2, 1]


def test_the_flows_and_tables_account_for_every_record(session):
    own = session(ROUTE, DATA)
    found = own("evaluate")["overview"]
    assert [(each["label"], each["port"], each["count"]) for each in found["flows"]] == [
        ("amount is a number and amount is more than 6", "big", 2),
        ("kind is “b”", "(discarded)", 1),
        ("otherwise", "small", 1),
    ]
    assert [row["cells"] for row in own("records", table="big")["rows"]] == [["a", "50"], [None, "7"]]
    assert own("column", field="kind")["values"] == [["a", 2], ["b", 1], [None, 1]]


def test_it_says_when_counts_are_of_a_sample(session):
    found = session("to a", "n\n" + "1\n" * 10_001)("evaluate")["overview"]
    assert (found["read"], found["isWhole"]) == (10_000, False)


def test_a_folder_is_counted_in_all_its_files_each_with_its_own_headings(session):
    text = """input { n: number from "Sum", "Total"  year: number }
        set place = concat(file_name(), " ", row_number())
        route { when year == 2026 and n > 1 to late  else to early }"""
    files = {"in/year=2025/a.csv": "Sum\n5\n", "in/year=2026/b.csv": "Note;Total\nx;1\ny;2\n"}
    own = session(text, files=files)
    own.state["data"] = "in"
    found = own("evaluate")["overview"]
    assert (found["read"], found["isWhole"], found["files"]) == (3, True, 2)
    assert [row["cells"] for row in own("records", table="late")["rows"]] == [
        ["y", "2", "2026", "in/year=2026/b.csv 2"]
    ]
    assert own("explain", number=3)["text"].startswith("Record 3 (record 2 of in/year=2026/b.csv) ")


def test_large_files_share_the_sample(session):
    own = session("to a", files={"in/a.csv": "n\n" + "1\n" * 10_001, "in/b.csv": "n\n" + "2\n" * 10_001})
    own.state["data"] = "in"
    assert own("column", field="n")["values"] == [["1", 5_000], ["2", 5_000]]


def test_a_param_with_no_default_is_asked_for(session):
    own = session("param limit: number\nrequire amount < limit", DATA)
    assert "limit" in own("evaluate")["why"]["message"]
    assert dict(own("evaluate", params={"limit": "6"})["overview"]["ports"])["output"] == 1


def test_a_table_shows_its_hits_and_is_read_again_when_it_changes(session):
    own = session('case r using "t.csv" { keys: kind  value: R }', DATA, {"t.csv": "kind,R\na,1\nz,2\n"})
    rows = own("table", table="t.csv", card="file/0")["rows"]
    assert [(row["number"], row["cells"], row["hits"]) for row in rows] == [
        (2, ["a", "1"], 2),
        (3, ["z", "2"], 0),
    ]
    before = own("watch")["stamps"]
    write({"t.csv": "kind,R\nb,100\n"})
    assert own("watch")["stamps"] != before
    assert [row["hits"] for row in own("table", table="t.csv", card="file/0")["rows"]] == [1]


@pytest.mark.parametrize(
    "example", sorted(Path(__file__).parents[2].glob("examples/*/*.rules")), ids=lambda path: path.stem
)
def test_any_record_of_an_example_becomes_a_test_that_passes(example, monkeypatch):
    monkeypatch.chdir(example.parent)
    data = next(
        (path.name for path in Path().glob(f"{example.stem}.*") if path.suffix != ".rules"), "exports"
    )
    own = Session(example.name, data + "#orders" * data.endswith(".db"))
    found, before = own("evaluate")["overview"], len(own("tests"))
    for table, size in (("(input)", read := found["read"]), *found["totals"], *found["ports"][:-1]):
        assert own("records", table=table)["size"] == size
    repeats = [row["number"] for row in own("records", table="duplicates")["rows"]]
    numbers = [number for number in range(1, min(read, 12) + 1) if number not in repeats]
    for number in numbers:
        assert own("explain", number=number)["text"].startswith(f"Record {number} ")
        own.state["text"] = own("add_test", number=number)["text"]
    assert [each["reasons"] for each in own("tests")] == [[]] * (before + len(numbers))


def test_the_review_has_the_moves_the_failing_tests_and_the_dead_arms(session):
    own = session(ORDERS["orders.rules"], ORDERS["orders.csv"])
    own.state["text"] = own.state["text"].replace(">= 2000", ">= 400").replace('"NL"]', '"NL", "US"]')
    assert own("changes")["found"]["moves"] == [{"from": "standard", "to": "eu", "count": 1}]
    assert any('tier is "gold", not "silver"' in "".join(each["reasons"]) for each in own("tests"))
    assert "file/3/in/1" in [each["card"] for each in own("prove")]


def test_the_review_has_the_lines_that_change_and_the_ensures_that_fail(session):
    own = session("ensure count() < 9 from a\nto a\n", DATA)
    found = own("writes", text="ensure count() < 3 from a\nto a\n")
    assert found["lines"] == ["-ensure count() < 9 from a", "+ensure count() < 3 from a", " to a"]
    assert ["a run would fail" in each for each in found["failures"]] == [True]
    assert own("writes") == {"lines": [], "failures": [], "params": []}


def test_each_side_of_the_review_reads_the_data_by_its_own_layout(session):
    own = session("to a\n", "k,n\na,1\n#b,2\nc,3\n")
    found = own("changes", text="file { skip: /^#/ }\nto a\n")
    assert (found["read"], found["found"]["readBefore"], found["found"]["gone"]) == (2, 3, 1)
    assert found["found"]["ports"] == [["a", 3, 2]]
    assert own("changes", text="file { skip: /^x/ }\nto a\n")["found"]["changed"] == 0
    assert own("changes", text='file { delimiter: ";" }\nto a\n')["found"]["lostColumns"] == ["k", "n"]


def test_the_review_says_which_side_cannot_run(session):
    assert session("to a", DATA)("changes", text="require nope > 1")["why"].startswith("These rules")
    assert session("require nope > 1", DATA)("changes", text="to a")["why"].startswith("The saved rules")


def test_a_value_that_is_tried_hides_no_change_of_a_default(session):
    own = session("param limit: number = 6\nrequire amount > limit\n", "amount\n5\n7\n")
    found = own("changes", text=own.state["text"].replace("6", "4"), params={"limit": "100"})
    assert found["found"]["changed"] == 1


def test_text_that_does_not_parse_is_not_saved(session):
    assert "was not saved: line 2" in session("to a").refusal("save", text="to a\nset = =")
    assert Path("r.rules").read_text() == "to a"


@pytest.mark.parametrize(
    ("text", "data", "words"),
    [
        ("to a", "k,n\na,1\nb,2,3\n", "cannot be read"),
        ("route { when row_number() == 2 to second else to others }", "k\na\nb\n", "another way"),
    ],
)
def test_no_test_is_made_that_says_other_than_the_data(session, text, data, words):
    assert words in session(text, data).refusal("add_test", number=2)


def test_a_record_is_not_given_the_same_test_twice(session):
    own = session(ROUTE, DATA)
    assert "already" in own.refusal("add_test", number=1, text=own("add_test", number=1)["text"])


def test_new_rules_are_named_for_all_of_the_name_of_the_data(session):
    own = session(files={"s.2025.csv": DATA, "s.2026.csv.gz": gzip.compress(DATA.encode())})
    assert [own("open", data=name)["rules"] for name in ("s.2025.csv", "s.2026.csv.gz")] == [
        "s.2025.rules",
        "s.2026.rules",
    ]


def test_a_file_that_changes_inside_a_folder_is_read_again(session):
    own = session("to a", files={"in/a.csv": "n\n1\n"})
    own.state["data"] = "in"
    assert own("evaluate")["overview"]["read"] == 1
    before = own("watch")["stamps"]
    write({"in/~$a.xlsx": "a lock"})
    assert own("watch")["stamps"] == before
    write({"in/a.csv": "n\n1\n2\n"})
    assert own("watch")["stamps"] != before
    assert own("evaluate")["overview"]["read"] == 2


def test_a_tilde_is_the_home_folder(session, folder, monkeypatch):
    own = session(ROUTE, DATA)
    monkeypatch.setenv("HOME", str(folder.parent))
    assert "outside the folder" in own.refusal("run", output="~/res")
    monkeypatch.setenv("HOME", str(folder / "home"))
    own("run", output="~/res")
    finished(own)
    assert (Path("home/res/big.csv").exists(), Path("~").exists()) == (True, False)


def test_an_undecided_question_is_no_warning(session):
    own = session('route { when sha256(a) == "0" to x else to y }', "a\n1\n")
    assert [each["severity"] for each in own("prove")] == ["info"]


def finished(own):
    while (status := own("progress"))["state"] == "running":
        time.sleep(0.02)
    return status


def test_a_run_writes_the_whole_input_to_a_folder(session):
    own = session(ROUTE, DATA)
    own("run", output="out")
    assert finished(own)["text"].startswith("4 records read: 3 delivered, 1 discarded")
    assert Path("out/big.csv").read_text() == "kind,amount\na,50\n,7\n"


def test_the_answer_to_a_start_is_the_same_however_soon_the_run_ends(session, monkeypatch):
    at_once = SimpleNamespace(Event=threading.Event, Thread=lambda target: SimpleNamespace(start=target))
    monkeypatch.setattr(full_run, "threading", at_once)
    own = session(ROUTE, DATA)
    assert (own("run", output="out")["state"], own("progress")["state"]) == ("running", "done")


@pytest.mark.parametrize(("data", "says"), [("a\n" + "x\n" * 10, '"x" is not a number'), ("\n", "is empty")])
def test_a_run_of_only_errors_or_of_no_bytes_writes_nothing(session, data, says):
    own = session("require a > 0", data)
    own("run", output="out")
    status = finished(own)
    assert (status["state"], says in status["text"], Path("out").exists()) == ("failed", True, False)


def test_a_run_that_is_cancelled_writes_nothing(session):
    own = session("set x = sha256(kind)\n" * 50, "kind\n" + "a\n" * 200_000)
    own("run", output="out")
    assert own("cancel")["state"] == "cancelled"
    assert list(Path().glob("out/*")) == []
