"""The values of the params for one run."""

from collections.abc import Mapping
from typing import Any

from rulelang import limits
from rulelang.checker import messages
from rulelang.checker.declarations import bad_param, param_value
from rulelang.diagnostics import Diagnostic, RulesError
from rulelang.ir.statements import Program
from rulelang.source import Source
from rulelang.values.convert import from_python
from rulelang.values.errors import EvalError
from rulelang.wording import did_you_mean, listed


@limits.deep_recursion()
def read_params(program: Program, given: Mapping[str, Any]) -> dict[str, Any]:
    """The given values, read as their types. Raises RulesError."""
    values: dict[str, Any] = {}
    faults: list[Diagnostic] = []
    for name, value in given.items():
        if (param := program.params.get(name)) is None:
            hint = (
                did_you_mean(name, program.params) or f"they have {listed(program.params, 'and') or 'none'}"
            )
            faults.append(
                messages.UNKNOWN_PARAM.at(Source(program.span.source.name, "").whole(), name=name, hint=hint)
            )
            continue
        try:
            values[name] = param_value(param.type, from_python(value), program.settings)
        except EvalError as fault:
            faults.append(bad_param(name, param.type, param.span, fault))
    if faults:
        raise RulesError(faults)
    return values


def complete_params(program: Program, values: Mapping[str, Any]) -> dict[str, Any]:
    """The values, with defaults for the rest. Raises RulesError for a param that has neither."""
    missing = [name for name, param in program.params.items() if param.required and name not in values]
    if missing:
        raise RulesError(messages.MISSING_PARAM.at(program.params[name].span, name=name) for name in missing)
    return {name: values.get(name, param.default) for name, param in program.params.items()}
