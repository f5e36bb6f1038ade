"""Where each target's search starts."""

from tests.fuzz import targets
from tests.language import suite

_CASES = suite.load()
_VALUES = {cell for case in _CASES if "reading" in case.name for cell in case.input_text.split("\n")}
_CELLS = sorted({cell.partition(",")[2].strip('"') for cell in _VALUES})

SEEDS = {
    targets.rules: [case.rules for case in _CASES],
    targets.cells: [
        'b == "P-1" && CurrentPeriodValue<decimal>() < 1000\nMath.Round(value * 0.3m, 2)',
        'b.StartsWith("x") || !(a > 1)\nCurrentPeriodValueNotNullOr<decimal>(0) / 2',
        "a in (1, 2)\nn > 0 ? 1 : -1",
        'a > 1\nround(n, 1)\na > 2\nround(n, 2)\nb matches "x"\n1\nb matches "y"\n2',
    ],
    targets.numbers: _CELLS,
    targets.moments: _CELLS,
}
