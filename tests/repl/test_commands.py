import pytest

from rulelang.repl.commands import COMMANDS


def test_data_takes_flags_and_names_with_spaces(repl):
    files = {"old data.csv": "navn\nBjørn\n".encode("cp1252")}
    done = repl(":data old data.csv", "id", ':data "old data.csv" --encoding cp1252', "navn", files=files)
    assert 'encoding: "cp1252"' in done.err
    assert done.out == '"001" : text\nold data.csv: 1 record, 1 field\n"Bjørn" : text\n'
    assert repl(":data old data.csv", "navn", arguments=("--encoding", "cp1252")).out.endswith(
        '"Bjørn" : text\n'
    )


def test_what_the_rules_read_finds_the_header_under_a_title(repl):
    files = {"r.rules": "require weight > 1", "t.csv": "Report,March\ncode,weight\n1,5\n"}
    assert "1 to output" in repl(":data t.csv", ":load r.rules", ":run", files=files).out
    assert repl(":data t.csv", "weight").out.endswith('"5" : text\n')


def test_record_by_number_and_as_json(repl):
    done = repl(
        ":record 3", "country", ':record {"country":', '"NO", "n": 1.50}', "n", "n > 1", 'country == "DE"'
    )
    assert '"FR" : text' in done.out
    assert "1.50 : number\ntrue : boolean, for the record\nfalse" in done.out
    assert done.out.count("holds for") == done.out.count("holds for 2 of 4 records") == 1
    assert "error" not in done.err


def test_fields_are_those_that_the_next_statement_finds(repl):
    done = repl("input { amount: number  paid_date: date }", "set home.zip = 5", "drop amount", ":fields")
    assert done.out.splitlines()[-5:] == [
        "  field      type          record 1",
        "  id         not declared  001",
        "  country    not declared  DE",
        "  paid_date  date          2026-03-01",
        "  home.zip   number        5",
    ]


def test_type(repl):
    assert repl(":type amount", ":type pieces(id, '0')").out == "any\nlist of text\n"


def test_run_counts_as_the_run_command_does(repl, rulelang):
    rules = "route all { when amount > 100 to big when amount > 1000 to huge else discard }"
    done = repl(":load r.rules", ":run", files={"r.rules": rules})
    assert "huge: 1 record\n  #   id  amount  country  Paid Date\n  2  002    2500  US" in done.out
    assert "of 4 records: 2 to big, 1 to huge, 1 discarded, 1 fails" in done.out
    ran = rulelang("run", "r.rules", "orders.csv", "--errors", "e.csv")
    assert [line.split(",")[0] for line in ran.out.splitlines()[1:]] == ["big", "huge", "big"]


def test_run_judges_each_ensure(repl):
    done = repl("ensure count() == 4 from output", "ensure count() > 1 from output by country", ":run")
    assert "ensure count() == 4 from output: holds" in done.out
    assert 'country "US": count() is 1' in done.out


def test_explain(repl):
    done = repl("route { when amount > 1000 to big }", ":explain", ":explain 2")
    assert "✗ when amount > 1000" in done.out
    assert "Record 2 of orders.csv goes to" in done.out


def test_undo(repl):
    done = repl(
        "set a = 1", ":load r.rules", ":undo", ":list", ":undo", ":undo", files={"r.rules": "set b = 2"}
    )
    assert done.out.endswith("took back `:load r.rules`\n  1  set a = 1\ntook back `set a = 1`\n")
    assert "nothing to undo" in done.err


def test_save_writes_formatted_rules_that_run(repl, rulelang, folder):
    repl(
        "set  big=country='DE' AND id<>'004' # why",
        "amount",
        "set x = nope",
        'decimal "."',
        ":save new.rules",
    )
    saved = (folder / "new.rules").read_text()
    assert saved.startswith('decimal "."\n')
    assert saved.endswith('set big = country == "DE" and id != "004"  # why\n')
    assert "001,12.50,DE,2026-03-01,true" in rulelang("run", "new.rules", "orders.csv").out


def test_saved_elsewhere_it_still_finds_its_includes_and_tables(repl, rulelang):
    files = {
        "in/r.rules": 'include "c.rules"\ncase rate using "t.csv" { keys: country  value: rate }',
        "in/c.rules": "set a = 1",
        "in/t.csv": "country,rate\nDE,19\n",
    }
    repl(":load in/r.rules", ":save out/r.rules", files=files)
    assert "001,12.50,DE,2026-03-01,1,19" in rulelang("run", "out/r.rules", "orders.csv").out


def test_save_replaces_only_its_own_files_unless_forced(repl, folder):
    files = {"own.rules": "set a = 1\n", "other.rules": "# precious\n"}
    data = (folder / "orders.csv").read_text()
    done = repl(
        ":load own.rules",
        "set b = 2",
        ":save own.rules",
        ":save other.rules",
        ":save orders.csv --force",
        files=files,
    )
    assert "`:save other.rules --force`" in done.err
    assert [(folder / name).read_text() for name in (*files, "orders.csv")] == [
        "set a = 1\nset b = 2\n",
        "# precious\n",
        data,
    ]
    repl("set c = 3", ":save other.rules --force")
    assert (folder / "other.rules").read_text() == "set c = 3\n"


def test_help(repl):
    assert all(f":{name}" in repl("help").out for name in COMMANDS)
    assert "round(2.5) gives 3" in repl(":help round").out
    assert "a does not match b" in repl(":help does  not match").out
    assert "new record" in repl(":help spawn").out
    assert "days_between" in repl(":help functions").out
    assert "Take back" in repl(":help :undo").out


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        (":feilds", "did you mean `:fields`?"),
        (":r", "`:record` or `:run`"),
        (":data", "write `:data FILE`"),
        (":run now", "takes nothing"),
        (":data gone.csv", "cannot read gone.csv"),
        (":data -", "name a file"),
        (':data ""', "name"),
        (":data orders.csv --header-row x", "--header-row"),
        (":data orders.csv --sheet 'a", "never closes"),
        (":load orders.csv", "is data"),
        (":load gone.rules", "cannot read gone.rules"),
        (":record 0", "from 1"),
        (":record 5", "only 4 records"),
        (":record {a: 1}", "not valid JSON"),
        (":explain x", "from 1"),
        (":explain 1,000", "only 4 records"),
        (":type set a = 1", "only an expression"),
        (":save x.rules", "no statements"),
        (":help rund", "did you mean `round`?"),
    ],
)
def test_a_command_that_cannot_be_done(repl, entry, message):
    done = repl(entry, "id")
    assert message in done.err
    assert (done.status, done.out) == (0, '"001" : text\n')


@pytest.mark.parametrize("entry", [":run", ":explain", ":record 1", ":fields"])
def test_commands_that_need_data(repl, entry):
    assert ":data FILE" in repl(entry, arguments=()).err
    assert "error" in repl(":data none.jsonl", entry, files={"none.jsonl": ""}).err


@pytest.mark.parametrize(
    "arguments", [("gone.rules",), ("--data", "gone.csv"), ("r.rules", "--param", "q=1")]
)
def test_it_does_not_start_with_what_it_cannot_load(repl, arguments):
    assert repl("1", arguments=arguments, files={"r.rules": "set a = 1"}).status == 2
