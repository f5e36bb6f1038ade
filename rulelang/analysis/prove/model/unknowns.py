"""Values that differ from record to record: inputs, and what is computed from them."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from rulelang.analysis.prove.model import terms as t
from rulelang.analysis.prove.model.readings import (
    DAY,
    FAILURES,
    SUCCESSES,
    WIDEST_OFFSET,
    Cases,
    Scale,
    SymbolicConversion,
    cases,
    read,
)
from rulelang.analysis.prove.model.terms import Sort, Term, Variable, all_of, any_of, eq, implies, not_
from rulelang.analysis.prove.model.text_tests import TextTest
from rulelang.analysis.prove.model.values import (
    Entries,
    Known,
    Undetermined,
    Valuation,
    Value,
    part_of,
    size_of,
    text_of,
)
from rulelang.values.errors import EvalError
from rulelang.values.lookup import kind_of
from rulelang.values.settings import Settings
from rulelang.values.types import ANY, TEXT, Type

KINDS = ("text", "number", "boolean", "moment", "date", "list", "record")
# How many items of a list are followed one by one. The rest are one unknown.
FOLLOWED_ITEMS = 3

# By scale: the kinds that are sure to read on it, with their outcome; and those that may, besides text.
_SURE: dict[str, dict[str, str]] = {
    "number": {"number": "ok"},
    "boolean": {"boolean": "ok"},
    "date": {"date": "ok"},
    "time": {"moment": "moment", "date": "date"},
}
# A number that could be a date is refused as an epoch.
_NUMBER_READS_AS = {"boolean": ("ok",), "time": ("moment", "misspelled")}


class Unknown(Value):
    """A value of a type, or null. Its variables are made as they are asked for.

    `compute` gives the real value from those of the `operands`. `origin` names what does that, so that an
    example can be worked backwards. `null` and `term` (its own reading) are given where they are known.
    """

    def __init__(
        self,
        type: Type,
        settings: Settings,
        operands: Sequence[Value] = (),
        compute: Callable[..., Any] | None = None,
        origin: Any = None,
        null: Term | None = None,
        term: Term | None = None,
    ) -> None:
        super().__init__(settings)
        self.type = type
        self.operands = operands
        self.origin = origin
        self.tests: dict[TextTest, Variable] = {}
        self.parts: dict[str | int, Unknown] = {}  # its fields and items, as far as the rules reach for them
        self.soft_constraints: list[Term] = []  # as in Variable
        self._compute = compute
        self.term = term
        self._null = null
        self.conditions = [null or False]
        if type.kind in (*KINDS, "regex"):
            null = self.variable("truth", lambda value: value is None) if null is None else null
            self.kinds = cases({"null": null, type.kind: not_(null)})
        else:
            self.kinds = self._one_of(("null", *KINDS), self.variable("label", kind_of))

    def real(self, valuation: Valuation) -> Any:
        if self._compute is None:
            raise Undetermined
        if self._null is not None and valuation.holds(self._null):
            return None
        try:
            return self._compute(*[valuation.value(operand) for operand in self.operands])
        except EvalError:
            if self._null is not None:  # the terms overlook this failure, so no real value fits them
                raise Undetermined from None
            return None

    def note(self, fact: Term) -> None:
        """State a fact about a value for which no `null` was given."""
        t.variables_in([self.null])[0].facts.append(fact)

    def variable(self, sort: Sort, observe: Callable[[Any], Any]) -> Variable:
        return Variable(sort, lambda valuation: observe(valuation.value(self)), self)

    def _one_of(self, names: Sequence[str], label: Variable) -> Cases:
        found = {name: eq(label, name) for name in names}
        label.facts.append(any_of(*found.values()))
        return cases(found)

    def _reading(self, scale: Scale) -> SymbolicConversion:
        def observed(sort: Sort, position: int) -> Variable:
            def observe(valuation: Valuation) -> Any:
                reading = partial(read, valuation.value(self), scale, self.settings)
                return valuation.once((self, scale), reading)[position]

            return Variable(sort, observe, self)

        kind, sure = self.type.kind, _SURE[scale]
        given = self.term if kind in sure else None
        value: Term = False if scale == "boolean" else 0
        day: Term = 0
        if kind in sure:
            outcome = cases({"blank": self.null, sure[kind]: not_(self.null)})
        elif kind in KINDS and kind != "text" and not (kind == "number" and scale in _NUMBER_READS_AS):
            return SymbolicConversion(cases({"blank": self.null, "unreadable": not_(self.null)}), value)
        else:
            outcome = self._outcome(scale, observed("label", 0))
        if scale != "date" and kind != "date":
            sort: Sort = "truth" if scale == "boolean" else "number" if scale == "number" else "fine"
            value = observed(sort, 1) if given is None else given
        if kind == "date" and given is not None:
            day = given
        elif kind == "date" and scale == "date":
            day = self.reading("time").day
        elif scale in ("date", "time"):
            day = observed("whole", 2)
            day.facts.append(self._day_fact(scale, outcome, value, day))
        return SymbolicConversion(outcome, value, day)

    def _outcome(self, scale: Scale, label: Variable) -> Cases:
        outcome = self._one_of(("blank", *SUCCESSES[scale], *FAILURES), label)
        facts = [implies(self.null, outcome["blank"]), implies(outcome["blank"], self.is_a("null", "text"))]
        for kind in KINDS[1:]:
            allowed = [_SURE[scale].get(kind, "unreadable")]
            allowed += _NUMBER_READS_AS.get(scale, ()) if kind == "number" else ()
            facts.append(implies(self.kinds[kind], any_of(*[outcome[name] for name in allowed])))
        if scale != "number":
            facts.append(eq(outcome["blank"], self.reading("number").outcome["blank"]))
        if scale == "date":
            facts.append(implies(self.reading("time").outcome["date"], outcome["ok"]))
        label.facts += facts
        label.soft_constraints.append(
            not_(any_of(outcome["misspelled"], outcome["faulty"], outcome["midnight"]))
        )
        return outcome

    def _day_fact(self, scale: Scale, outcome: Cases, instant: Term, day: Term) -> Term:
        if scale == "date":
            time = self.reading("time")
            return implies(time.outcome["date"], eq(day, time.day))
        slack = WIDEST_OFFSET if self.settings.timezone else 0
        clock = t.minus(instant, t.times(day, DAY))
        return implies(outcome["moment"], t.within(clock, -slack, DAY - 1 + slack))

    def as_text(self) -> "Unknown":
        """The value as text operators see it."""
        if self.type.kind == "text":
            return self
        null, compute = self.is_a("null", "list", "record"), partial(text_of, settings=self.settings)
        return self.once(text_of, lambda: Unknown(TEXT, self.settings, [self], compute, "as", null))

    def _text(self, test: TextTest) -> Term:
        if self.type.kind != "text":
            return self.as_text().text(test)
        answer = self.variable("label" if test.name == "is" else "truth", lambda text: test.on(text or ""))
        self.tests[test] = answer
        answer.facts += [implies(answer, self.text(other)) for other in test.consequences()]
        return answer

    def _size(self) -> Term:
        if (holds_others := self.is_a("list", "record")) is False:
            return 0
        size = self.variable("whole", size_of)
        size.facts += [t.le(0, size), any_of(holds_others, eq(size, 0))]
        return size

    def _member(self, name: str) -> Value:
        if self.is_a("record", "text") is False:  # text may hold a record as JSON
            return Known(None, self.settings)
        if not self.parts:
            self.soft_constraints.append(self.is_a("record", "null"))
        has_fields = all_of(self.kinds["record"], t.lt(0, self.size()))
        return self._part(name, ANY, any_of(has_fields, self.kinds["text"]))

    def _entries(self) -> Entries:
        if (is_list := self.kinds["list"]) is False:
            return Entries(())
        there = [all_of(is_list, t.lt(position, self.size())) for position in range(FOLLOWED_ITEMS + 1)]
        items = [self.item(position) for position in range(FOLLOWED_ITEMS)]
        return Entries(list(zip(there, items, strict=False)), there[-1])

    def item(self, position: int) -> "Unknown":
        there = all_of(self.kinds["list"], t.lt(position, self.size()))
        return self.parts.get(position) or self._part(position, self.type.item or ANY, there)

    def _part(self, key: str | int, type: Type, there: Term) -> "Unknown":
        part = self.parts[key] = self._new_part(key, type)
        part.note(any_of(there, part.null))
        return part

    def _new_part(self, key: str | int, type: Type) -> "Unknown":
        return Unknown(type, self.settings, [self], lambda holder: part_of(holder, key), "part")


Place = tuple[str | int, ...]
NOW: Place = ("now",)


class SymbolicInput(Unknown):
    """An unknown that an example must supply. A place starts with "record", "params", "now" or "matched"."""

    def __init__(self, place: Place, type: Type, types: Mapping[Place, Type], settings: Settings) -> None:
        super().__init__(types.get(place, type), settings, null=False if place == NOW else None)
        self.place = place
        self.holders: tuple[SymbolicInput, ...] = ()  # the records and lists that it is in, from the outside
        self._types = types
        if self.type.kind == "any":
            self.soft_constraints.append(not_(self.is_a("moment", "date")))  # JSON spells these as text

    def _new_part(self, key: str | int, type: Type) -> Unknown:
        part = SymbolicInput((*self.place, key), type, self._types, self.settings)
        part.holders = (*self.holders, self)
        return part
