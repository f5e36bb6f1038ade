"""Running both engines on the same files."""

import re
import shutil
from pathlib import Path


def fallback_counts(done):
    """How many records --verbose says went to the interpreter, and how many there were."""
    found = re.search(r"the columnar engine ran.*handed over ([\d,]+) of ([\d,]+)", done.err)
    assert found, done.err
    return tuple(int(count.replace(",", "")) for count in found.groups())


def same_on_both(rulelang, *arguments, files):
    """Asserts that all a run gives is the same, and returns the columnar run."""
    results = []
    for engine in ("interpreter", "columnar"):
        shutil.rmtree("out", ignore_errors=True)
        flags = [
            "--engine",
            engine,
            "--verbose",
            "--now",
            "2026-06-01T12:00:00Z",
            "--summary",
            "out/summary.json",
        ]
        done = rulelang("run", *arguments, *flags, files=files)
        said = re.sub(
            r"(?m)^.*: the (interpreter|columnar engine) ran.*\n(  ([\d,]+:|Python answered) .*\n)*",
            "",
            done.err,
        )
        written = {str(path): path.read_bytes() for path in sorted(Path("out").rglob("*")) if path.is_file()}
        results.append({"status": done.status, "out": done.out, **written, "said": said})
    for part in results[0] | results[1]:
        assert results[1].get(part) == results[0].get(part), part
    return done


def python_work(done):
    """The lines of --verbose that name what Python answered value by value."""
    return re.findall(r"(?m)^  Python answered (.*)", done.err)
