"""Databases in the visual editor."""

from rulelang.io.sources import database_named
from rulelang.ui.api import Api, Request
from tests.databases import SqliteDatabase
from tests.ui.conftest import Session

ORDERS = "CREATE TABLE orders (region text)", "INSERT INTO orders VALUES ('EU'), ('US')"
RULES = 'case rate using "{}" {{ keys: region  value: rate }}'


def test_the_tables_of_a_file_are_offered_as_data_and_as_rule_tables(lite):
    lite(*ORDERS, "CREATE VIEW rates AS SELECT 'EU' AS region, 0.19 AS rate")
    assert Session("", "")("start")["files"]["data"] == ["shop.db#orders", "shop.db#rates"]
    own = Session("", "shop.db#orders")
    assert own.state["rules"] == "orders.rules" and "region: text" in own.state["text"]
    assert "shop.db#rates" in own("files")["tables"]
    own.state["text"] = RULES.format("shop.db#rates")
    assert own("column", field="rate", table="output")["values"] == [["0.19", 1], [None, 1]]
    before = own("watch")["stamps"]
    lite("INSERT INTO orders VALUES (zeroblob(9000))")
    assert own("watch")["stamps"] != before


def test_a_link_does_not_lead_to_a_database_outside_the_folder(session, folder, tmp_path_factory):
    SqliteDatabase(outside := tmp_path_factory.mktemp("outside") / "a.db")(*ORDERS)
    (folder / "link.db").symlink_to(outside)
    own = session(RULES.format("link.db#orders"))
    assert own("files")["data"] == []
    assert "outside the folder" in own.refusal("open", data="link.db#orders")
    assert "outside the folder" in own.post("view").text


def test_the_page_gets_no_password_and_can_name_no_other_table_of_a_server(pg, folder):
    pg(*ORDERS)
    database = database_named(pg.table("orders").replace("@", ":hunter2@"), None, None)
    api = Api("", str(database.address), database)
    assert "hunter2" not in repr([api.start(Request()), opened := api.open(Request("", pg.table("orders")))])
    assert "region: text" in opened["text"]
    assert "started with" in Session("", "").refusal("open", data=pg.table("orders"))
