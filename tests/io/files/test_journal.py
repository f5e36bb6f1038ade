"""A commit that is killed between two of its steps."""

import os
import shutil
from itertools import count
from pathlib import Path

import pytest

RULES = (
    "route { when a > 1 to big else to small }  port big { files by: a }  total t from big { n = count() }"
)
FLAGS = ["-o", "out", "--errors", "e.csv", "--append", "--engine", "interpreter"]

pytestmark = [
    pytest.mark.skipif(not hasattr(os, "fork"), reason="it forks"),
    pytest.mark.filterwarnings("ignore:.*fork"),
]


def results():
    return {
        str(path): path.read_text() for path in [*Path("out").rglob("*"), Path("e.csv")] if path.is_file()
    }


def killed(run, data, steps):
    """Whether a run ended outright, as by `kill -9`, before so many changes to a folder were made."""
    if child := os.fork():
        return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 9
    try:
        left = count(steps, -1)
        for name in ("replace", "link", "remove"):
            real = getattr(os, name)
            setattr(os, name, lambda *paths, real=real: real(*paths) if next(left) else os._exit(9))
        run(RULES, "in.csv", data, *FLAGS)
    finally:
        os._exit(0)


@pytest.mark.parametrize("is_first", [True, False])
def test_the_next_run_finds_all_of_a_killed_one_or_nothing(run, is_first):
    def start():
        shutil.rmtree("out", ignore_errors=True)
        Path("e.csv").unlink(missing_ok=True)
        if not is_first:
            run(RULES, "in.csv", "a\n1\n2\nx\n", *FLAGS)

    def after_the_next():
        assert run(RULES, "in.csv", "a\n2\n", *FLAGS).status == 0
        return results()

    start()
    nothing = after_the_next()
    start()
    run(RULES, "in.csv", data := "a\n0\n2\n3\ny\n", *FLAGS)
    everything, outcomes = after_the_next(), []
    for steps in count():
        start()
        if not killed(run, data, steps):
            break
        if steps % 2:  # the run that undoes it is killed too
            assert killed(run, "a\n9\n", steps // 4)
        outcomes.append([nothing, everything].index(after_the_next()))
    assert outcomes == sorted(outcomes) and outcomes.count(0) > 8 and 1 in outcomes


def test_a_file_that_was_changed_after_the_kill_is_not_undone(run):
    run(RULES, "in.csv", "a\n1\n", *FLAGS)
    for steps in count():
        assert killed(run, "a\n0\n", steps)
        if Path("out/small.csv").read_text() == "a\n1\n0\n":
            break
    Path("out/small.csv").write_text("a\n1\n0\n-1\n")
    done = run(RULES, "in.csv", "a\n1\n", *FLAGS)
    assert (done.status, "has been changed since" in done.err) == (2, True)
    assert Path("out/small.csv").read_text() == "a\n1\n0\n-1\n"


def test_a_journal_reaches_no_file_outside_its_folder(rulelang):
    journal = '[{"final": "../mine", "temporary": null, "existed": false, "size": 1}]'
    files = {"r.rules": RULES, "in.csv": "a\n1\n", "mine": "x", "out/.rulelang-journal": journal}
    assert rulelang("run", "r.rules", "in.csv", "-o", "out", files=files).status == 0
    assert os.path.exists("mine")
