"""diagnostics/*.txt holds rules, with a blank line between one file and the next.

Under each wrong line stands a mark: carets under the span, the code, and perhaps ` | message | hint`.
A mark with no diagnostic fails, and so does a diagnostic with no mark.
"""

import re
from pathlib import Path

import pytest

from rulelang.checker import check, messages
from rulelang.checker.files import Files
from rulelang.diagnostics import Message
from rulelang.source import Source
from rulelang.syntax import literals, parser

MARK = re.compile(r"( *)(\^+) ([a-z-]+)(?: \| (.*))?")
INCLUDED = {"/rules/spare.rules": b"param spare: number = 1"}
SAMPLES = [
    sample
    for path in sorted(Path(__file__).with_name("diagnostics").glob("*.txt"))
    for sample in path.read_text(encoding="utf-8").strip("\n").split("\n\n")
]
# These are not about the text of the rules, or belong to rule tables.
PINNED_ELSEWHERE = {"MISSING_PARAM", "TOO_DEEP", "MISSING_OPTION"}


def take_apart(sample):
    lines, marks = [], []
    for line in sample.split("\n"):
        if mark := MARK.fullmatch(line):
            marks.append(((len(lines), len(mark[1]) + 1, len(mark[2]), mark[3]), mark[4]))
        else:
            lines.append(line)
    return "\n".join(lines), marks


def diagnostics_of(text):
    return check(Source("r.rules", text), files=Files(INCLUDED, "/rules")).diagnostics


def place(diagnostic):
    width = max(len(diagnostic.span.text.partition("\n")[0]), 1)
    return diagnostic.line, diagnostic.column, width, diagnostic.code


def wording(diagnostic):
    return " | ".join(filter(None, (diagnostic.message, diagnostic.hint)))


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda sample: ascii(sample[:50]))
def test_the_marks_are_the_diagnostics(sample):
    text, marks = take_apart(sample)
    found = diagnostics_of(text)
    assert [place(each) for each in found] == [where for where, _ in marks]
    for diagnostic, (_, pinned) in zip(found, marks, strict=True):
        assert pinned in (None, wording(diagnostic))


def test_each_fix_removes_its_error():
    fixes = [each for sample in SAMPLES for each in diagnostics_of(take_apart(sample)[0]) if each.fix]
    assert len(fixes) > 50
    for each in fixes:
        text, span = each.span.source.text, each.fix.span
        fixed = text[: span.start] + each.fix.text + text[span.end :]
        left = [other for other in diagnostics_of(fixed) if other.code == "syntax" or other.line == each.line]
        assert not left, fixed


def test_every_message_is_pinned():
    pinned = [f"{where[3]} {text}" for sample in SAMPLES for where, text in take_apart(sample)[1] if text]
    of_tables = Path(messages.__file__).read_text(encoding="utf-8").partition("# Rule tables")[2]
    for name, message in (vars(messages) | vars(literals) | vars(parser)).items():
        if isinstance(message, Message) and name not in PINNED_ELSEWHERE and f"{name} =" not in of_tables:
            shape = ".+".join(map(re.escape, re.split(r"\{\w+\}", f"{message.code} {message.text}")))
            assert any(re.match(shape, each) for each in pinned), name


def test_a_diagnostic_shows_its_line_and_where_the_type_came_from():
    (found,) = diagnostics_of('input { 金額: number }\nroute {\n\twhen 金額 starts with "9" to review\n}')
    assert str(found).split("\n") == [
        "error[text-operator]: `starts with` needs text, but `金額` is a number",
        "  --> r.rules:3:7",
        "   |",
        ' 3 |   when 金額 starts with "9" to review',
        "   |        ^^^^ declared as a number on line 1",
        "   = to use its digits, write `text(金額)`",
    ]


def test_only_warnings_let_rules_run():
    warnings = {
        "repeated-value",
        "unused",
        "empty-text",
        "two-literals",
        "fallback-precedence",
        "hidden-field",
        "port-is-field",
    }
    for sample in SAMPLES:
        text, marks = take_apart(sample)
        runs = check(Source("r.rules", text), files=Files(INCLUDED, "/rules")).result is not None
        assert runs == ({where[3] for where, _ in marks} <= warnings), text
