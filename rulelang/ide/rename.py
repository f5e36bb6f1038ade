"""Renaming a field, a port or another name in a rules file and the files that it includes."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping

from msgspec import Struct

from rulelang.checker import check
from rulelang.checker.context import Mention
from rulelang.checker.files import Files
from rulelang.diagnostics import Diagnostic, Edit, Refused
from rulelang.ide.symbol_index import SymbolIndex
from rulelang.ir.statements import DEFAULT_PORT, ERRORS_PORT
from rulelang.source import Source, Span
from rulelang.syntax import nodes, words
from rulelang.values.paths import Path

_STEP = re.compile(rf"{words.FIELD_PATTERN}|{words.TEXT_PATTERN}|\w+")
_BUILT_IN_PORTS = (DEFAULT_PORT, ERRORS_PORT, "nothing")
_GROUP = re.compile(r"\(\?P?<(\w+)>")


class Symbol(Struct, frozen=True):
    """What can be renamed: its kind, its name, where the cursor found it and every place where it stands."""

    kind: str
    path: Path
    at: Span
    places: tuple[Span, ...]


class Renamer:
    """Finds the edits of a rename, or raises Refused. `known` holds unsaved files by absolute path."""

    def __init__(self, source: Source, known: Mapping[str, bytes]) -> None:
        self._source = source
        self._known = known
        self._index = SymbolIndex(source, known)
        self._errors = _errors(source, known)

    def symbol_at(self, offset: int) -> Symbol:
        if any(each.code == "syntax" for each in self._errors):
            raise Refused("fix the syntax error first, so that no use of the name is missed")
        if ports := self._index.same_ports(offset):
            at = next(span for span in ports if self._covers(span, offset))
            if at.text in _BUILT_IN_PORTS:
                raise Refused(f"`{at.text}` is a name of the language, and cannot be renamed")
            return Symbol("port", (at.text,), at, tuple(ports))
        for path, span in self._field_steps():
            if self._covers(span, offset):
                places = dict.fromkeys(place for other, place in self._field_steps() if other == path)
                return Symbol("field", path, span, tuple(places))
        for mention in self._index.mentions:
            if mention.kind != "field" and mention.definition and self._covers(mention.span, offset):
                return self._named(mention)
        raise Refused("only a field, a port or a name that the rules define can be renamed")

    def edits(self, offset: int, new: str) -> list[Edit]:
        symbol = self.symbol_at(offset)
        name = words.field_name(new) if re.fullmatch(words.FIELD_PATTERN, new) else new.strip()
        if name == symbol.path[-1]:
            return []
        if not name or (symbol.kind != "field" and words.written_name(name) != name):
            raise Refused(
                f"a {symbol.kind.removeprefix('own ')} takes letters, digits and `_`, and no reserved word"
            )
        if self._is_taken(symbol, name):
            raise Refused(f"the rules already use `{name}`")
        if cell := next((span for span in symbol.places if span.source.cell), None):
            raise Refused(f"{cell.source.name} uses `{symbol.path[-1]}`, and a rule table is never edited")
        edits = [Edit(span, _spelled(name, span)) for span in symbol.places]
        if broken := self._new_error(edits):
            raise Refused(f"the rules would no longer check: {broken.message}")
        return edits

    def _covers(self, span: Span, offset: int) -> bool:
        return span.source is self._index.tree.span.source and span.start <= offset <= span.end

    def _named(self, mention: Mention) -> Symbol:
        if mention.kind == "spawn":
            raise Refused(f"`{mention.name}` is a word of `spawn`, and cannot be renamed")
        places = [
            other.span
            for other in self._index.mentions
            if (other.kind, other.definition) == (mention.kind, mention.definition)
        ]
        if mention.kind == "param":
            lines = (line for line in self._test_lines() if isinstance(line, nodes.TestParam))
            places += [line.name.span for line in lines if line.name.text == mention.name]
        return Symbol(mention.kind, (mention.name,), mention.span, tuple(dict.fromkeys(places)))

    def _field_steps(self) -> Iterator[tuple[Path, Span]]:
        """Each step of each field's path, with the path up to it, in the rules and in their tests."""
        for mention in self._index.mentions:
            if mention.kind == "field":
                yield from _steps(mention)
        for line in self._test_lines():
            if isinstance(line, nodes.Given):
                yield from _keys(line.record, ())
            elif isinstance(line, nodes.Expect) and line.detail:
                yield from _keys(line.detail, ())

    def _test_lines(self) -> Iterator[nodes.Node]:
        for statement in self._index.statements:
            if isinstance(statement, nodes.Test):
                yield from statement.lines

    def _is_taken(self, symbol: Symbol, name: str) -> bool:
        if symbol.kind == "port":
            return any(port.text == name for port in self._index.ports())
        wanted = (*symbol.path[:-1], name)
        others = (each for each in self._index.mentions if each.kind not in ("field", "operator"))
        is_call = symbol.kind == "own function"
        if any((each.name,) == wanted and each.kind.endswith("function") == is_call for each in others):
            return True
        return not is_call and any(path == wanted for path, _ in self._field_steps())

    def _new_error(self, edits: list[Edit]) -> Diagnostic | None:
        by_file = defaultdict[str, list[Edit]](list)
        for edit in edits:
            by_file[edit.span.source.name].append(edit)
        texts = {name: _applied(own[0].span.source.text, own) for name, own in by_file.items()}
        changed = {Files().absolute(name): text.encode() for name, text in texts.items()}
        renamed = Source(self._source.name, texts[self._source.name])
        before = Counter(each.code for each in self._errors)
        after = _errors(renamed, {**self._known, **changed})
        grown = Counter(each.code for each in after) - before
        return next((each for each in after if each.code in grown), None)


def _steps(mention: Mention) -> Iterator[tuple[Path, Span]]:
    """A mention's span is its whole path, the last step of it, or a regex with a group of that name."""
    span = mention.span
    if span.text.startswith(("/", '"', "'")) and _GROUP.search(span.text):
        found = [
            (group[1], group.span(1)) for group in _GROUP.finditer(span.text) if group[1] == mention.name
        ]
    else:
        found = [(_name_of(step[0]), step.span()) for step in _STEP.finditer(span.text)]
    written = ".".join(name for name, _ in found)
    if not found or not f".{mention.name}".endswith(f".{written}"):
        return
    path = tuple(mention.name.removesuffix(written).split(".")[:-1])
    for name, (start, end) in found:
        path += (name,)
        yield path, Span(span.source, span.start + start, span.start + end)


def _keys(value: nodes.Node, holder: Path) -> Iterator[tuple[Path, Span]]:
    if isinstance(value, nodes.RecordLiteral):
        for entry in value.entries:
            yield (*holder, entry.key.text), entry.key.span
            yield from _keys(entry.value, (*holder, entry.key.text))


def _name_of(written: str) -> str:
    if written[0] in "\"'":
        return str(words.text_value(written))
    return words.field_name(written) if written[0] == "`" else written


def _spelled(name: str, old: Span) -> str:
    return words.text_literal(name) if old.text[0] in "\"'" else words.written_name(name)


def _applied(text: str, edits: list[Edit]) -> str:
    for edit in sorted(edits, key=lambda each: -each.span.start):
        text = text[: edit.span.start] + edit.text + text[edit.span.end :]
    return text


def _errors(source: Source, known: Mapping[str, bytes]) -> list[Diagnostic]:
    return [each for each in check(source, files=Files(known)).diagnostics if each.severity == "error"]
