"""A small language for data rules: route, case, split and spawn."""

from rulelang.api import Output, RecordError, Result, Rules, expression, load, loads
from rulelang.diagnostics import Diagnostic, RulesError

__version__ = "0.1.0"

__all__ = [
    "Diagnostic",
    "Output",
    "RecordError",
    "Result",
    "Rules",
    "RulesError",
    "expression",
    "load",
    "loads",
]
