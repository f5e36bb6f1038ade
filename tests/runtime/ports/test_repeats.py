"""`same input: keep`, and keys that a destination already holds."""

from datetime import UTC, datetime
from decimal import Decimal
from pathlib import Path

import pytest

from rulelang import loads
from rulelang.formats.errors import FileError
from rulelang.io.memory.base import MemoryDestination
from rulelang.io.memory.records import ListWriter
from rulelang.io.memory.sources import source_of
from rulelang.runtime.job import Job
from rulelang.runtime.pipeline import RunOptions

KEEP = "port output { unique: a  same input: keep }"


def appended(rules, stored, new):
    class Appending(MemoryDestination):
        appends = True

        def stored(self, port):
            return [source_of(stored)]

    job = Job(loads(rules)._compiled.interpreter, RunOptions(datetime.now(UTC), {}))
    list(job.run([source_of(new)], Appending(ListWriter)))
    return job.summary.ports


@pytest.mark.parametrize("filler", [0, 400])
def test_the_nth_twin_is_a_repeat_only_of_another_inputs_nth(both, small_batches, filler):
    pad = "".join(f"p{number},0\n" for number in range(filler))
    files = {
        "in1.csv": f"a,n\nx,1\n{pad}x,2\n",
        "in2.csv": "a,n\nx,3\ny,4\n",
        "in3.csv": "a,n\nx,5\nx,6\nx,7\n",
    }
    both(KEEP, files, "-o", "out")
    assert Path("out/duplicates.csv").read_text() == "a,n\nx,3\nx,5\nx,6\n"


def test_same_input_needs_unique(run):
    assert "`same input` needs `unique`" in run("port output { same input: keep }", "in.csv", "a\n1\n").err


def test_stored_keys_are_read_as_their_type():
    rules = "input { id: number } port output { unique: id }"
    new = [{"id": 1}, {"id": Decimal("2.50")}, {"id": 3}]
    assert appended(rules, [{"ID": "1.0"}, {"ID": 2.5}], new) == {"output": 1, "duplicates": 2}


def test_stored_twins_are_counted():
    assert appended(KEEP, [{"a": "x"}] * 2, [{"a": "x"}] * 3) == {"output": 1, "duplicates": 2}


def test_a_destination_without_the_keys_is_refused():
    with pytest.raises(FileError, match="it has no field `a`"):
        appended(KEEP, [{"b": 1}], [{"a": 1}])
    with pytest.raises(FileError, match="write: false"):
        appended("port output { unique: a  write: false }", [], [{"a": 1}])
