"""The engine that defines the meaning: one record in; the records for each port, or a RecordFailure, out.

It walks the typed program once and keeps closures. It changes neither its input nor itself, so one
interpreter serves many threads.
"""

from collections.abc import Mapping
from typing import Any

from rulelang import limits
from rulelang.interpreter.binder import Binder, spellings_of
from rulelang.interpreter.expressions import ExprCompiler
from rulelang.interpreter.frame import EvalContext, Frame, RecordFailure, unpadded
from rulelang.interpreter.statements import StmtCompiler, run_out
from rulelang.interpreter.trace import TracingCompiler
from rulelang.ir.layout import Layout
from rulelang.ir.statements import Declared, Program
from rulelang.values.convert import Reader, from_python, reader
from rulelang.values.errors import EvalError
from rulelang.values.nulls import with_nulls
from rulelang.values.paths import Path, Record, has_path, named, own_path, put, value_at
from rulelang.values.types import RECORD


class Interpreter:
    """A program, compiled to closures."""

    @limits.deep_recursion()
    def __init__(self, program: Program, statements: StmtCompiler | None = None) -> None:
        self.program = program
        self.layout = Layout(program)
        if statements is None:
            expressions, version = ExprCompiler(program.settings), program.trace
            statements = TracingCompiler(expressions, version) if version else StmtCompiler(expressions)
        statements.notes_endings = program.plan is not None
        self._body = statements.block(program.body)
        self._visible = program.visible_fields
        self._declared = [(field, self._reader(field)) for field in program.declared or ()]
        self._nulls = frozenset(program.settings.nulls or ())
        self.bind = Binder.of_program(program)
        self._exact = {field.path[0] for field in program.declared or () if field.exact}
        self._read_record = reader(RECORD, program.settings)

    def deliveries(self, record: Mapping[str, Any], context: EvalContext) -> list[tuple[str, Record]]:
        """The port and the fields of each record that comes out. Raises RecordFailure.

        The fields are in no order, and a null one may be absent.
        """
        frame = self.enter(record, context)
        run_out(self._body, frame)
        return frame.delivered

    def enter(self, record: Mapping[str, Any], context: EvalContext) -> Frame:
        """The record as the first statement finds it."""
        if context.cells:
            seen = {name: unpadded(record.get(name)) for name in self._visible}
            for name in self._exact:
                seen[name] = record.get(name)
        else:
            seen = {name: record[name] for name in self._visible if name in record}
        if self._nulls:
            seen = with_nulls(seen, self._nulls)
        frame = Frame(seen, {**record}, context, {}, [], False, self.program.nested, (), spellings_of(record))
        self._read_declared(frame)
        return frame

    def _read_declared(self, frame: Frame) -> None:
        seen, context, failures = frame.seen, frame.context, None
        for field, read in self._declared:
            try:
                own = read or reader(field.type, self.program.settings, field.formats, context.now)
                if len(field.path) > 1:
                    value = self._nested(seen, field.path, own)
                else:
                    value = seen[field.path[0]] = own(from_python(seen.get(field.path[0])))
            except EvalError as fault:
                fault.subject = fault.subject or named(field.path)
                failures = [*(failures or ()), RecordFailure(fault, field.site)]
                continue
            if (
                context.typed
                and field.type.kind != "any"
                and not failures
                and has_path(frame.out, path := frame.own(field.path))
            ):
                is_text = field.type.kind == "text" and type(value_at(frame.out, path)) is str
                if not is_text:  # text keeps its padding
                    put(frame.out, path, value)
        if failures:
            others = {each.fault.subject: each.fault for each in failures}
            failures[0].fault.others = [
                fault for name, fault in others.items() if name != failures[0].fault.subject
            ]
            try:
                raise failures[0]
            finally:
                del failures  # in a cycle with the traceback, it would keep the caller's batch alive

    def _reader(self, field: Declared) -> Reader | None:
        """None where it depends on `now`."""
        return None if "syslog" in field.formats else reader(field.type, self.program.settings, field.formats)

    def _nested(self, seen: Record, path: Path, read: Reader) -> Any:
        """Read a declared field inside a record, which a cell may hold as JSON."""
        path = own_path(seen, path)
        for depth in range(1, len(path)):
            outer = value_at(seen, path[:depth])
            if outer is not None and type(outer) is not dict:
                try:
                    put(seen, path[:depth], self._read_record(from_python(outer)))
                except EvalError as fault:
                    fault.subject = named(path[:depth])
                    raise
        raw = value_at(seen, path)
        value = read(from_python(raw))
        if raw is not None:
            put(seen, path, value)
        return value
