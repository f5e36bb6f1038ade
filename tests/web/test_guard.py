import pytest

from rulelang.web.guard import Guard


@pytest.mark.parametrize(
    ("host", "origin", "is_own"),
    [
        ("127.0.0.1:9", None, True),
        ("LocalHost:9", None, True),
        ("localhost:9", "http://localhost:9", True),
        ("localhost:9", "null", False),
        ("localhost:9", "http://localhost:10", False),
        ("other.invalid:9", "http://other.invalid:9", False),
        (None, None, False),
    ],
)
def test_on_loopback_only_its_own_names_are_let_in(host, origin, is_own):
    assert Guard("127.0.0.1", 9, None).is_own(host, origin) is is_own


def test_on_another_address_the_token_decides():
    guard = Guard("127.0.0.2", 9, "secret")
    assert guard.is_own("rules.invalid", None)
    assert [guard.accepts(token) for token in ("secret", "", "secre", "\ud800")] == [
        True,
        False,
        False,
        False,
    ]
