import json
import os
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path

import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.service.conftest import eventually

ROUTE = {"o.rules": "route {\n  when a > 1 to big\n  else to small\n}\n"}
# Each record takes the regex to its own limit of a second.
SLOW = {"slow.rules": "set m = t matches /^(a|aa)+$/"}
SLOW_RECORD = {"t": "a" * 60 + "!"}


def counts(ask):
    families = text_string_to_metric_families(ask("/metrics").text)
    return {(each.name, *sorted(each.labels.values())): each.value for f in families for each in f.samples}


def test_a_token_guards_all_but_the_health_check(serve):
    ask = serve(ROUTE, RULELANG_TOKEN="secret")
    assert [ask(path).status for path in ("/v1", "/metrics", "/openapi.json", "/x", "/healthz")] == [
        401
    ] * 4 + [200]
    given = ["", "Bearer", "Bearer other", "Basic secret", "Bearer sécret", "Bearer secret"]
    assert [ask("/v1/o", {}, Authorization=each).status for each in given] == [401] * 5 + [200]


@pytest.mark.parametrize(
    ("flags", "token", "rules", "says"),
    [
        (["--host", "127.0.0.2"], None, "to a", "needs a token in RULELANG_TOKEN"),
        ([], " ", "to a", "is set, but empty"),
        (["--log", "no/log"], None, "to a", "cannot write no/log"),
        (["--log", "o.rules"], None, "to a", "which the rules need"),
        ([], None, "param p: number  set a = p", "`p`"),
        ([], None, 'to a  test "t" { given {} expect a { x: 1 } }', 'the test "t" at o.rules:1 fails'),
    ],
)
def test_it_does_not_start(rulelang, monkeypatch, flags, token, rules, says):
    monkeypatch.setenv("RULELANG_TOKEN", token) if token else monkeypatch.delenv("RULELANG_TOKEN", False)
    done = rulelang("serve", "o.rules", "--port", 0, *flags, files={"o.rules": rules})
    assert (done.status, done.out) == (2, "") and says in done.err


def test_the_log_has_each_decision_and_follows_a_rotation(serve):
    ask = serve(
        ROUTE | {"m.rules": "update t to sha256(t)  total n from output { n = count() }"}, "--log", "log"
    )
    assert "m.rules has `total`" in ask.errors.read_text()
    reply = ask("/v1/o", '[{"a": 1.50}, {"a": "x"}]')
    Path("log").rename("log.1")
    first, second = Path("log.1").read_text().splitlines()
    assert '"record":{"a":1.50},"ports":["big"],"rules":["o.rules:2"],"error":null' in first
    line = json.loads(second)
    assert (line["id"], line["version"], line["index"]) == (
        reply.headers["X-Decision-Id"],
        reply.json["version"],
        1,
    )
    assert line["error"] == reply.json["results"][1]["error"]
    assert ask("/v1/m", {"t": "s3cret"}).headers["X-Decision-Id"] != line["id"]
    assert "record" not in json.loads(Path("log").read_text()) and "s3cret" not in Path("log").read_text()


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="this test needs /dev/full")
def test_a_log_that_cannot_be_written_fails_the_request(serve):
    ask = serve(ROUTE, "--log", "/dev/full")
    reply = ask("/v1/o", {"a": 2})
    assert (reply.status, "big" in reply.text) == (500, False)
    assert ("rulelang_outputs_total", "big", "o") not in counts(ask)


def test_the_counts_of_all_workers_add_up(serve):
    ask = serve(ROUTE, "--workers", "2", "--log", "log")
    with ThreadPoolExecutor(8) as pool:
        assert {each.status for each in pool.map(lambda n: ask("/v1/o", {"a": n % 4}), range(200))} == {200}
    eventually(lambda: counts(ask)["rulelang_request_seconds_count", "o"] == 200)
    found = counts(ask)
    assert (
        found["rulelang_outputs_total", "big", "o"]
        == found["rulelang_arm_hits_total", "o", "o.rules:2"]
        == 100
    )
    assert len({json.loads(line)["id"] for line in Path("log").read_text().splitlines()}) == 200
    ask.process.terminate()
    assert ask.process.wait(60) == 0


