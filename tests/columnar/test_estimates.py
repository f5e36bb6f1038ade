"""Estimates in floats decide only what exact arithmetic would."""

import pytest

from tests.columnar.compare import same_on_both

SPELLINGS = ["inf", "-Infinity", "nan", "1e-5", "1E+2", "+1.5", ".5", "5.", "0", "-0.0", "0.0000", "0e99999"]
SPELLINGS += ["1e-4000", "1e4000", "1e300", "1_0", "1,234.5", "(2.5)", " 2.5 ", "0x10", "", "0." + "1" * 1200]
SPELLINGS += ["0.015", "0.01499999999999999999999", "0.01500000000000000000001"]


@pytest.mark.parametrize("mark", ["", 'decimal ","'])
@pytest.mark.parametrize("expression", ["round(a * b / 3, 2)", "round(b / a, 2)", "a * b > 0.015"])
def test_text_is_read_as_the_interpreter_reads_it(rulelang, mark, expression):
    rows = [f"{n / 7},{n / 1013}\n" for n in range(1, 60)] + [f'"{each}",1\n' for each in SPELLINGS]
    files = {"r.rules": f"{mark}  set r = {expression}", "in.csv": "a,b\n" + "".join(rows)}
    done = same_on_both(rulelang, *files, "--errors", "out/e.csv", files=files)
    assert (done.out.count("\n") > 60) == (not mark)
