import pytest

from rulelang.formats.errors import Misread
from rulelang.formats.options import ReadOptions
from rulelang.tables.sheet import Sheet

ROWS = [f"k{n},v" for n in range(40)]


def read(rows, end="\n"):
    sheet = Sheet("t.csv", end.join(["key,value", *rows, ""]).encode(), ReadOptions(), ["key", "value"])
    sheet.read([0, 1])
    return list(sheet.lines), sheet.cells, [number for number, _ in sheet.bad_rows]


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_a_table_reads_the_same_wherever_it_is_cut_into_pieces(monkeypatch, end):
    rows = [*ROWS, '"a ""b""","one\ntwo"', "", " c ,", "d,e,f", *ROWS]
    whole = lines, cells, bad = read(rows, end)
    assert (lines[40:43], cells[0][40:42], cells[1][40:42], bad) == (
        [42, 44, 46],
        ['a "b"', "c"],
        ["one\ntwo", None],
        [45],
    )
    for size in range(8, 60):
        monkeypatch.setattr("rulelang.formats.delimited.reader._PIECE_BYTES", size)
        assert read(rows, end) == whole


def test_an_open_quote_in_a_later_piece_is_named_by_its_line(monkeypatch):
    monkeypatch.setattr("rulelang.formats.delimited.reader._PIECE_BYTES", 32)
    with pytest.raises(Misread, match="on line 42 never closes"):
        read([*ROWS, 'a,"b'])
