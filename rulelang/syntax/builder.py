"""The tree builder: a node for each grammar rule as the parser reduces it, so that nothing recurses."""

from contextvars import ContextVar
from typing import Any, TypeVar

from msgspec.structs import replace

from rulelang.diagnostics import Diagnostic
from rulelang.source import Span
from rulelang.syntax import literals, nodes, words
from rulelang.syntax.lexer import Token

# Errors that do not stop the current parse, such as a bad escape.
errors: ContextVar[list[Diagnostic]] = ContextVar("errors")

_N = TypeVar("_N")
Parts = list[Any]


def _span(parts: Parts) -> Span:
    last = parts[-1] or next(part for part in reversed(parts) if part)
    first: Span = parts[0].span
    return Span(first.source, first.start, last.span.end)


def _all(parts: Parts, kind: type[_N]) -> tuple[_N, ...]:
    return tuple([part for part in parts if isinstance(part, kind)])


def _expressions(parts: Parts) -> tuple[nodes.Expression, ...]:
    """The parts of a rule that holds only tokens and expressions."""
    return tuple([part for part in parts if part and not isinstance(part, Token)])


def _word(token: Token) -> nodes.Word:
    if token.type == "TEXT":
        return nodes.Word(token.span, _text(token).value)
    return nodes.Word(token.span, words.field_name(token.text) if token.type == "FIELD" else token.text)


def _text(token: Token) -> nodes.Text:
    return literals.text(token.span, errors.get())


def _optional_text(token: Token | None) -> nodes.Text | None:
    return _text(token) if token else None


def _comparison(parts: Parts, signs: Parts, spelling: str, alphabetically: bool = False) -> nodes.Node:
    operator = nodes.Word(_span([sign for sign in signs if sign]), spelling)
    return nodes.Comparison(_span(parts), operator, _expressions(parts), alphabetically=alphabetically)


class _OtherNames(nodes.Node, frozen=True):
    """`from "a", "b"`, on its way into a declaration."""

    texts: tuple[nodes.Text, ...]


def _groupings(parts: Parts) -> tuple[nodes.Target | nodes.ItemGrouping, ...]:
    return tuple([part for part in parts if isinstance(part, nodes.Target | nodes.ItemGrouping)])


def _option_name(token: Token) -> nodes.Word:
    return nodes.Word(Span(token.span.source, token.span.start, token.span.end - 1), token.text)


