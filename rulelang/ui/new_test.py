"""A test that pins what the rules do to one record of the data."""

from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from rulelang.analysis.sample_run import SampleResult
from rulelang.diagnostics import Refused
from rulelang.formatter import format_source
from rulelang.interpreter.frame import EvalContext
from rulelang.ir import statements as st
from rulelang.runtime.record import ErrorRecord, run_record
from rulelang.source import Source
from rulelang.syntax.words import text_literal, written_name
from rulelang.ui.evaluation import Evaluation
from rulelang.values.convert import from_python
from rulelang.values.field_patterns import matches_field
from rulelang.values.json_text import to_text
from rulelang.values.paths import Record
from rulelang.values.text import SPACES

_MOST_EXPECTED = 50


def test_for(found: Evaluation, number: int) -> str:
    """It is given the fields that the rules read, and expects those that they write."""
    program, seen = found.program, found.result(number)
    record = seen.record
    if seen.failed and not seen.failed.site:
        raise Refused(
            f"record {number:,} cannot be read, and a test starts from a record that has been read",
            "mend the row in the data, or change the file layout",
        )
    statements = list(st.statements_in(program.body))
    if found.run.input_of(number).reader.cells:
        exact = {field.path[0] for field in program.declared or () if field.exact}
        record = {name: value if name in exact else _unpadded(value) for name, value in record.items()}
    patterns = [each.pattern for each in statements if isinstance(each, st.Spawn) and each.pattern]
    sees_all = any(isinstance(each, st.Update | st.Rename | st.Keep) for each in statements)
    given = {
        name: value
        for name, value in record.items()
        if value is not None
        and (sees_all or (name,) in program.reads or any(matches_field(each, name) for each in patterns))
    }
    lines = [f"given {_literal(given)}", *_expectations(found, seen, given, statements)]
    if st.reads_now(program.body):
        lines.insert(0, f"now {_literal(found.now)}")
    for name, value in found.params.items():
        if program.params[name].required or value != program.params[name].default:
            lines.insert(0, f"param {name} = {_literal(value)}")
    ports = dict.fromkeys(line.split()[1] for line in lines if line.startswith("expect"))
    name = f"record {number} " + ("is discarded" if "nothing" in ports else f"goes to {' and '.join(ports)}")
    body = "\n".join(lines)
    return format_source(Source("", f"test {text_literal(name)} {{\n{body}\n}}")).strip()


def _expectations(
    found: Evaluation, seen: SampleResult, given: Record, statements: list[st.Statement]
) -> Iterator[str]:
    """The record is run alone, as the test will be, so it has no file and is no repeat."""
    result = run_record(found.run.interpreter, given, EvalContext(found.now, found.params))
    ports = None if isinstance(result, ErrorRecord) else [port for port, _ in result]
    if ports != (None if seen.failed else [port for port, _ in seen.delivered]):
        raise Refused(
            f"a test tries one record alone, and alone record {seen.number:,} would go another way",
            "its way depends on the other records, or on its place in the file",
        )
    if isinstance(result, ErrorRecord):
        yield "expect nothing" if result.policy == "discard" else "expect errors"
        return
    if len(result) > _MOST_EXPECTED:
        raise Refused(
            f"this record makes {len(result):,} records, and a test is made for at most {_MOST_EXPECTED}"
        )
    written = dict.fromkeys(path[0] for each in statements for path in st.paths_written(each))
    for (port, fields), (_, shown) in zip(result, seen.delivered, strict=True):
        # A field that comes out otherwise here, such as a row's number, is left open.
        expected = {
            name: value
            for name in written
            if (value := fields.get(name)) is not None and value == shown.get(name)
        }
        yield f"expect {port} {_literal(expected) if expected else ''}"
    if not result:
        yield "expect nothing"


def _unpadded(value: Any) -> Any:
    return value.strip(SPACES) or None if isinstance(value, str) else value


def _literal(value: Any) -> str:
    value = from_python(value)
    if isinstance(value, dict):
        return (
            "{ "
            + ", ".join(f"{written_name(str(name))}: {_literal(each)}" for name, each in value.items())
            + " }"
        )
    if isinstance(value, list):
        return f"[{', '.join(map(_literal, value))}]"
    if value is None:
        return "null"
    return to_text(value) if isinstance(value, bool | Decimal) else text_literal(to_text(value))
