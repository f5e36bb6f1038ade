"""The cached LALR tables parse as Lark does, and a bad cache is only a slower start."""

from functools import cache

import pytest
from hypothesis import given
from msgspec import msgpack
from msgspec.structs import replace

from rulelang.source import Source, Span
from rulelang.syntax import parse_tables
from rulelang.syntax.builder import Builder
from rulelang.syntax.lexer import END, Token
from rulelang.syntax.parser import parse_file
from tests.formatter.programs import programs


@cache
def lark():
    return parse_tables.build_lark(transformer=Builder())


@given(programs)
def test_the_tree_is_the_one_that_lark_builds(text):
    parsed = parse_file(source := Source("r.rules", text))
    state = lark().parse_interactive("", "file").parser_state
    for token in parsed.tokens:
        state.feed_token(token)
    end = Token(END, "", Span(source, len(text), len(text)))
    assert tuple(state.feed_token(end, True)) == parsed.tree.statements


@pytest.fixture
def load(tmp_path, monkeypatch):
    """Loads the tables with the cache in `tmp_path`, and says whether they had to be built."""
    tables, builds = parse_tables.tables(), []
    monkeypatch.setattr("platformdirs.user_cache_path", lambda *_, **__: tmp_path)
    monkeypatch.setattr(parse_tables, "_built", lambda: builds.append(1) or tables)

    def load():
        builds.clear()
        assert parse_tables.tables.__wrapped__() == tables
        return bool(builds)

    return load


@pytest.mark.parametrize(
    "spoil",
    [
        lambda data: b"",
        lambda data: data[: len(data) // 2],
        lambda data: data.replace(b"rulelang", b"\xff" * 8),
        lambda data: msgpack.encode(replace(parse_tables.tables(), grammar="another")),
    ],
)
def test_a_spoilt_cache_is_built_again(load, tmp_path, spoil):
    assert (load(), load()) == (True, False)
    [path] = tmp_path.iterdir()
    path.write_bytes(spoil(path.read_bytes()))
    assert (load(), load()) == (True, False)


def test_rules_load_where_no_cache_can_be_written(load, tmp_path):
    tmp_path.rmdir()
    assert (load(), load()) == (True, True)
