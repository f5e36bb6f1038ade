import csv
import io
import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rulelang.formats import formats
from rulelang.formats.base import OutputChunk, OutputField, OutputSchema
from rulelang.formats.delimited.dialect import dialect_of
from rulelang.formats.options import ReadOptions
from rulelang.formats.streams import Stream
from rulelang.values.json_text import to_json
from rulelang.values.types import TEXT
from tests.formats.reading import read

AWKWARD = [*',;|\t"\r\n =\0\x1a\ufeff\u2028', "\r\n", "_x000D_", "NA", "007", "1e5", "#N/A", "é", "a", "]]>"]
texts = st.lists(st.sampled_from(AWKWARD) | st.characters(codec="utf-8"), max_size=5).map("".join)
sizes = st.lists(st.integers(1, 9), max_size=40)


@st.composite
def tables(draw):
    """No row is blank, as a reader skips those. Null characters in a header are refused as UTF-16."""
    names = [f"n{number}{draw(texts)}".replace("\0", "") for number in range(draw(st.integers(1, 4)))]
    rows = st.fixed_dictionaries({name: texts.map(lambda text: text or None) for name in names})
    return names, draw(
        st.lists(rows.filter(lambda row: any(v and v.strip() for v in row.values())), max_size=5)
    )


@pytest.mark.parametrize("name", [name for name, format in formats().items() if format.writer])
@given(table=tables())
def test_a_table_that_is_written_and_read_back_is_unchanged(name, table):
    (names, rows), file = table, io.BytesIO()
    fields = tuple(OutputField(name, TEXT) for name in names)
    writer = formats()[name].writer(file, OutputSchema(fields, escape_formulas="none"))
    writer.write(OutputChunk([writer.row(row) for row in rows]))
    writer.finish()
    # A file of one column does not show its delimiter.
    options = ReadOptions(getattr(writer, "delimiter", None) if len(names) == 1 else None, quotes="double")
    reader = formats()[name].open(Stream(name, io.BytesIO(file.getvalue()), file.tell()), options, names)
    assert [record for batch in reader.batches(reader.columns) for record in batch.records()] == rows


unquoted = st.text('aé" \0', max_size=3).filter(lambda text: not text.startswith('"'))
quoted = st.text('a,"\r\n\ufeff', max_size=5).map(lambda text: '"' + text.replace('"', '""') + '"')
lines = st.tuples(st.lists(unquoted | quoted, min_size=2, max_size=2), st.sampled_from(["\n", "\r\n", "\r"]))


@pytest.mark.parametrize("quotes", ["double", "backslash"])
@given(st.text('a,"""\n\r\\', max_size=16), st.integers(0, 6))
def test_the_last_whole_record_is_found_from_near_the_end_as_from_the_start(monkeypatch, quotes, text, near):
    dialect = dialect_of(",", False, quotes)
    monkeypatch.setattr("rulelang.formats.delimited.dialect._NEAR_BYTES", near)
    found = dialect.last_end(text.encode())
    with monkeypatch.context() as patch:
        patch.setattr(dialect, "_is_closed", lambda *_: False)
        assert found == dialect.last_end(text.encode())


@given(st.lists(lines, max_size=8), sizes)
def test_the_csv_reader_agrees_with_the_csv_module_wherever_the_chunks_are_cut(rows, sizes):
    text = "a,b\n" + "".join(",".join(cells) + end for cells, end in rows)
    expected = [
        {name: cell or None for name, cell in row.items()}
        for row in csv.DictReader(io.StringIO(text, newline=""))
        if "".join(row.values()).strip()
    ]
    assert (
        read("csv", text.encode(), sizes, delimiter=",", header=1, quotes="double", keeps_rest=True)
        == expected
    )


scalars = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | texts
values = st.recursive(scalars, lambda inner: st.lists(inner) | st.dictionaries(texts, inner), max_leaves=6)


@given(st.lists(values, max_size=5), st.sampled_from([None, 2]), st.booleans(), sizes)
def test_a_json_array_gives_its_items_wherever_the_chunks_are_cut(items, indent, escaped, sizes):
    found = read("json", json.dumps(items, indent=indent, ensure_ascii=escaped).encode(), sizes)
    assert [json.loads(item if isinstance(item, str) else to_json(item)) for item in found] == items
    assert [isinstance(item, dict) for item in found] == [isinstance(item, dict) for item in items]


@given(st.text('[]{}",:1e.\n tru\\', max_size=30), sizes)
def test_a_fault_in_json_is_the_same_wherever_the_chunks_are_cut(text, sizes):
    assert read("json", text.encode(), sizes) == read("json", text.encode())


@pytest.mark.parametrize("limit", [3, 131_072])
def test_long_cells_are_read_without_touching_the_limit_of_the_csv_module(monkeypatch, limit):
    cell = 'x,""\n' * 50_000
    data = f'a,b\n1,2\n"{cell}",3\n4,5\n'.encode()
    set_limit = csv.field_size_limit
    before = set_limit(limit)
    monkeypatch.delattr(csv, "field_size_limit")  # a change that is undone would still reach other threads
    try:
        with ThreadPoolExecutor(2) as pool:
            results = list(pool.map(read, ["csv"] * 2, [data] * 2))
    finally:
        assert set_limit(before) == limit
    expected = [{"a": "1", "b": "2"}, {"a": cell.replace('""', '"'), "b": "3"}, {"a": "4", "b": "5"}]
    assert results == [expected] * 2
