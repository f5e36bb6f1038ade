import openpyxl
import pytest
from lsprotocol import types

from tests.lsp.editor import Editor, document, uri_of

INPUT = "input { amount: number  name: text }\n"
WITH_TABLE = INPUT + 'case rate using "rates.csv" { condition: When  value: Rate }\n'


def fixes(editor, path, diagnostic):
    params = types.CodeActionParams(document(path), diagnostic.range, types.CodeActionContext([diagnostic]))
    return editor.run(editor.client.text_document_code_action_async, params)


def test_they_follow_the_typing(editor, main):
    editor.type(main, INPUT + "set x = amont")
    (found,) = editor.diagnostics(main)
    assert (found.code, found.severity) == ("unknown-field", types.DiagnosticSeverity.Error)
    assert "did you mean `amount`?" in found.message
    editor.type(main, INPUT + "let x = amount")
    (found,) = editor.diagnostics(main)
    assert (found.code, found.severity) == ("unused", types.DiagnosticSeverity.Warning)
    editor.type(main, INPUT + "set x = amount")
    assert editor.diagnostics(main) == []


def test_a_burst_of_keystrokes_ends_in_the_last_text_and_skips_checks(editor, main):
    editor.type(main, INPUT)
    editor.diagnostics(main)
    editor.published.clear()
    line = "set total = round(amount * 1.19, 2)"
    for length in range(1, len(line) + 1):
        editor.type(main, INPUT + line[:length])
    assert editor.diagnostics(main) == []
    assert len(editor.published) < len(line) / 3


@pytest.mark.parametrize("start", ["", "\ufeff"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_places_after_non_ascii_text(editor, main, start, line_end):
    lines = [
        f'{start}set a = "😀é" set b = amont',
        "# \u2028 \f 😀",
        'set c = "𝒳𝒳" set d = nmae',
        INPUT.strip(),
    ]
    editor.type(main, text := line_end.join(lines))
    found = editor.diagnostics(main)
    assert [editor.text_at(text, each.range) for each in found] == ["amont", "nmae"]
    assert (found[1].range.start.line, found[1].range.start.character) == (2, 23)


def test_an_editor_that_counts_bytes(main):
    editor = Editor("utf-8")
    try:
        editor.type(main, INPUT + 'set a = "😀é" set b = amo¦nt set c = "é" set d = amount')
        assert editor.diagnostics(main)[0].range.start.character == 25
        editor.type(main, INPUT + 'set a = "😀😀😀é" set b = ¦name')
        assert "name: text" in editor.ask("hover", types.HoverParams, main).contents.value
    finally:
        editor.leave()


def test_a_file_that_was_never_saved(editor):
    editor.type("untitled:Untitled-1", "set x =")
    assert [each.code for each in editor.diagnostics("untitled:Untitled-1")] == ["syntax"]


@pytest.mark.parametrize(
    ("wrong", "right", "title"),
    [
        ('set a = "😀" set b = amont', 'set a = "😀" set b = amount', "Change to `amount`"),
        (
            'require amount starts with "9"',
            'require text(amount) starts with "9"',
            "Change to `text(amount)`",
        ),
        ("case x { when amount > 1 2 }", "case x { when amount > 1 then 2 }", "Add `then`"),
        ("set x = 1 }", "set x = 1 ", "Remove `}`"),
    ],
)
def test_quick_fixes(editor, main, wrong, right, title):
    editor.type(main, INPUT + wrong)
    (action,) = fixes(editor, main, editor.diagnostics(main)[0])
    (edit,) = action.edit.changes[uri_of(main)]
    assert (action.title, editor.edited(INPUT + wrong, edit)) == (title, INPUT + right)


def test_a_fix_is_never_for_an_older_text(editor, main):
    editor.type(main, INPUT + "set x = amont")
    (old,) = editor.diagnostics(main)
    editor.type(main, text := INPUT + "set total = amont")
    (action,) = fixes(editor, main, old)
    assert editor.edited(text, action.edit.changes[uri_of(main)][0]) == INPUT + "set total = amount"


def test_a_fault_in_an_include_is_marked_there_and_at_the_include(editor, main):
    inner = main.with_name("inner.rules")
    main.with_name("outer.rules").write_text('include "inner.rules"')
    inner.write_text("\nset x = amont")
    editor.type(main, text := INPUT + 'include "outer.rules"')
    (here,), (there,) = editor.diagnostics(main), editor.diagnostics(inner)
    assert editor.text_at(text, here.range) == '"outer.rules"'
    assert here.message.startswith("inner.rules:2: there is no field `amont`")
    assert here.related_information[0].location == types.Location(uri_of(inner), there.range)
    assert editor.text_at(inner.read_text(), there.range) == "amont"

    editor.type(inner, "set x = amount")  # unsaved
    editor.diagnostics(main, until=lambda found: not found)
    editor.close(inner)
    editor.diagnostics(main, until=bool)
    editor.close(main)
    editor.diagnostics(inner, until=lambda found: not found)


def test_a_fault_that_two_checks_find_is_marked_once(editor, main):
    common = main.with_name("common.rules")
    editor.type(common, "set x = lowr(name)")
    editor.type(main, 'include "common.rules"')
    editor.diagnostics(main, until=bool)
    assert [each.code for each in editor.diagnostics(common)] == ["unknown-function"]


def test_a_rule_table_is_checked_again_when_it_changes(editor, main):
    table = main.with_name("rates.csv")
    editor.type(main, WITH_TABLE)
    assert [each.code for each in editor.diagnostics(main)] == ["unreadable-file"]
    assert "csv" in editor.registered[0].registrations[0].register_options["watchers"][0]["globPattern"]

    table.write_bytes((cells := 'Rate,When\r\n1,amount > 5\r\n2,"name == ""😀"" and amont > 1"\r\n').encode())
    editor.tell_of_change(table)
    (there,), (here,) = (
        editor.diagnostics(table),
        editor.diagnostics(main, lambda found: found[0].code != "unreadable-file"),
    )
    assert editor.text_at(cells, there.range) == "amont"
    assert editor.text_at(WITH_TABLE, here.range) == '"rates.csv"'
    assert here.message.startswith("rates.csv, row 3, column `When`: ")

    table.write_text("Rate,When\n1,amount > 5\n")
    editor.save(main)
    editor.diagnostics(main, until=lambda found: not found)
    assert editor.diagnostics(table) == []


def test_a_fault_in_a_workbook_is_marked_in_the_rules(editor, main):
    workbook = openpyxl.Workbook()
    for row in (["Rate", "When"], [1, "amont > 1"]):
        workbook.active.append(row)
    workbook.save(main.with_name("rates.xlsx"))
    editor.type(main, WITH_TABLE.replace(".csv", ".xlsx"))
    assert editor.diagnostics(main)[0].message.startswith("rates.xlsx[Sheet], row 2, column `When`: ")
    assert not [each for each in editor.published if each.uri.endswith(".xlsx")]


def test_dead_arms_show_on_save_and_go_with_the_next_change(editor, main):
    rules = INPUT + "route {\n  when amount > 10 to big\n  when amount > 100 to huge\n}\n"
    editor.type(main, rules)
    assert editor.diagnostics(main) == []
    editor.save(main)
    (dead,) = editor.diagnostics(main, until=bool)
    assert (dead.code, dead.range.start.line) == ("dead-arm", 3)
    assert list(dead.tags) == [types.DiagnosticTag.Unnecessary]
    editor.type(main, rules + "\n")
    assert editor.diagnostics(main) == []
