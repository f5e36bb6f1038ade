"""One record in; what became of it, and every step of its way there, out.

The result and the steps come from one run of the real interpreter, so they cannot disagree.
"""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

from rulelang.analysis.explain.nodes import ExplainNode, Fact
from rulelang.analysis.explain.outputs import VALUE_WIDTH, output_lines
from rulelang.analysis.explain.text import legend, tree_lines
from rulelang.analysis.explain.trace import TracingInterpreter
from rulelang.analysis.explain.tree_builder import TreeBuilder
from rulelang.analysis.phrases import Line, joined_lines, name_text, table, value_text
from rulelang.diagnostics import Styled, styled_hint
from rulelang.formats.base import BadRecord
from rulelang.interpreter.binder import BoundRecord, headed, headings_of, spellings_of
from rulelang.interpreter.frame import EvalContext
from rulelang.ir.statements import Program
from rulelang.runtime.record import apply_one
from rulelang.runtime.table_keys import TableKeys
from rulelang.values.convert import from_python
from rulelang.values.errors import NO_VALUE, EvalError
from rulelang.values.json_text import describe, error_text
from rulelang.values.lookup import type_of
from rulelang.values.paths import Record
from rulelang.wording import counted, joined

_MOST_FIELDS = 20
_MOST_PORTS = 6
_FAILED = {"send": "goes to errors", "discard": "is discarded on an error", "stop": "stops the run"}


class Explained:
    """The explanation of one record. `outputs` and `failed` are what `apply_one` gives.

    `headings` gives the input's own spelling of a field, where that of the rules differs.
    """

    def __init__(
        self,
        program: Program,
        record: Record | BadRecord,
        run: EvalContext,
        headings: Mapping[str, str] | None = None,
        position: int = 0,
    ) -> None:
        self._program = program
        interpreter = TracingInterpreter(program)
        record = interpreter.bind(record)
        self.headings = {**(headings or {}), **headings_of(record)}
        # The steps speak in the rules' names, so the outputs have those too until they are shown.
        if not isinstance(record, BadRecord):
            record = BoundRecord(record, {}, {**self.headings, **spellings_of(record)})
        self.outputs, self.failed = apply_one(interpreter, record, run, position, shows_data=True)
        self.record = record.fields if isinstance(record, BadRecord) else record
        self._entered = interpreter.trace.entered or {}
        table_keys = TableKeys(program)
        table_keys.add(run.counters, ends_batch=False)
        cause = describe(self.failed.fault) if self.failed else None
        self.steps: list[ExplainNode] = TreeBuilder(
            interpreter.trace, program.settings, table_keys, cause
        ).nodes

    def to_dict(self) -> dict[str, Any]:
        failed = self.failed
        error = failed and {"cause": error_text(failed.fault), "rule": failed.rule, "policy": failed.policy}
        return {
            "record": headed(self.record, self.headings),
            "values": [self._entry(name).to_dict() for name in self._entered],
            "steps": [node.to_dict() for node in self.steps],
            "outputs": [
                {"port": port, "record": headed(fields, self.headings)} for port, fields in self._delivered
            ],
            "error": error,
        }

    def styled(self, name: str = "The record") -> Iterator[Styled]:
        return joined_lines(self.lines(name))

    def lines(self, name: str = "The record") -> list[Line]:
        """`name` is what to call the record, at the start of a sentence."""
        source = self._program.span.source
        lines: list[Line] = [[("message", f"{name} {self._verdict()}.")], [], *self._input_lines()]
        if self.steps:
            marks = legend(self.steps)
            lines += [[], [("message", f"Its way through {source.name}"), ("", "   " * bool(marks)), *marks]]
            lines += [[("", "  "), *line] for line in tree_lines(self.steps, source)]
        return [*lines, [], *self._result_lines()]

    @property
    def _delivered(self) -> list[tuple[str, Record]]:
        return [] if self.failed else self.outputs

    def _verdict(self) -> str:
        if self.failed:
            return _FAILED[self.failed.policy]
        if len(self.outputs) < 2:
            return f"goes to {self.outputs[0][0]}" if self.outputs else "is discarded"
        ports = Counter(port for port, _ in self.outputs)
        parts = [f"{count:,} to {port}" for port, count in ports.most_common(_MOST_PORTS)]
        parts += ["the rest elsewhere"] * (len(ports) > _MOST_PORTS)
        where = joined(parts, "and") if len(ports) > 1 else f"all to {self.outputs[0][0]}"
        return f"becomes {counted(len(self.outputs), 'record')}, {where}"

    def _entry(self, name: str) -> Fact:
        """A field as it came, and as the rules saw it."""
        value, seen = self.record.get(name), self._entered.get(name, NO_VALUE)
        if seen is value or seen is NO_VALUE:
            return Fact(name, value)
        try:
            came = from_python(value)
        except EvalError:
            return Fact(name, value)
        is_same = type_of(came).kind == type_of(seen).kind and (not isinstance(came, str) or came == seen)
        return Fact(name, value, NO_VALUE if is_same else seen)

    def _input_lines(self) -> list[Line]:
        read = dict.fromkeys(path[0] for path, use in self._program.reads.items() if use.required)
        others = [name for name in self.record if name not in read]
        hidden = set(others[_MOST_FIELDS:])
        rows: list[list[Styled]] = []
        for name in self.record:
            if name not in hidden:
                heading = self.headings.get(name)
                notes = [self._entry(name).reading, f"from the column `{heading}`" if heading else ""]
                value = value_text(self.record[name], VALUE_WIDTH)
                rows.append([("", name_text(name)), ("", value), ("frame", "; ".join(filter(None, notes)))])
        if self.steps:
            missing = [name for name in read if name not in self.record]
            rows += [
                [("", name_text(name)), ("", "null"), ("frame", "not in the record")] for name in missing
            ]
        lines = [[("message", "It came in as")], *(table(rows) or [[("", "  a record with no fields")]])]
        if hidden:
            lines.append([("", f"  and {counted(len(hidden), 'more field')}")])
        return lines

    def _result_lines(self) -> list[Line]:
        if failed := self.failed:
            at = f" at {failed.rule}" if failed.rule else ""
            cause = [("", f"  {describe(failed.fault)}"), *styled_hint(failed.fault.hint)]
            return [[("error", f"It fails{at}")], cause]
        if not self.outputs:
            return [[("message", "Nothing comes out.")]]
        lines = output_lines(self.record, self.outputs)
        ports, plan = dict(self.outputs), self._program.plan
        for port, unique in plan.unique.items() if plan else ():
            if port in ports:
                note = f"If it repeats an earlier record of {port}, a run moves it to {unique.repeats}."
                lines.append([("frame", note)])
        return lines
