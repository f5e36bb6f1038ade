"""A client that declares nothing gets only what the protocol's first version had."""

import pytest
from lsprotocol import types

from tests.lsp.editor import Editor, document

INPUT = "input { amount: number  name: text }\n"


@pytest.fixture(scope="module")
def plain():
    editor = Editor(capabilities={})
    yield editor
    editor.leave()


def test_documentation_is_plain_text(plain, main):
    plain.type(main, INPUT + "set a = ¦round(amount)")
    contents = plain.ask("hover", types.HoverParams, main).contents
    assert contents.kind == "plaintext"
    assert contents.value.startswith("round(number, places?) -> number\n")
    plain.type(main, INPUT + "require name ¦")
    items = plain.ask("completion", types.CompletionParams, main)
    assert {item.documentation.kind for item in items if item.documentation} == {"plaintext"}
    assert max(item.kind for item in items) <= types.CompletionItemKind.Reference


def test_parameters_are_named(plain, main):
    plain.type(main, INPUT + "set x = pad_left(name, ¦")
    (signature,) = plain.ask("signature_help", types.SignatureHelpParams, main).signatures
    assert signature.parameters[1].label == "width"


def test_the_outline_is_flat(plain, main):
    plain.type(main, INPUT)
    params = types.DocumentSymbolParams(document(main))
    symbols = plain.run(plain.client.text_document_document_symbol_async, params)
    assert [(each.container_name, each.name) for each in symbols] == [
        (None, "input"),
        ("input", "amount"),
        ("input", "name"),
    ]


def test_diagnostics_are_bare_and_bring_no_actions(plain, main):
    main.with_name("common.rules").write_text("set y = amont")
    plain.type(main, INPUT + 'include "common.rules"\nset x = nmae')
    found = plain.diagnostics(main, until=lambda found: len(found) == 2)
    assert [each.related_information for each in found] == [None, None]
    params = types.CodeActionParams(document(main), found[1].range, types.CodeActionContext([]))
    assert not plain.run(plain.client.text_document_code_action_async, params)
    plain.type(main, INPUT + "let idle = 1")
    (unused,) = plain.diagnostics(main, until=lambda found: len(found) == 1)
    assert (unused.code, unused.tags) == ("unused", None)
    assert {each.version for each in plain.published} == {None}


def test_nothing_is_offered_or_registered_that_the_client_lacks(plain):
    assert plain.offered.rename_provider is True
    assert not plain.registered
