"""What the client said that it can take. The server sends nothing beyond that."""

from copy import copy
from typing import Any

from lsprotocol import types

# A client that lists no kinds knows those of the protocol's first version.
_FIRST_KINDS = range(1, 19)


class ClientSupport:
    """The optional parts of the protocol that one client has declared."""

    def __init__(self, capabilities: types.ClientCapabilities) -> None:
        def declared(path: str) -> Any:
            part: Any = capabilities
            for name in path.split("."):
                part = getattr(part, name, None)
            return part or ()

        def has(path: str) -> bool:
            return bool(declared(f"text_document.{path}"))

        self.hover_format = _preferred(declared("text_document.hover.content_format"))
        self.completion_format = _preferred(
            declared("text_document.completion.completion_item.documentation_format")
        )
        self.item_kinds = declared("text_document.completion.completion_item_kind.value_set") or _FIRST_KINDS
        self.symbol_kinds = declared("text_document.document_symbol.symbol_kind.value_set") or _FIRST_KINDS
        self.nested_symbols = has("document_symbol.hierarchical_document_symbol_support")
        self.label_offsets = has(
            "signature_help.signature_information.parameter_information.label_offset_support"
        )
        self.diagnostic_tags = declared("text_document.publish_diagnostics.tag_support.value_set")
        self.related_information = has("publish_diagnostics.related_information")
        self.diagnostic_versions = has("publish_diagnostics.version_support")
        self.code_actions = has("code_action.code_action_literal_support")
        self.preferred_actions = has("code_action.is_preferred_support")
        self.file_watchers = bool(declared("workspace.did_change_watched_files.dynamic_registration"))

    def adapt(self, diagnostic: types.Diagnostic) -> types.Diagnostic:
        """The diagnostic, less the parts that the client does not know."""
        adapted = copy(diagnostic)
        adapted.tags = [tag for tag in diagnostic.tags or () if tag in self.diagnostic_tags] or None
        if not self.related_information:
            adapted.related_information = None
        return adapted


def _preferred(formats: Any) -> types.MarkupKind:
    """The client lists its formats best first."""
    return types.MarkupKind(formats[0]) if formats else types.MarkupKind.PlainText
