"""Runs the code blocks of one page, in order, in the current folder.

    csv orders.csv    any block with a file name writes that file
    rules             must check without errors
    console           each `$ command` must print the lines below it; a line `...` stands for any lines
    pycon             a doctest; the blocks of a page share their names
    sh, text, python  not run

A command runs in `sh`, with standard output and error together, and `$?` is the status of the one before.
"""

import doctest
import os
import re
import subprocess
import sysconfig
from pathlib import Path

from tests.docs.pages import blocks

NOT_RUN = ("sh", "text", "python")


def faults(markdown, check):
    """What is wrong with the page's examples. `check(text)` gives the errors of some rules, if any."""
    names = {}
    for block in blocks(markdown):
        if block.file_name:
            path = Path(block.file_name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(block.text, encoding="utf-8")
            continue
        if block.language == "rules":
            found = [check(block.text)]
        elif block.language == "console":
            found = _console_faults(block.text)
        elif block.language == "pycon":
            found = [_doctest_fault(block.text, names)]
        elif block.language in NOT_RUN:
            found = []
        else:
            found = [f"`{block.language}` needs a file name, or one of {', '.join(NOT_RUN)} in its place"]
        yield from (f"the block on line {block.line}: {fault}" for fault in found if fault)


def _console_faults(text):
    before, *steps = re.split(r"^\$ ", text, flags=re.MULTILINE)
    if before:
        yield "it must start with `$ `"
    status = 0
    for step in steps:
        command, expected = re.split(r"(?<!\\)\n", step, maxsplit=1)
        status, printed = _shell(f"(exit {status}); {command}")
        if not _fits(printed, expected):
            yield f"$ {command}\n--- the page says\n{expected}--- it printed\n{printed}"


def _shell(command):
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    done = subprocess.run(
        ["sh", "-c", command],
        env=os.environ | {"PATH": path, "COLUMNS": "80", "NO_COLOR": "1"},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        timeout=120,
    )
    return done.returncode, done.stdout


def _lines(text):
    """Editors strip what ends a line or a block, so a page cannot be held to it."""
    return [line.rstrip() for line in text.rstrip().splitlines()]


def _fits(printed, expected):
    pattern = "".join(r"(?:.*\n)*" if line == "..." else re.escape(line) + "\n" for line in _lines(expected))
    return re.fullmatch(pattern, "".join(line + "\n" for line in _lines(printed)))


def _doctest_fault(text, names):
    test = doctest.DocTestParser().get_doctest(text, names, "pycon", None, 0)
    if not test.examples:
        return "it has no `>>>` line"
    report = []
    runner = doctest.DocTestRunner(verbose=False, optionflags=doctest.ELLIPSIS)
    runner.run(test, out=report.append, clear_globs=False)
    names.update(test.globs)
    return "".join(report)
