"""Rule tables in a database."""

import json
import pickle

import pytest

import rulelang as api

RULES = 'case rate using "{}" {{ keys: region  value: rate }}'
RATES = "CREATE TABLE rates (region text PRIMARY KEY, rate numeric)", "INSERT INTO rates VALUES ('EU', 0.19)"


def test_a_table_takes_the_place_of_a_file_and_the_version_covers_its_rows(db, run, folder):
    def record():
        flags = "--table", f"rates.csv={db.table('rates')}", "--summary", "s.json"
        done = run(RULES.format("rates.csv"), "in.csv", "region\nEU\n", *flags)
        return done.out, json.loads((folder / "s.json").read_text())["run"]

    db(*RATES)
    out, first = record()
    assert out == "region,rate\nEU,0.19\n"
    assert first["rules"][1] == {"name": db.table("rates"), "rows": 1}
    db("CREATE TABLE other (a text)")
    assert record()[1]["version"] == first["version"]
    db("UPDATE rates SET rate = 0.2")
    assert record()[1]["version"] != first["version"]


def test_the_first_row_is_that_of_the_primary_key_wherever_it_is_stored(pg):
    pg("CREATE TABLE rates (n int PRIMARY KEY, region text, rate int)")
    pg("INSERT INTO rates VALUES (2, NULL, 0), (1, 'EU', 19)")
    secret = pg.table("rates").replace("@", ":hunter2@")
    rules = api.loads(RULES.format("rates.csv"), tables={"rates.csv": secret})
    assert b"hunter2" not in (stored := pickle.dumps(rules))
    pg("DROP TABLE rates")
    assert pickle.loads(stored).apply({"region": "EU"})[0].record["rate"] == 19


def test_rules_name_a_file_beside_them_and_a_fault_names_the_row(lite, rulelang):
    lite(*RATES, "INSERT INTO rates VALUES ('US', 'lots')")
    rules = 'spawn x from y using "../shop.db#rates" { keys: region  weight: rate }'
    done = rulelang("check", "in/r.rules", files={"in/r.rules": rules})
    assert done.status == 1 and "shop.db#rates" in done.err and "row 2" in done.err


def test_a_hierarchy_can_be_a_table(lite, run):
    lite("CREATE TABLE org (unit, parent)", "INSERT INTO org VALUES ('All', NULL), ('IT', 'All')")
    rules = 'hierarchy org using "shop.db#org" { node: unit  parent: parent }  set up = org(a)'
    assert run(rules, "in.jsonl", '{"a":"IT"}').out == '{"a":"IT","up":["IT","All"]}\n'


def test_rules_cannot_name_a_server(pg, rulelang):
    pg(*RATES)
    done = rulelang("check", "r.rules", files={"r.rules": RULES.format(pg.table("rates"))})
    assert done.status == 1 and "cannot name a server" in done.err and "--table" in done.err


def test_loads_keeps_the_file_of_a_table_inside_its_base(lite, folder):
    lite(*RATES)
    (folder / "base").mkdir()
    (folder / "base/link.db").symlink_to(folder / "shop.db")
    with pytest.raises(api.RulesError, match="outside the folder"):
        api.loads(RULES.format("link.db#rates"), base=folder / "base")