def test_a_large_table_is_counted_as_one(serve):
    table = "k,v\n" + "".join(f"k{n},{n}\n" for n in range(1_001))
    ask = serve({"o.rules": 'case v using "t.csv" { keys: k  value: v }', "t.csv": table})
    ask("/v1/o", [{"k": "k1"}, {"k": "k2"}])
    assert counts(ask)["rulelang_arm_hits_total", "o", "t.csv"] == 2


def test_no_request_fails_or_mixes_versions_during_a_reload(serve):
    ask, seen = serve({"o.rules": 'set v = "old"'}), {}

    def has_changed():
        for size in (2, 5_000):  # the second is decided in another process
            reply = ask("/v1/o", [{"n": 1}] * size).json
            (value,) = {each["outputs"][0]["record"]["v"] for each in reply["results"]}
            assert seen.setdefault(reply["version"], value) == value
        return value == "new"

    assert not has_changed()
    Path("o.rules").write_text('set v = "new"')
    eventually(has_changed)
    assert len(seen) == 2


def test_a_slow_request_is_cut_off_and_holds_up_no_other(serve):
    ask = serve(ROUTE | SLOW, setup="limits.REQUEST_SECONDS = 3")
    with ThreadPoolExecutor() as pool:
        slow, answered = pool.submit(ask, "/v1/slow", [SLOW_RECORD] * 300), 0
        while not slow.done():
            answered += ask("/v1/o", {"a": 2}).status == 200
    assert (slow.result().status, "limit of 3 seconds" in slow.result().text) == (503, True)
    assert answered > 10
    assert ask("/v1/slow", {"t": "aa"}).json["outputs"][0]["record"]["m"] is True


@pytest.mark.parametrize("workers", ["1", "2"])
def test_sigterm_finishes_the_request_in_hand(serve, workers):
    ask = serve(ROUTE, "--workers", workers)
    with socket.create_connection(("127.0.0.1", ask.port), 60) as client:
        head = f"POST /v1/o HTTP/1.1\r\nHost: localhost:{ask.port}\r\nContent-Type: application/json\r\n"
        client.sendall(f"{head}Content-Length: 2\r\nExpect: 100-continue\r\n\r\n".encode())
        assert b"100 Continue" in client.recv(100)
        ask.process.terminate()

        def refuses():
            with suppress(ConnectionError), socket.create_connection(("127.0.0.1", ask.port)):
                return False
            return True

        eventually(refuses)
        client.sendall(b"{}")
        assert b'"port":"small"' in b"".join(iter(lambda: client.recv(1_000), b""))
    assert ask.process.wait(60) == 0


@pytest.mark.parametrize(
    "parser", ["", "import sys; sys.modules['httptools'] = sys.modules['uvloop'] = None"]
)
def test_idle_and_slow_connections_are_cut(serve, parser):
    ask = serve(ROUTE, setup=f"limits.CONNECTION_SECONDS = 3\n{parser}")
    head = f"POST /v1/o HTTP/1.1\r\nHost: localhost:{ask.port}\r\nContent-Type: application/json\r\n"
    starts = ["", head, f"{head}Content-Length: 9\r\n\r\n{{", f"{head}X: {'x' * 200_000}"]
    clients = [socket.create_connection(("127.0.0.1", ask.port), 60) for _ in starts]
    for client, start in zip(clients, starts, strict=True):
        with suppress(ConnectionError):
            client.sendall(start.encode())
    for client in clients:
        with closing(client), suppress(ConnectionError):
            assert b" 200 " not in b"".join(iter(lambda: client.recv(1_000), b""))  # noqa: B023
    assert ask("/v1/o", {}).status == 200


def test_the_log_is_never_added_to_the_file_of_a_table(lite, rulelang):
    lite("CREATE TABLE t (k, v)", "INSERT INTO t VALUES ('a', 1)")
    files = {"o.rules": 'case v using "shop.db#t" { keys: k  value: v }'}
    assert "which the rules need" in rulelang("serve", "o.rules", "--log", lite.name, files=files).err
