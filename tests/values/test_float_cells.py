from decimal import Decimal

import pytest

from rulelang.values.float_cells import as_float_cell
from rulelang.values.numbers import NumberText


@pytest.mark.parametrize(
    ("value", "cell"),
    [
        (Decimal("1.50"), "1.50"),
        (Decimal("33.333333333333333333"), "33.3333333333333"),
        (0.1 + 0.2, "0.300000000000000"),
        (Decimal("1234567890123.456"), "1234567890123.46"),
        (Decimal("12345678901234.567"), None),
        (123456789012345, "123456789012345"),
        (10**15, None),
        (NumberText("0.12345678901234567"), None),
        (NumberText("1e99999999999999999999"), None),
        (NumberText("NaN"), None),
        (float("inf"), None),
    ],
)
def test_which_numbers_a_cell_holds(value, cell):
    found = as_float_cell(value)
    assert (None if found is None else str(found)) == cell


def test_a_copied_decimal_is_never_rounded():
    assert as_float_cell(Decimal("0.12345678901234567"), is_copied=True) is None
