"""The input's fields that the rules compare with `""`, which no cell of a CSV file or a sheet is."""

from rulelang.ir import expressions as ex
from rulelang.ir import statements as st
from rulelang.source import Span


def blank_tests(body: st.Block) -> dict[str, Span]:
    """Without the fields that the rules write, or also test for null."""
    found, others = dict[str, Span](), set[str]()
    for statement in st.statements_in(body):
        others.update(path[0] for path in st.paths_written(statement))
        for call in (part for expr in st.expressions_of(statement) for part in ex.walk(expr)):
            if not isinstance(call, ex.Call):
                continue
            names = [each.name for each in call.arguments if isinstance(each, ex.Field)]
            values = [each.value for each in call.arguments if isinstance(each, ex.Const)]
            if call.function.name == "==" and values == [""]:
                found = dict.fromkeys(names, call.span) | found
            elif call.function.name in ("is null", "is empty") or values == [None]:
                others.update(names)
    return {name: span for name, span in found.items() if name not in others}
