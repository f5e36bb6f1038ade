"""Times with an offset are read on columns as the interpreter reads them."""

from datetime import datetime, timedelta
from functools import partial
from random import Random

import pytest
from polars import Series

from rulelang.columnar.clocks import TimeReader
from rulelang.values.moments import read_moment
from rulelang.values.settings import Settings
from tests.columnar.compare import same_on_both

OFFSETS = ["+0000", "-0000", "+0100", "-0030", "-0330", "+1245", "-2359"]
ODD = ["+01", "-00:30", "Z", "+2400", "+0160", "+010000", "-010030", "-0100:30", "+1", "-2021", "UTC", ""]


@pytest.mark.parametrize(
    ("type", "format"),
    [
        ("moment", "%a, %d %b %Y %H:%M:%S {zone}"),
        ("moment", "%d %b %Y %H:%M {zone} (CET)"),
        ("moment", "%b %d %Y %I:%M:%S %p GMT{zone}"),
        ("moment", "%Y-%m-%d %H:%M:%S{fraction}{zone}"),
        ("moment", "%Y-%m-%dT%H:%M:%S{fraction}{zone}"),
        ("moment", "%Y-%m-%d %H:%M:%S{fraction} {zone}"),
        ('moment "%d/%b/%Y:%H:%M:%S %z"', "%d/%b/%Y:%H:%M:%S {zone}"),
        ('moment "%H:%M%z %d-%m-%Y"', "%H:%M{zone} %d-%m-%Y"),
        ('date "%d/%b/%Y:%H:%M:%S %z"', "%d/%b/%Y:%H:%M:%S {zone}"),
    ],
)
def test_any_offset(rulelang, type, format):
    random, rows = Random(1), []
    for _ in range(400):
        time = datetime(2026, 3, 28) + timedelta(seconds=random.randrange(200_000))
        zone = random.choice(random.choice([OFFSETS, OFFSETS, ODD]))
        fraction = f".{random.randrange(10**9):09}"[: random.randrange(11)]
        rows.append(f'"{time.strftime(format).format(zone=zone, fraction=fraction)}"\n')
    files = {"r.rules": f"input {{ v: {type} }}  set r = v", "in.csv": "v\n" + "".join(rows)}
    done = same_on_both(rulelang, *files, "--errors", "out/e.csv", files=files)
    assert len(done.out.splitlines()) > 200


def test_the_interpreter_is_asked_for_each_day_and_not_for_each_offset():
    asked, read = [], partial(read_moment, settings=Settings())
    texts = [f"5 Mar 2026 10:11:12 -{hour:02}{minute:02}" for hour in range(12) for minute in range(60)]
    found = TimeReader(lambda text: asked.append(text) or read(text), True)(Series(texts))
    assert found.to_list() == [read(text).timestamp() * 1_000_000 for text in texts]
    assert len(asked) < 20
