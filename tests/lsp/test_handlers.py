import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcException

from tests.lsp.editor import document, uri_of

INPUT = "input { amount: number  name: text  `Order ID`: text }\r\n"


def completions(editor, path, text):
    editor.type(path, text)
    return {item.label: item for item in editor.ask("completion", types.CompletionParams, path)}


def formatting(editor, path, text):
    editor.type(path, text)
    params = types.DocumentFormattingParams(document(path), types.FormattingOptions(8, False))
    return editor.run(editor.client.text_document_formatting_async, params)


def test_completion_fits_the_type_in_a_half_typed_file(editor, main):
    half_typed = INPUT + 'set x =\r\nroute {\r\n  when name == "😀" and FIELD ¦\r\n  else to rest\r\n'
    for_text = completions(editor, main, half_typed.replace("FIELD", "name"))
    for_number = completions(editor, main, half_typed.replace("FIELD", "amount"))
    assert "begins with" in for_text["starts with"].documentation.value
    assert "between" in for_number
    assert "starts with" not in for_number


@pytest.mark.parametrize(
    ("typed", "filter"), [("Ord¦", "Order ID"), ("`Order I¦", "`Order ID"), ("`Or¦`", "`Order ID")]
)
def test_completion_replaces_what_was_typed(editor, main, typed, filter):
    item = completions(editor, main, INPUT + f'set a = "😀" set b = {typed}')["`Order ID`"]
    assert editor.edited(editor.texts[main], item.text_edit) == INPUT + 'set a = "😀" set b = `Order ID`'
    assert item.filter_text == filter


def test_hover(editor, main):
    editor.type(main, INPUT + 'set a = "😀😀" set b = ¦round(amount)')
    hover = editor.ask("hover", types.HoverParams, main)
    assert hover.contents.value.startswith("```rulelang\nround(number, places?) -> number\n```\n\nThe number")
    assert editor.text_at(editor.texts[main], hover.range) == "round"
    editor.type(main, INPUT + "# amo¦unt")
    assert editor.ask("hover", types.HoverParams, main) is None


def test_signature_help(editor, main):
    editor.type(main, INPUT + 'set x = pad_left(concat(name, ","), ¦')
    help = editor.ask("signature_help", types.SignatureHelpParams, main)
    (signature,) = help.signatures
    assert signature.label[slice(*signature.parameters[help.active_parameter].label)] == "width"


def test_definition_and_references_reach_into_an_unsaved_include(editor, main):
    common = main.with_name("common.rules")
    editor.type(common, shared := 'set a = "😀" let is_big = amount > 5')
    editor.type(main, INPUT + 'include "common.rules"\r\nrequire is_¦big')
    found = editor.ask("definition", types.DefinitionParams, main)
    assert (found.uri, editor.text_at(shared, found.range)) == (uri_of(common), "is_big")
    for with_declaration, files in ((True, [common, main]), (False, [main])):
        places = editor.ask(
            "references", types.ReferenceParams, main, context=types.ReferenceContext(with_declaration)
        )
        assert [place.uri for place in places] == [uri_of(file) for file in files]


def test_outline(editor, main):
    editor.type(main, INPUT + 'stage "é" { let x = 1 }\r\nroute {\r\n when x to a\r\n when amount >')
    symbols = editor.run(
        editor.client.text_document_document_symbol_async, types.DocumentSymbolParams(document(main))
    )
    assert [symbol.name for symbol in symbols] == ["input", "é", "route"]
    assert [child.name for child in symbols[0].children] == ["amount", "name", "`Order ID`"]
    assert editor.text_at(editor.texts[main], symbols[1].children[0].selection_range) == "x"


def test_formatting(editor, main):
    (edit,) = formatting(editor, main, text := "set  a=b AND c\r\nset x='😀'")
    assert editor.edited(text, edit) == 'set a = b and c\r\nset x = "😀"\r\n'
    assert not formatting(editor, main, "set a = 1\r\n")
    assert formatting(editor, main, "set  a =") is None


def test_a_question_about_a_file_that_is_not_open(editor, main):
    params = types.HoverParams(document(main), types.Position(0, 0))
    assert editor.run(editor.client.text_document_hover_async, params) is None


def test_a_place_past_the_end(editor, main):
    editor.type(main, INPUT + "set x = am")
    for position in (types.Position(1, 500), types.Position(500, 0)):
        params = types.CompletionParams(document(main), position)
        assert editor.run(editor.client.text_document_completion_async, params)[0].label == "amount"


def test_rename(editor, main):
    editor.type(main, INPUT + 'set a = "😀" set b = amo¦unt')
    text = editor.texts[main]
    assert editor.offered.rename_provider.prepare_provider
    assert editor.text_at(text, editor.ask("prepare_rename", types.PrepareRenameParams, main)) == "amount"
    changes = editor.ask("rename", types.RenameParams, main, new_name="net").changes
    for edit in sorted(changes[uri_of(main)], key=lambda each: -each.range.start.line):
        text = editor.edited(text, edit)
    assert text == editor.texts[main].replace("amount", "net")


def test_a_refused_rename_says_why_once(editor, main):
    editor.type(main, INPUT + "set b = amo¦unt")
    with pytest.raises(JsonRpcException, match="already use `name`"):
        editor.ask("rename", types.RenameParams, main, new_name="name")
    assert editor.ask("hover", types.HoverParams, main)
    assert not editor.messages
