"""A small language for data rules: route, case, split and spawn."""

from rulelang.api import Rules, expression, load, loads
from rulelang.api.answers import (
    Difference,
    EnsureError,
    Explanation,
    Finding,
    Output,
    RecordError,
    Result,
    TestReport,
)
from rulelang.diagnostics import Diagnostic, RulesError

__version__ = "0.2.0"

__all__ = [
    "Diagnostic",
    "Difference",
    "EnsureError",
    "Explanation",
    "Finding",
    "Output",
    "RecordError",
    "Result",
    "Rules",
    "RulesError",
    "TestReport",
    "expression",
    "load",
    "loads",
]
