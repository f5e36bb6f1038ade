"""The distribution of one set of params over several rules files."""

from collections.abc import Mapping, Sequence
from typing import Any

from rulelang.checker.params import read_params
from rulelang.ir.statements import Program


def shared_out(given: Mapping[str, Any], programs: Sequence[Program]) -> list[dict[str, Any]]:
    """For each program, the given values of the params that it has. Raises RulesError if none has one."""
    unknown = {name: given[name] for name in given if all(name not in each.params for each in programs)}
    if programs:
        read_params(programs[-1], unknown)
    return [
        read_params(each, {name: value for name, value in given.items() if name in each.params})
        for each in programs
    ]
