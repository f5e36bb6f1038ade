"""Finding the record to explain: by its number, or as the first that meets a condition."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress

from msgspec.structs import replace

from rulelang.checker import check_expression
from rulelang.diagnostics import Message, Refused, RulesError
from rulelang.formats.base import BadRecord, Batch
from rulelang.interpreter import Interpreter
from rulelang.interpreter.expressions import ExprCompiler
from rulelang.interpreter.frame import EvalContext, Frame, RecordFailure
from rulelang.ir import expressions as ex
from rulelang.ir.statements import InputRead, Program
from rulelang.runtime.binding import BoundInput
from rulelang.source import Source
from rulelang.values.errors import EvalError
from rulelang.values.json_text import describe
from rulelang.values.paths import Record, alike
from rulelang.values.types import BOOLEAN
from rulelang.wording import counted, did_you_mean

NOT_A_CONDITION = Message(
    "not-boolean", "--where needs a condition, but this is {found}", "compare a field, as in `id == 7`"
)

_MOST_NAMES = 2_000


class NotFound(Refused):
    """The input has no such record."""


def _numbered(bound: BoundInput, batches: Iterable[Batch]) -> Iterator[tuple[int, Record | BadRecord]]:
    return enumerate((record for batch in batches for record in bound.records(batch)), 1)


def record_at(bound: BoundInput, batches: Iterable[Batch], wanted: int) -> Record | BadRecord:
    """Records count from 1, as `_row` does. Raises NotFound."""
    row = 0
    for row, record in _numbered(bound, batches):
        if row == wanted:
            return record
    raise NotFound(f"{bound.name} has {counted(row, 'record')}, so there is no record {wanted:,}")


class Where:
    """A condition on an input's fields, which it sees as the rules do. Raises RulesError."""

    def __init__(self, text: str, program: Program) -> None:
        condition = check_expression(Source.of_file("--where", text), program.settings).sound()
        if condition.type.kind not in ("boolean", "any"):
            raise RulesError([NOT_A_CONDITION.at(condition.span, found=condition.type.phrase)])
        self._program = program
        self._holds = ExprCompiler(program.settings).compile(ex.Convert(BOOLEAN, condition.span, condition))
        self._reads = {
            part.name: InputRead(part.span, required=True)
            for part in ex.walk(condition)
            if isinstance(part, ex.Field) and part.name not in program.params
        }

    def first(self, bound: BoundInput, batches: Iterable[Batch], run: EvalContext) -> tuple[int, Record]:
        """The first record that meets the condition, with its number. Raises NotFound or RulesError."""
        reads = {(name,): read for name, read in self._reads.items()}
        own = BoundInput(
            replace(self._program, reads=reads, writes={}),
            bound.name,
            bound.reader,
            constants=bound.constants,
        )
        in_rules = dict(zip(own.names, bound.names, strict=True))
        readers = {
            name: self._reader(in_rules.get(name, name), self._reads[name], run) for name in self._reads
        }
        row, unreadable = 0, ""
        names: set[str] = set()
        for row, record in _numbered(bound, batches):
            if isinstance(record, BadRecord):
                continue
            if bound.columns is None and len(names) < _MOST_NAMES:
                names.update(record)
            run.position = row
            fields = own.bind(record) if bound.columns is None else record
            if isinstance(fields, BadRecord):
                continue
            seen = {**run.params, **{name: read(fields) for name, read in readers.items()}}
            try:
                if self._holds(Frame(seen, seen, run, {}, [])):
                    return row, record
            except EvalError as fault:
                unreadable = unreadable or f"it cannot be decided for record {row:,}: {describe(fault)}"
        message = f"none of the {counted(row, 'record')} of {bound.name} meets the condition"
        if row < 2:
            message = f"no record of {bound.name} meets the condition"
        raise NotFound(message, self._never_seen(names) or unreadable or None)

    def _reader(self, name: str, read: InputRead, run: EvalContext) -> Callable[[Record], object]:
        """A field that is not of its declared type stays as it came, so that its record can be found."""
        bare = replace(self._program, declared=None, reads={(name,): read}, body=())
        declared = tuple(field for field in self._program.declared or () if field.path[0] == name)
        typed, untyped = Interpreter(replace(bare, declared=declared)), Interpreter(bare)

        def value(record: Record) -> object:
            with suppress(RecordFailure):
                return typed.enter(record, run).seen.get(name)
            return untyped.enter(record, run).seen.get(name)

        return value

    def _never_seen(self, names: set[str]) -> str | None:
        missing = next((name for name in self._reads if not alike(name, names)), None)
        if missing is None or not 0 < len(names) < _MOST_NAMES:
            return None
        hint = did_you_mean(missing, sorted(names))
        return f"no record has the field `{missing}`" + (f"; {hint}" if hint else "")
