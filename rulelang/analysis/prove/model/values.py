"""Symbolic values: what an expression is for every record at once.

A value answers the questions that operators ask (its kind, how it reads as a number, whether its text starts
so) with terms. It can also give its concrete value for one record, which is how examples are found.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple, TypeVar

from rulelang.analysis.prove.model.readings import Cases, Scale, SymbolicConversion, cases, read
from rulelang.analysis.prove.model.terms import (
    Term,
    TermNode,
    Variable,
    all_of,
    any_of,
    evaluate,
    ite,
    nodes_in,
    not_,
)
from rulelang.analysis.prove.model.text_tests import TextTest
from rulelang.values.convert import as_text, from_python
from rulelang.values.errors import EvalError
from rulelang.values.lookup import kind_of
from rulelang.values.paths import value_at
from rulelang.values.settings import Settings

_Answer = TypeVar("_Answer")


class Undetermined(Exception):
    """A value depends on an unknown that the valuation does not assign."""


class Memo:
    """Something that works out each of its answers once."""

    def __init__(self) -> None:
        self._answers: dict[Any, Any] = {}

    def once(self, question: Any, answer: Callable[[], _Answer]) -> _Answer:
        if question not in self._answers:
            self._answers[question] = answer()
        found: _Answer = self._answers[question]
        return found


class Valuation(Memo):
    """Concrete values for some of the unknowns, and all that follows from them."""

    def __init__(self, given: "dict[Value, Any]", choices: dict[Variable, Any] | None = None) -> None:
        super().__init__()
        self._values = dict(given)
        self._choices = choices or {}  # for the variables that no record determines, such as a spawn's source
        self._terms: dict[TermNode, Any] = {}

    def value(self, value: "Value") -> Any:
        """Raises Undetermined."""
        if value not in self._values:
            self._values[value] = Undetermined
            self._values[value] = value.real(self)
        if (found := self._values[value]) is Undetermined:
            raise Undetermined
        return found

    def answer(self, variable: Variable) -> Any:
        """The variable's value, or None if it is undetermined."""
        try:
            return variable.observe(self) if variable.observe else self._choices.get(variable)
        except Undetermined:
            return None

    def holds(self, term: Term) -> bool:
        """Raises Undetermined."""
        evaluate(nodes_in([term], self._terms), self.answer, self._terms)
        if (found := self._terms[term] if isinstance(term, TermNode) else term) is None:
            raise Undetermined
        return bool(found)


class Entries(NamedTuple):
    """A list's first items, each with the term under which it is there, and whether `more` follow."""

    first: Sequence[tuple[Term, "Value"]]
    more: Term = False


class Value(Memo, ABC):
    """A symbolic value, whose properties are terms that are built on demand."""

    kinds: Cases
    operands: Sequence["Value"] = ()  # its real value rests on these,
    conditions: Sequence[Term] = ()  # and on these

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self.settings = settings
        self.compared_kinds: set[str] = set()  # the kinds that the rules compare it with

    @property
    def null(self) -> Term:
        return self.kinds["null"]

    def is_a(self, *kinds: str) -> Term:
        return self.once(kinds, lambda: any_of(*[self.kinds[kind] for kind in kinds]))

    def reading(self, scale: Scale) -> SymbolicConversion:
        return self.once(scale, lambda: self._reading(scale))

    def text(self, test: TextTest) -> Term:
        """What the test finds in the value's text. A value that has none counts as empty text."""
        return self.once(test, lambda: self._text(test))

    def member(self, name: str) -> "Value":
        return self.once((Value.member, name), lambda: self._member(name))

    def entries(self) -> Entries:
        """No entries, for what is not a list."""
        return self.once(Entries, self._entries)

    def size(self) -> Term:
        """How many items a list has, or how many fields a record. Otherwise 0."""
        return self.once(len, self._size)

    @abstractmethod
    def real(self, valuation: Valuation) -> Any:
        """What the interpreter would have here. Raises Undetermined."""

    @abstractmethod
    def _reading(self, scale: Scale) -> SymbolicConversion: ...

    @abstractmethod
    def _text(self, test: TextTest) -> Term: ...

    @abstractmethod
    def _member(self, name: str) -> "Value": ...

    @abstractmethod
    def _entries(self) -> Entries: ...

    @abstractmethod
    def _size(self) -> Term: ...


