"""`rulelang fmt` against the parse that it starts with, and against itself on a tenth of the text."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from benchmarks.harness import Result, alternate
from rulelang.formatter import format_source
from rulelang.source import Source
from rulelang.syntax.parser import parse_file


def _arms(count: int) -> str:
    arms = "".join(f'  when code == {n} and amount > 5 then "tier {n}"\n' for n in range(count))
    return f"case tier {{\n{arms}}}\n"


def _terms(count: int) -> str:
    return "require " + "\n  or ".join(f"code == {n}" for n in range(count)) + "\n"


def _measure(what: str, laid_out: Callable[[int], str], count: int) -> Iterator[Result]:
    whole, tenth = (Source("b.rules", " ".join(laid_out(n).split())) for n in (count, count // 10))
    assert format_source(whole) == laid_out(count)
    contenders = {
        "whole": partial(format_source, whole),
        "tenth": partial(format_source, tenth),
        "parse": partial(parse_file, whole),
    }
    times = alternate(contenders, rounds=3)
    work = f"format {count:,} {what}"
    yield Result(work, times["whole"], "parse alone", times["parse"])
    yield Result(work, times["whole"], "ten times a tenth as many", 10 * times["tenth"])


def measure(folder: Path, scale: float) -> Iterator[Result]:
    yield from _measure("arms", _arms, max(200, int(10_000 * scale)))
    yield from _measure("terms", _terms, max(200, int(100_000 * scale)))
