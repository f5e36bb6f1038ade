"""Which fields of the input the rules may read as numbers."""

from collections.abc import Iterator

from rulelang.ir import expressions as ex
from rulelang.ir import statements as st
from rulelang.values.patterns import Pattern
from rulelang.values.types import NUMBER

_Holder = str | Pattern | int  # a field, several, or the slot of a `let`


def number_fields(program: st.Program) -> list[str | Pattern]:
    """By name, or by a pattern for names. It errs on the side of too many."""
    declared = {field.path[0]: field.type.kind for field in program.declared or () if len(field.path) == 1}
    found: dict[_Holder, None] = {name: None for name, kind in declared.items() if kind == "number"}
    found |= {each.field[0]: None for each in program.plan.reconciles} if program.plan else {}
    # Backwards, so that a copy of a field is known to be a number before the field is met.
    for statement in reversed(list(st.statements_in(program.body))):
        found |= dict.fromkeys(_of_statement(statement, found))
    fields = [each for each in found if not isinstance(each, int)]
    return [each for each in fields if declared.get(str(each), "any") in ("number", "text", "any")]


def _of_statement(statement: st.Statement, later: dict[_Holder, None]) -> list[_Holder]:
    expressions = st.expressions_of(statement)
    is_passed_on = (
        isinstance(statement, st.Spawn)
        or (isinstance(statement, st.Bind) and statement.slot in later)
        or any(path[0] in later for path in st.paths_written(statement))
    )
    found: list[_Holder] = [name for expr in expressions for name in _read(expr, is_passed_on)]
    if isinstance(statement, st.Route | st.Case) and not statement.choice.table:
        constants = (each for arm in statement.choice.arms for key in arm.keys for each in key or ())
        is_numeric = any(each.type.kind == "number" for each in constants)
        found += [name for key in statement.choice.keys for name in _read(key, is_numeric)]
    elif isinstance(statement, st.Spawn) and statement.pattern:
        found.append(statement.pattern)
    elif isinstance(statement, st.Rename):
        found += statement.old[:1] if is_passed_on else ()
    elif isinstance(statement, st.Keep):
        found += [old[0] for old, new in statement.moves if new[0] in later]
    elif isinstance(statement, st.Update) and any(
        part.type.kind == "number" for expr in expressions for part in ex.walk(expr)
    ):
        names = (each.pattern or next(iter(each.path), None) for each in statement.selectors)
        found += filter(None, names)
    return found


def _read(expr: ex.Expr, is_number: bool) -> Iterator[str | int]:
    """`is_number` says that the value of the expression may be read as one."""
    pending = [(expr, is_number)]
    while pending:
        part, is_number = pending.pop()
        if isinstance(part, ex.Field) and is_number:
            yield part.name
        elif isinstance(part, ex.Local) and is_number:
            yield part.slot
        elif isinstance(part, ex.Convert):
            kind = part.type.kind
            pending.append((part.operand, kind == "number" or (is_number and kind == "text")))
        elif isinstance(part, ex.OneOf):
            pending.append((part.subject, any(each.type.kind == "number" for each in part.constants)))
        elif isinstance(part, ex.Call):
            takes = [each if isinstance(each, tuple) else (each,) for each in part.function.takes]
            kinds = {(each.type.item or each.type).kind for each in part.arguments}
            compares = part.function.name in ("==", "!=", "in") and "number" in kinds
            reads = compares or any(NUMBER in each for each in takes[:1]) or part.function.name == "number"
            # What `trim` or `replace` leaves of a text still has its point.
            reads |= is_number and (part.type.item or part.type).kind == "text"
            pending += [(each, reads) for each in part.arguments]
        else:
            pending += [(each, is_number or isinstance(part, ex.Let)) for each in ex.children(part)]
