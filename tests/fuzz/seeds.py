"""Where each target's search starts."""

from tests.fuzz import targets
from tests.interpreter import suite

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
    targets.unary_tests: [
        '>= 100\n[1..100)\n"A","B"\n-',
        'not("A")\n< date("2026-01-01")\ngold, 5\n]1,5..2[\n6?*',
    ],
    targets.pairs: ['a=1 b="x \\" y" c= d', "k='v' k=2 =3"],
    targets.time_formats: [
        "%d/%b/%Y:%H:%M:%S.%f %z\n05/Mai/2026:10:00:00.5 +0100",
        "%G-W%V-%u %I%p %Z\n2026-W10-4 01PM CET",
        "%y%j %-H\n26064 7",
        "syslog\nFeb 29 10:00:00",
        "spreadsheet\n46086.5",
        "epoch ns\n1700000000000000000",
    ],
    targets.file_options: [
        'header: 2  skip: /^#/  short rows: pad\nt\na,b\n#\n1\n"2",3\n',
        'quotes: backslash  delimiter: ";"  header: none\n"a\\"";1\n',
        'records: d.e  starts: /^\\d/\n{"d":{"x":"]","e":[{"a":NaN},2]}}',
        'quotes: none  encoding: "cp1252"\na,a,\n"1,2,3\nTotal,2,3\n',
    ],
    targets.edits: [
        "a44\n\nset result = a and b\n",
        *(f"a{number}\n{case.rules}" for number, case in enumerate(_CASES[::5])),
    ],
    targets.numbers: _CELLS,
    targets.moments: _CELLS,
}