def text_of(value: Any, settings: Settings) -> str | None:
    return None if isinstance(value, list | dict) else as_text(value, settings)


def part_of(holder: Any, key: str | int) -> Any:
    """A record's field or a list's item. One that cannot be read is a record error, and so has no value."""
    try:
        if isinstance(key, str):
            return from_python(value_at(holder, (key,)))
        return from_python(holder[key]) if type(holder) is list and key < len(holder) else None
    except EvalError:
        return None


def size_of(value: Any) -> int:
    return len(value) if isinstance(value, list | dict) else 0


class Known(Value):
    """A constant."""

    def __init__(self, value: Any, settings: Settings) -> None:
        super().__init__(settings)
        self.value = value
        self.kinds = cases({kind_of(value): True})

    def real(self, valuation: Valuation) -> Any:
        return self.value

    def _reading(self, scale: Scale) -> SymbolicConversion:
        outcome, value, day = read(self.value, scale, self.settings)
        return SymbolicConversion(cases({outcome: True}), value, day)

    def _text(self, test: TextTest) -> Term:
        return test.on(text_of(self.value, self.settings) or "")

    def _member(self, name: str) -> Value:
        return Known(part_of(self.value, name), self.settings)

    def _entries(self) -> Entries:
        count = len(self.value) if type(self.value) is list else 0
        return Entries([(True, Known(part_of(self.value, at), self.settings)) for at in range(count)])

    def _size(self) -> Term:
        return size_of(self.value)


class Either(Value):
    """One of several values. Exactly one of their terms holds, for any record at all."""

    def __init__(self, options: Sequence[tuple[Term, Value]]) -> None:
        super().__init__(options[0][1].settings)
        self.options = options
        self.conditions, self.operands = zip(*options, strict=True)
        self.count: int = sum(value.count if isinstance(value, Either) else 1 for _, value in options)
        self.kinds = self._cases([value.kinds for _, value in options])

    def real(self, valuation: Valuation) -> Any:
        return valuation.value(next(value for term, value in self.options if valuation.holds(term)))

    def where(self, terms: Iterable[Term]) -> Term:
        """Whether the option's own term holds, given one for each."""
        return any_of(*[all_of(when, term) for (when, _), term in zip(self.options, terms, strict=True)])

    def _cases(self, each: Sequence[Cases]) -> Cases:
        names = dict.fromkeys(name for found in each for name, term in found.items() if term is not False)
        if len(names) == 1:
            return cases(dict.fromkeys(names, True))
        return cases({name: self.where([found[name] for found in each]) for name in names})

    def _picked(self, terms: Sequence[Term]) -> Term:
        result = terms[-1]
        for (when, _), term in zip(self.options[:-1], terms, strict=False):
            result = ite(when, term, result)
        return result

    def _reading(self, scale: Scale) -> SymbolicConversion:
        outcomes, values, days = zip(*[value.reading(scale) for _, value in self.options], strict=True)
        return SymbolicConversion(self._cases(outcomes), self._picked(values), self._picked(days))

    def _text(self, test: TextTest) -> Term:
        return self._picked([value.text(test) for _, value in self.options])

    def _member(self, name: str) -> Value:
        members = [(when, value.member(name)) for when, value in self.options]
        return either(members[:-1], members[-1][1])

    def _entries(self) -> Entries:
        each = [value.entries() for _, value in self.options]
        first = [
            (all_of(when, there), item)
            for (when, _), entries in zip(self.options, each, strict=True)
            for there, item in entries.first
        ]
        return Entries(first, self.where([entries.more for entries in each]))

    def _size(self) -> Term:
        return self._picked([value.size() for _, value in self.options])


def either(options: Iterable[tuple[Term, Value]], otherwise: Value) -> Value:
    """The option whose term holds, where no two can."""
    by_value: dict[Value, list[Term]] = {}
    for when, value in options:
        if when is True:
            return value
        if when is not False and value is not otherwise:
            by_value.setdefault(value, []).append(when)
    merged = [(any_of(*terms), value) for value, terms in by_value.items()]
    return (
        Either([*merged, (not_(any_of(*[when for when, _ in merged])), otherwise)]) if merged else otherwise
    )


class SymbolicResult(NamedTuple):
    """A value, and when it is a record error instead. `fails` may miss an error, but never invents one."""

    value: Value
    fails: Term = False
