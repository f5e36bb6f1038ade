"""The tree of an explanation as lines: the rule's line number, a mark, the rule, and its values."""

from collections.abc import Iterator, Sequence

from rich.cells import cell_len

from rulelang.analysis.explain.nodes import ExplainNode
from rulelang.analysis.phrases import Line
from rulelang.diagnostics import Styled
from rulelang.source import Source

_MARKS: dict[str | None, Styled] = {
    "true": ("good", "✓ "),
    "false": ("error", "✗ "),
    "not evaluated": ("frame", "· "),
    "error": ("error", "! "),
    None: ("", ""),
}
_ROLES = {"statement": "message", "stage": "message", "record": "message", "error": "error"}
_WIDTH = 110
_FARTHEST_VALUES = 56
_DEEPEST_INDENT = 80


def tree_lines(nodes: Sequence[ExplainNode], main: Source) -> list[Line]:
    """The tree as styled lines. A place in the file `main` is shown as its line number alone."""
    rows = list(_flat(nodes, 0))
    places = list(_places([node for node, _ in rows], main))
    margin = max(map(len, places), default=0)
    ends = [indent + cell_len(_MARKS[node.result][1] + node.text) for node, indent in rows]
    near = [end for end, (node, _) in zip(ends, rows, strict=True) if node.facts and end <= _FARTHEST_VALUES]
    column = max(near, default=0) + 3
    lines: list[Line] = []
    for (node, indent), place, end in zip(rows, places, ends, strict=True):
        role = "frame" if node.result == "not evaluated" else _ROLES.get(node.kind, "")
        line = [("frame", f"{place:>{margin}}"), ("", " " * (indent + 2)), _MARKS[node.result]]
        lines.append([*line, (role, node.text)])
        facts, start = [str(fact) for fact in node.facts], max(column, end + 3)
        if facts and start + max(map(len, facts)) + margin + 2 <= _WIDTH:
            lines[-1] += [("", " " * (start - end)), ("", facts.pop(0))]
        else:
            start = indent + 6
        lines += [[("", " " * (margin + 2 + start)), ("", fact)] for fact in facts]
    return lines


def legend(nodes: Sequence[ExplainNode]) -> Line:
    """What the marks in this tree stand for."""
    results = {node.result for node, _ in _flat(nodes, 0)}
    marks = [(mark, ("", f"{result}   ")) for result, mark in _MARKS.items() if result and result in results]
    line = [piece for pieces in marks for piece in pieces]
    return [*line[:-1], ("", line[-1][1].rstrip())] if line else []


def _flat(nodes: Sequence[ExplainNode], indent: int) -> Iterator[tuple[ExplainNode, int]]:
    for node in nodes:
        yield node, min(indent, _DEEPEST_INDENT)
        yield from _flat(node.nodes, indent + 2)


def _places(nodes: Sequence[ExplainNode], main: Source) -> Iterator[str]:
    last = None
    for node in nodes:
        span = node.span
        if span is None or span.source.cell or not span.text or span.place == last:
            yield ""
        else:
            last = span.place
            yield str(span.line) if span.source is main else span.place
