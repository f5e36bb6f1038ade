"""The parser is cached, and a bad cache is only a slower start."""

from concurrent.futures import ThreadPoolExecutor

import lark
import pytest

from rulelang.source import Source
from rulelang.syntax import grammar, parser


@pytest.fixture
def builds(tmp_path, monkeypatch):
    """Parses as a new process would, with the cache in `tmp_path`. Says whether the parser was built."""
    loaded, load_grammar = [], lark.lark.load_grammar
    monkeypatch.setattr("platformdirs.user_cache_path", lambda *_, **__: tmp_path)
    monkeypatch.setattr("lark.lark.load_grammar", lambda *given: loaded.append(1) or load_grammar(*given))
    parser.terminals()
    monkeypatch.setattr(parser, "lark_parser", grammar.lark_parser.__wrapped__)

    def builds():
        loaded.clear()
        [statement] = parser.parse_file(Source("r.rules", "set a = b + 1")).tree.statements
        assert statement.value.span.text == "b + 1"
        return bool(loaded)

    return builds


@pytest.mark.parametrize(
    "spoil", [lambda data: data[: len(data) // 2], lambda data: data.replace(b"assign", b"rename")]
)
def test_a_spoilt_cache_is_built_again(builds, tmp_path, spoil, capfd):
    assert (builds(), builds()) == (True, False)
    [path] = [path for path in tmp_path.iterdir() if not path.suffix]
    path.write_bytes(spoil(path.read_bytes()))
    assert (builds(), builds()) == (True, False)
    assert capfd.readouterr() == ("", "")


def test_writers_at_the_same_time_leave_a_cache_that_works(builds):
    with ThreadPoolExecutor(2) as pool:
        assert any(pool.map(lambda _: builds(), range(2)))
    assert not builds()


def test_rules_parse_where_no_cache_can_be_written(builds, tmp_path, capfd):
    tmp_path.rmdir()
    assert builds()
    assert capfd.readouterr() == ("", "")
