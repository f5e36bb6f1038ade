from rulelang.formats.grid.total_row import TAIL_ROWS, check_total_row
from rulelang.formats.read_log import ReadLog


def checked(rows):
    """Whether the last row is taken for a total, and how many rows were left unread."""
    unread, log = iter(rows), ReadLog("in.csv")
    check_total_row(log, ["name", "amount"], rows[-TAIL_ROWS:], lambda: unread, None, ",".join(rows[-1]), ",")
    return log.has_warned("total-row"), len(list(unread))


def test_a_last_record_with_an_empty_cell_does_not_have_the_file_read_twice():
    assert checked([*[["a", "2.50"]] * 5_000, ["", "7.25"]]) == (False, 4_501)


def test_a_long_file_is_added_up_while_its_last_row_may_be_the_total():
    assert checked([*[["a", "2.50"]] * 5_000, ["", "12500"]]) == (True, 0)
    assert checked([*[["a", "9"], ["b", "-1"]] * 1_000, *[["c", "-7"]] * 1_000, ["", "1000"]]) == (True, 0)
    assert checked([*[["a", "9"]] * 1_000, *[["c", "-8"]] * 1_000, ["Total", "1000"]]) == (True, 0)
