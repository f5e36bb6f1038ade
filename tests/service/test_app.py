import json
from contextlib import closing
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st
from jsonschema import Draft202012Validator
from openapi_spec_validator import validate

import rulelang

ORDERS = """
input { amount: number  day: date  tags: list of text  customer.name: text }
param limit: number = 1000
set vat = amount * 0.19
route {
  when amount == 0 discard
  when amount > limit to review
  else to ship
}
"""
FILES = {
    "orders.rules": ORDERS,
    "masked.rules": "update email to sha256(email)  set n = age + 1",
    "lenient.rules": "on error discard  set n = age + 1  set at = now",
}


@pytest.fixture(scope="module")
def ask(lasting):
    return lasting(FILES, "--param", "limit=100", "--now", "2026-06-01T00:00:00Z")


@pytest.fixture(scope="module")
def described(ask):
    return json.loads(ask("/openapi.json").text)


def fits(described, path, method, reply):
    """Raises unless the reply is one that the description allows."""
    responses = described["paths"][path][method]["responses"]
    own = responses["200"] if reply.status == 200 else described["components"]["responses"]["Problem"]
    media_type = reply.headers.get_content_type()
    body = json.loads(reply.text) if "json" in media_type else reply.text
    Draft202012Validator(own["content"][media_type]["schema"]).validate(body)
    assert all(name in reply.headers for name in own.get("headers", ()))


def test_a_decision_has_every_digit(ask):
    reply = ask("/v1/orders", '{"amount": 12345678901234567.80, "note": "é\\ud800"}'.encode())
    record = '{"amount":12345678901234567.80,"note":"é\\ud800","vat":2345678991234567.882}'
    version = rulelang.loads(ORDERS).version
    assert (
        reply.text
        == f'{{"version":"{version}","outputs":[{{"port":"review","record":{record}}}],"error":null}}'
    )


AMOUNTS = st.one_of(st.none(), st.integers(-5, 500), st.sampled_from(["12.50", "tbd", 0, 0.1, True, []]))


@given(
    st.lists(
        st.fixed_dictionaries({}, optional={"amount": AMOUNTS, "Day": st.just("2026-02-30")}), max_size=4
    )
)
def test_the_answers_are_those_of_apply_and_fit_the_description(ask, described, records):
    reply, rules = ask("/v1/orders", records), rulelang.loads(ORDERS, {"limit": 100})
    fits(described, "/v1/orders", "post", reply)
    for record, result in zip(records, reply.json["results"], strict=True):
        outputs = rules.apply(json.loads(json.dumps(record), parse_float=Decimal))
        good = [{"port": each.port, "record": each.record} for each in outputs if not each.error]
        errors = [each.error for each in outputs if each.error]
        assert (result["outputs"], [result["error"]["message"]] if result["error"] else []) == (good, errors)


def test_a_large_array_is_answered_in_order(ask):
    results = ask("/v1/orders", [{"amount": n + 1} for n in range(10_000)]).json["results"]
    assert [each["outputs"][0]["record"]["amount"] for each in results] == list(range(1, 10_001))


def test_an_error_names_its_rule_unless_the_rules_discard_it(ask):
    assert ask("/v1/orders", {"amount": "x"}).json["error"]["rule"] == "orders.rules:2"
    assert (ask("/v1/lenient", {"age": "x"}).json | {"version": ""}) == {
        "version": "",
        "outputs": [],
        "error": None,
    }


def test_now_is_set_at_the_start(ask):
    assert ask("/v1/lenient", {}).json["outputs"][0]["record"]["at"] == "2026-06-01T00:00:00Z"


def test_an_explanation_is_that_of_the_api(ask, described):
    reply = ask("/v1/orders?explain=true", {"amount": 500})
    fits(described, "/v1/orders", "post", reply)
    assert "amount > limit" in json.dumps(reply.json["explanation"], default=str)


def test_an_error_of_rules_that_mask_quotes_no_value(ask):
    reply = ask("/v1/masked", {"email": "a@example.com", "age": "s3cret"})
    assert reply.json["error"] and "s3cret" not in reply.text


@pytest.mark.parametrize(
    ("status", "path", "body", "headers"),
    [
        *[
            (400, "/v1/orders", body, {})
            for body in ("", "{", "5", "[{}, 5]", b"\xff", '{"a": NaN}', '{"a":1,"a":2}')
        ],
        pytest.param(400, "/v1/orders", "[" * 100_000, {}, id="deep"),
        (400, "/v1/orders?limit=5", "{}", {}),
        (403, "/v1/masked?explain=true", "{}", {}),
        (403, "/v1/orders", "{}", {"Host": "other.invalid"}),
        (403, "/v1/orders", "{}", {"Origin": "http://other.invalid"}),
        (403, "/metrics", None, {"Host": "other.invalid"}),
        (404, "/v1/none", "{}", {}),
        (404, "/nothing", None, {}),
        (405, "/v1/orders", None, {}),
        (405, "/healthz", "{}", {}),
        pytest.param(413, "/v1/orders", [{}] * 10_001, {}, id="records"),
        pytest.param(413, "/v1/orders", " " * (9 << 20), {}, id="bytes"),
        pytest.param(413, "/v1/orders", (b" " * (1 << 20),) * 9, {}, id="chunks"),
        (415, "/v1/orders", "{}", {"Content_Type": "text/plain"}),
        (415, "/v1/orders", "{}", {"Content_Encoding": "gzip"}),
    ],
)
def test_a_bad_request_is_a_problem(ask, described, status, path, body, headers):
    reply = ask(path, body, **headers)
    assert (reply.status, reply.json["status"]) == (status, status)
    fits(described, "/v1/orders", "post", reply)


def test_a_body_that_is_announced_too_large_is_refused_unread(ask):
    with closing(ask.connect()) as connection:
        headers = {"Content-Type": "application/json", "Content-Length": str(1 << 40)}
        connection.request("POST", "/v1/orders", headers=headers)
        assert connection.getresponse().status == 413


def test_a_huge_exponent_is_not_written_out(ask):
    assert '"other":1e999999999,' in ask("/v1/orders", '{"amount": 1, "other": 1e999999999}').text


def test_the_description_is_valid_and_has_the_input_block(ask, described):
    validate(described)
    for path in ("/v1", "/metrics", "/healthz"):
        fits(described, path, "get", ask(path))
    body = described["paths"]["/v1/orders"]["post"]["requestBody"]["content"]["application/json"]["schema"]
    is_valid = Draft202012Validator(body).is_valid
    assert is_valid({"amount": 1, "tags": ["a"], "customer": {"name": "x"}})
    assert not any(map(is_valid, [{"amount": []}, {"tags": [{}]}, [{"customer": {"name": []}}]]))


def test_the_list_of_rules(ask):
    first = ask("/v1").json[0]
    assert first == {
        "name": "orders",
        "version": first["version"],
        "ports": ["review", "ship"],
        "problem": None,
    }
