"""Hover, definitions and references for a rules file, which may be incomplete."""

import os
from collections.abc import Iterator, Mapping
from functools import cached_property

from msgspec import Struct

from rulelang.checker import check
from rulelang.checker.context import Mention, Observer
from rulelang.checker.files import beside
from rulelang.ide.hover_docs import KEYWORD_TOPICS, HoverDoc, hover_doc
from rulelang.ide.links import included_trees, links, statements_of
from rulelang.ide.recovery import RecoveringFiles, is_keyword, recovered
from rulelang.library import OPERATORS
from rulelang.source import Source, Span
from rulelang.syntax import nodes
from rulelang.syntax.parser import parse_file

_SPAWN_NAMES = {
    "value": "The source field, or the item, whose turn it is in this `spawn`.",
    "source": "The name of the source field whose turn it is in this `spawn`.",
}


class Hover(Struct, frozen=True):
    """The documentation for a span of the text."""

    span: Span
    hover_doc: HoverDoc


class Mentions(Observer):
    """Collects every use of a name that the checker resolves."""

    def __init__(self) -> None:
        self.all: list[Mention] = []

    def mention(self, mention: Mention) -> None:
        self.all.append(mention)


class SymbolIndex:
    """The names of one rules file, each with its definition and references.

    `known` has the unsaved files by absolute path. Spans in the file itself are spans of `source`.
    """

    def __init__(self, source: Source, known: Mapping[str, bytes]) -> None:
        self.source = source
        self._recovered = Source(source.name, recovered(source.text))
        parsed = parse_file(self._recovered)
        self.tree = parsed.tree or nodes.File(self._recovered.whole(), ())
        self._tokens = parsed.tokens
        self._files = RecoveringFiles(known)

    @cached_property
    def mentions(self) -> list[Mention]:
        """Every use of a name: in the file, in those that it includes, and in the cells of rule tables."""
        mentions = Mentions()
        check(self._recovered, files=self._files, observer=mentions)
        return mentions.all

    @cached_property
    def statements(self) -> list[nodes.Statement]:
        """The statements at any depth, of the file and then of those that it includes."""
        _ = self.mentions  # the check reads the included files
        trees = included_trees(self.tree, self._files)
        return [statement for tree in trees for statement in statements_of(tree)]

    def placed(self, span: Span) -> Span:
        """A span of the tree, in the text as it was typed."""
        if span.source is not self._recovered:
            return span
        end = len(self.source.text)
        return Span(self.source, min(span.start, end), min(span.end, end))

    def hover(self, offset: int) -> Hover | None:
        if mention := self._mention_at(offset):
            found = (
                hover_doc(mention.name)
                if mention.kind in ("function", "operator")
                else self._describe(mention)
            )
            return Hover(self.placed(mention.span), found) if found else None
        return self._keyword_at(offset)

    def definition(self, offset: int) -> Span | None:
        for link in links(self.tree):
            if _contains(link.span, offset):
                return Source(beside(self.source.name, link.value), "").whole()
        if ports := self.same_ports(offset):
            return self.placed(ports[0])
        mention = self._mention_at(offset)
        return self.placed(mention.definition) if mention and mention.definition else None

    def references(self, offset: int) -> list[Span]:
        """Every place of the port, field or name at the offset, in this file and those that it includes."""
        spans = self.same_ports(offset)
        if this := self._mention_at(offset):
            spans = [
                other.span
                for other in self.mentions
                if other.span.source.cell is None
                and (other.kind, other.name) == (this.kind, this.name)
                and (this.kind == "field" or other.definition == this.definition)
            ]
        return list(dict.fromkeys(map(self.placed, spans)))

    def _mention_at(self, offset: int) -> Mention | None:
        here = [each for each in self.mentions if each.span.source is self._recovered]
        # The narrowest, and of equals the last: `a.b` in a statement is first a mention of `a`.
        return min(
            (each for each in reversed(here) if _contains(each.span, offset)),
            key=lambda each: (each.span.end == offset, each.span.end - each.span.start),
            default=None,
        )

    def _describe(self, mention: Mention) -> HoverDoc:
        type = "any" if mention.type.kind == "invalid" else mention.type
        form = f"{mention.name}: {type}"
        if mention.kind == "spawn":
            return HoverDoc(form, _SPAWN_NAMES[mention.name])
        if mention.definition is None:
            return HoverDoc(form, "A field of the input. Declare it in `input` to give it a type.")
        origin = self.placed(mention.definition)
        for each in self.statements if mention.kind == "own function" else ():
            if isinstance(each, nodes.Function | nodes.Hierarchy) and each.name.text == mention.name:
                form = each.span.excerpt(200)
        place = f"line {origin.line}"
        if origin.source is not self.source:
            place += f" of `{os.path.basename(origin.source.name)}`"
        noun = {"item": "An item of a list", "let": "A `let`", "own function": "A function"}.get(
            mention.kind, f"A {mention.kind}"
        )
        return HoverDoc(form, f"{noun}, from {place}.")

    def _keyword_at(self, offset: int) -> Hover | None:
        tokens = self._tokens
        at = next((n for n, token in enumerate(tokens) if token.span.start <= offset < token.span.end), None)
        if at is not None and tokens[at].type in ("OPTION", "WHERE_OPTION"):
            found = hover_doc(f"{tokens[at].text.removesuffix(':')}:")
            return Hover(self.placed(tokens[at].span), found) if found else None
        if at is None or not is_keyword(tokens[at]):
            return None
        for run in (tokens[at : at + 2], tokens[max(at - 1, 0) : at + 1], tokens[at : at + 1]):
            name = " ".join(token.text for token in run)
            if (name in KEYWORD_TOPICS or name in OPERATORS) and (found := hover_doc(name)):
                return Hover(self.placed(run[0].span.to(run[-1].span)), found)
        return None

    def same_ports(self, offset: int) -> list[Span]:
        """Every place of the port that is named at the offset."""
        ports = list(self.ports())
        here = (port for port in ports if port.span.source is self._recovered)
        name = next((port.text for port in here if _contains(port.span, offset)), None)
        return [port.span for port in ports if port.text == name]

    def ports(self) -> Iterator[nodes.Word]:
        """The ports that the rules deliver to, the totals, and then each other place that names one."""
        yield from (each.port for each in self.statements if isinstance(each, nodes.Deliver))
        yield from (each.name for each in self.statements if isinstance(each, nodes.Total))
        for each in self.statements:
            if isinstance(each, nodes.Test):
                yield from (line.port for line in each.lines if isinstance(line, nodes.Expect))
            elif isinstance(each, nodes.Total | nodes.Ensure):
                yield from each.ports
            elif isinstance(each, nodes.PortOptions):
                yield each.port
                values = (value for own in each.options if own.name.text == "repeats" for value in own.values)
                yield from (value.word for value in values if isinstance(value, nodes.OptionValue))


def _contains(span: Span, offset: int) -> bool:
    return span.start <= offset <= span.end