class Builder:
    """A method for each rule or alias of the grammar. Absent optional parts are None."""

    def file(self, parts: Parts) -> Parts:
        return parts

    def lone_expression(self, parts: Parts) -> Parts:
        return parts

    def input(self, parts: Parts) -> nodes.Node:
        return nodes.Input(_span(parts), _all(parts, nodes.Declaration))

    def declaration(self, parts: Parts) -> nodes.Node:
        target, _, type, *rest = parts
        names = next((part.texts for part in rest if isinstance(part, _OtherNames)), ())
        return nodes.Declaration(_span(parts), target, type, names, bool(_all(rest, Token)))

    def other_names(self, parts: Parts) -> nodes.Node:
        return _OtherNames(_span(parts), tuple(map(_text, parts[1::2])))

    def field_type(self, parts: Parts) -> nodes.Node:
        at = next(at for at, part in enumerate(parts) if part.type == "WORD")
        formats = tuple(map(_text, parts[at + 2 :: 2]))
        return nodes.TypeName(_span(parts), at // 2, _word(parts[at]), bool(parts[at + 1]), formats)

    def param_type(self, parts: Parts) -> nodes.Node:
        return self.field_type([*parts, None])

    def nulls(self, parts: Parts) -> nodes.Node:
        return nodes.Nulls(_span(parts), tuple(map(_text, parts[1::2])))

    def file_options(self, parts: Parts) -> nodes.Node:
        return nodes.FileOptions(_span(parts), _all(parts, nodes.Option))

    def function(self, parts: Parts) -> nodes.Node:
        return nodes.Function(_span(parts), _word(parts[1]), _all(parts, nodes.Parameter), parts[-1])

    def parameter(self, parts: Parts) -> nodes.Node:
        return nodes.Parameter(_span(parts), _word(parts[0]), parts[-1])

    def hierarchy(self, parts: Parts) -> nodes.Node:
        return nodes.Hierarchy(_span(parts), _word(parts[1]), _text(parts[3]), _all(parts, nodes.Option))

    def port_options(self, parts: Parts) -> nodes.Node:
        return nodes.PortOptions(_span(parts), parts[1], _all(parts, nodes.Option))

    def total(self, parts: Parts) -> nodes.Node:
        name, *ports = _all(parts, nodes.Word)
        by, fields = _groupings(parts), _all(parts, nodes.TotalField)
        return nodes.Total(_span(parts), name, tuple(ports), by, fields)

    def item_grouping(self, parts: Parts) -> nodes.Node:
        return nodes.ItemGrouping(_span(parts), parts[0], parts[2])

    def total_field(self, parts: Parts) -> nodes.Node:
        name = parts[0].text
        word = nodes.Word(parts[0].span, words.field_name(name) if name.startswith("`") else name)
        return nodes.TotalField(_span(parts), word, parts[2])

    def ensure(self, parts: Parts) -> nodes.Node:
        ports, by = _all(parts, nodes.Word), _groupings(parts)
        return nodes.Ensure(_span(parts), parts[1], ports, by, _optional_text(parts[-1]))

    def reconcile(self, parts: Parts) -> nodes.Node:
        return nodes.Reconcile(_span(parts), parts[1], parts[3])

    def update(self, parts: Parts) -> nodes.Node:
        return nodes.Update(_span(parts), tuple(parts[1:-1:2]), parts[-1])

    def selector(self, parts: Parts) -> nodes.Node:
        if all(part.text != "[" for part in parts):
            return self.target(parts)
        steps = [part for part in parts if part.text not in (".", "[", "]")]
        path = tuple([None if part.text == "*" else _word(part).text for part in steps])
        return nodes.ItemsTarget(_span(parts), path, parts[0].type == "FIELD")

    def matching_fields(self, parts: Parts) -> nodes.Node:
        return nodes.MatchingFields(_span(parts), self.regex(parts[2:]), bool(parts[3]))

    def every_text(self, parts: Parts) -> nodes.Node:
        return nodes.EveryText(_span(parts))

    def param(self, parts: Parts) -> nodes.Node:
        return nodes.Param(_span(parts), _word(parts[1]), parts[3], parts[-1])

    def include(self, parts: Parts) -> nodes.Node:
        return nodes.Include(_span(parts), _text(parts[1]))

    def setting(self, parts: Parts) -> nodes.Node:
        return nodes.Setting(_span(parts), " ".join(part.text for part in parts[:-1]), _text(parts[-1]))

    def on_error(self, parts: Parts) -> nodes.Node:
        return nodes.OnError(_span(parts), _word(parts[2]), parts[3] and _word(parts[3]))

    def assign(self, parts: Parts) -> nodes.Node:
        return nodes.Set(_span(parts), parts[1], parts[3])

    def let(self, parts: Parts) -> nodes.Node:
        return nodes.Let(_span(parts), _word(parts[1]), parts[3])

    def drop(self, parts: Parts) -> nodes.Node:
        return nodes.Drop(_span(parts), tuple(parts[1::2]))

    def keep(self, parts: Parts) -> nodes.Node:
        return nodes.Keep(_span(parts), _all(parts, nodes.Kept))

    def kept(self, parts: Parts) -> nodes.Node:
        return nodes.Kept(_span(parts), parts[0], parts[-1])

    def rename(self, parts: Parts) -> nodes.Node:
        return nodes.Rename(_span(parts), parts[1], parts[3])

    def require(self, parts: Parts) -> nodes.Node:
        return nodes.Require(_span(parts), parts[1], _optional_text(parts[-1]))

    def needs(self, parts: Parts) -> nodes.Node:
        return nodes.Needs(_span(parts), _expressions(parts))

    def stage(self, parts: Parts) -> nodes.Node:
        return nodes.Stage(_span(parts), _text(parts[1]), parts[2])

    def block(self, parts: Parts) -> nodes.Node:
        return nodes.Block(_span(parts), tuple(parts[1:-1]))

    def deliver(self, parts: Parts) -> nodes.Node:
        return nodes.Deliver(_span(parts), parts[1])

    def discard(self, parts: Parts) -> nodes.Node:
        return nodes.Discard(parts[0].span)

    def reject(self, parts: Parts) -> nodes.Node:
        return nodes.Reject(_span(parts), _text(parts[1]))

    def port(self, parts: Parts) -> nodes.Node:
        return nodes.Word(parts[0].span, parts[0].span.text)

    def target(self, parts: Parts) -> nodes.Node:
        path = tuple([_word(part).text for part in parts[::2]])
        return nodes.Target(_span(parts), path, parts[0].type == "FIELD")

    def route(self, parts: Parts) -> nodes.Node:
        return nodes.Route(_span(parts), bool(parts[1]), tuple(parts[3:-1]))

    def route_arm(self, parts: Parts) -> nodes.Node:
        return nodes.RouteArm(_span(parts), parts[1] if len(parts) == 3 else None, parts[-1])

    def case(self, parts: Parts) -> nodes.Node:
        _, every, target, _, subject, _, table, body = parts
        return nodes.Case(_span(parts), bool(every), target, subject, _optional_text(table), body)

    def split_by(self, parts: Parts) -> nodes.Node:
        return nodes.Split(_span(parts), parts[1], parts[3], _all(parts, nodes.Target), parts[-1])

    def split_matching(self, parts: Parts) -> nodes.Node:
        return nodes.Split(_span(parts), parts[1], parts[3], None, parts[-1])

    def spawn(self, parts: Parts) -> nodes.Node:
        return nodes.Spawn(_span(parts), parts[1], parts[3], _optional_text(parts[-2]), parts[-1])

    def named_sources(self, parts: Parts) -> nodes.Node:
        return nodes.NamedSources(_span(parts), _all(parts, nodes.SourceField))

    def source(self, parts: Parts) -> nodes.Node:
        return nodes.SourceField(_span(parts), parts[0], parts[-1] and _word(parts[-1]))

    def matching_sources(self, parts: Parts) -> nodes.Node:
        return nodes.MatchingSources(_span(parts), parts[-1])

    def each_source(self, parts: Parts) -> nodes.Node:
        return nodes.EachSource(_span(parts), parts[-1])

    def body(self, parts: Parts) -> nodes.Node:
        items: Parts = []
        for item in parts[1:-1]:
            if isinstance(item, nodes.With) and items and isinstance(arm := items[-1], nodes.ValueArm):
                items[-1] = replace(arm, span=arm.span.to(item.span), extras=(*arm.extras, item))
            else:
                items.append(item)
        return nodes.Body(_span(parts), tuple(items))

    def value_arm(self, parts: Parts) -> nodes.Node:
        return nodes.ValueArm(_span(parts), _expressions(parts[:-1]), parts[-1])

    def with_fields(self, parts: Parts) -> nodes.Node:
        return nodes.With(_span(parts), _all(parts, nodes.Assignment))

    def assignment(self, parts: Parts) -> nodes.Node:
        return nodes.Assignment(_span(parts), parts[0], parts[2])

    def option(self, parts: Parts) -> nodes.Node:
        return nodes.Option(_span(parts), _option_name(parts[0]), tuple(parts[1::2]))

    plain_option = option

    def where_option(self, parts: Parts) -> nodes.Node:
        return nodes.Where(_span(parts), _option_name(parts[0]), parts[1])

    def plain_value(self, parts: Parts) -> nodes.Node:
        steps = tuple([_word(part).text for part in parts[2::2]])
        regex = self.regex(parts) if parts[0].type == "REGEX" else None
        return nodes.OptionValue(_span(parts), _word(parts[0]), parts[0].type.lower(), regex, steps=steps)

    def renamed_value(self, parts: Parts) -> nodes.Node:
        return nodes.OptionValue(_span(parts), _word(parts[0]), parts[0].type.lower(), alias=_word(parts[2]))

    def option_value(self, parts: Parts) -> nodes.Node:
        return nodes.OptionValue(_span(parts), _word(parts[0]), parts[0].type.lower(), parts[-1])

    def listed_value(self, parts: Parts) -> nodes.Node:
        return nodes.OptionValue(_span(parts), _word(parts[0]), parts[0].type.lower(), parts[2], in_list=True)

    def list_option(self, parts: Parts) -> nodes.Node:
        return nodes.ListOption(_span(parts), parts[1])

    def test(self, parts: Parts) -> nodes.Node:
        return nodes.Test(_span(parts), _text(parts[1]), tuple(parts[3:-1]))

    def test_now(self, parts: Parts) -> nodes.Node:
        return nodes.TestNow(_span(parts), _text(parts[1]))

    def test_param(self, parts: Parts) -> nodes.Node:
        return nodes.TestParam(_span(parts), _word(parts[1]), parts[3])

    def given(self, parts: Parts) -> nodes.Node:
        return nodes.Given(_span(parts), parts[1])

    def expect(self, parts: Parts) -> nodes.Node:
        detail = _text(parts[2]) if isinstance(parts[2], Token) else parts[2]
        return nodes.Expect(_span(parts), parts[1], detail)

    def ternary(self, parts: Parts) -> nodes.Node:
        return nodes.Conditional(_span(parts), *parts[::2])

    def conditional(self, parts: Parts) -> nodes.Node:
        return nodes.Conditional(_span(parts), *parts[1::2])

    def disjunction(self, parts: Parts) -> nodes.Node:
        return nodes.Logic(_span(parts), parts[1].text, tuple(parts[::2]), False)

    conjunction = disjunction

    def all_or_any(self, parts: Parts) -> nodes.Node:
        operator = "and" if parts[0].text == "all" else "or"
        return nodes.Logic(_span(parts), operator, _expressions(parts), True)

    def logical_not(self, parts: Parts) -> nodes.Node:
        return nodes.Not(_span(parts), parts[1])

    def quantifier(self, parts: Parts) -> nodes.Node:
        return nodes.Loop(_span(parts), parts[0].text, _word(parts[1]), parts[3], parts[5], None)

    def each(self, parts: Parts) -> nodes.Node:
        return nodes.Loop(_span(parts), "each", _word(parts[1]), parts[3], parts[-3], parts[-1])

    def operator(self, parts: Parts) -> nodes.Node:
        spelling = " ".join([part.text for part in parts])
        return nodes.Word(_span(parts), "==" if spelling == "=" else spelling)

    def compare(self, parts: Parts) -> nodes.Node:
        return nodes.Comparison(_span(parts), parts[1], (parts[0], parts[2]), bool(parts[3]), bool(parts[-1]))

    def between(self, parts: Parts) -> nodes.Node:
        return _comparison(parts, parts[1:3], "not between" if parts[1] else "between", bool(parts[-1]))

    def is_test(self, parts: Parts) -> nodes.Node:
        word = words.ALIASES.get(parts[3].text, parts[3].text)
        return _comparison(parts, parts[1:], f"is not {word}" if parts[2] else f"is {word}")

    def fallback(self, parts: Parts) -> nodes.Node:
        return nodes.Fallback(_span(parts), tuple(parts[::2]))

    def sum(self, parts: Parts) -> nodes.Node:
        span = _span(parts)
        if len(parts) > 2 and isinstance(parts[0], nodes.Literal):
            literals.refuse_bare_date(span, errors.get())
        return nodes.Arithmetic(span, parts[0], tuple(parts[1:]))

    product = sum

    def addend(self, parts: Parts) -> nodes.Node:
        return nodes.Term(_span(parts), parts[0].text, parts[1], parts[2] and parts[2].text)

    def factor(self, parts: Parts) -> nodes.Node:
        return nodes.Term(_span(parts), parts[0].text, parts[1])

    def unit(self, parts: Parts) -> nodes.Node:
        return nodes.Word(parts[0].span, parts[0].text.removesuffix("s") + "s")

    def negate(self, parts: Parts) -> nodes.Node:
        return nodes.Negate(_span(parts), parts[1])

    def path(self, parts: Parts) -> nodes.Node:
        return nodes.Path(_span(parts), parts[0], tuple(parts[1:]))

    def member(self, parts: Parts) -> nodes.Node:
        return nodes.Member(_span(parts), _word(parts[1]).text)

    def method(self, parts: Parts) -> nodes.Node:
        return nodes.Method(_span(parts), parts[1].text, parts[2].items)

    def index(self, parts: Parts) -> nodes.Node:
        return nodes.Index(_span(parts), parts[1])

    def number(self, parts: Parts) -> nodes.Node:
        return literals.number(parts[0].span, errors.get())

    def text(self, parts: Parts) -> nodes.Node:
        return _text(parts[0])

    def regex(self, parts: Parts) -> nodes.Regex:
        source, _, flags = parts[0].text[1:].rpartition("/")
        return nodes.Regex(parts[0].span, source, flags)

    def constant(self, parts: Parts) -> nodes.Node:
        return nodes.Literal(parts[0].span, {"true": True, "false": False, "null": None}[parts[0].text])

    def now(self, parts: Parts) -> nodes.Node:
        return nodes.Now(parts[0].span)

    def name(self, parts: Parts) -> nodes.Node:
        token = parts[0]
        backticks = token.type == "FIELD"
        return nodes.Name(token.span, words.field_name(token.text) if backticks else token.text, backticks)

    def call(self, parts: Parts) -> nodes.Node:
        return nodes.Call(_span(parts), _word(parts[0]), parts[1].items)

    def arguments(self, parts: Parts) -> nodes.Node:
        return nodes.Group(_span(parts), _expressions(parts))

    def group(self, parts: Parts) -> Any:
        return parts[0]

    def list_literal(self, parts: Parts) -> nodes.Node:
        return nodes.ListLiteral(_span(parts), _expressions(parts))

    def record(self, parts: Parts) -> nodes.Node:
        return nodes.RecordLiteral(_span(parts), _all(parts, nodes.Entry))

    def entry(self, parts: Parts) -> nodes.Node:
        return nodes.Entry(_span(parts), _word(parts[0]), parts[2])
