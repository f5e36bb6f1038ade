"""The expressions that a form shows as a sentence with values in it, such as `if` and a total's `sum`."""

from msgspec import Struct

# How tightly an expression binds, from the loosest.
OPEN, OR, AND, NOT, COMPARISON, FALLBACK, SUM, PRODUCT, UNARY, ATOM = range(10)
_FIGURES = "A count or a sum"


class Construct(Struct, frozen=True):
    """`sentence` and `syntax` number the parts in braces. If it `repeats`, they stand between the parts.

    `starts_as` has the kind or the construct of each empty part. `needs` is how tightly each must bind, to go
    without parentheses. Those of one `group` stand in for each other, in a list at the sentence's start.
    """

    label: str
    sentence: str
    syntax: str
    starts_as: tuple[str, ...] = ()
    needs: tuple[int, ...] = ()
    binds: int = ATOM
    type: str = "any"
    group: str = ""
    repeats: bool = False


def _figure(label: str, syntax: str, starts_as: str = "field", type: str = "number") -> Construct:
    sentence, parts = ("{0}", (starts_as,)) if "{0}" in syntax else ("", ())
    return Construct(label, sentence, syntax, parts, type=type, group=_FIGURES)


def _loop(label: str, sentence: str, syntax: str, *more: str, type: str = "list") -> Construct:
    parts, needs = ("name", "field", *more), (ATOM, FALLBACK, OR)
    return Construct(label, sentence, syntax, parts, needs, OPEN, type, "The items of a list")


def _joined(label: str, words: str, sign: str, part: str, binds: int, type: str) -> Construct:
    return Construct(label, words, f" {sign} ", (part, part), (binds + 1,), binds, type, repeats=True)


CONSTRUCTS = {
    "count": _figure("the number of records", "count()"),
    "count where": _figure("the number of records where", "count({0})", "comparison"),
    "sum": _figure("the sum of", "sum({0})"),
    "average": _figure("the average of", "average({0})"),
    "min": _figure("the lowest", "min({0})", type="any"),
    "max": _figure("the highest", "max({0})", type="any"),
    "if": Construct(
        "If, then, otherwise",
        "if {0} then {1} otherwise {2}",
        "if {0} then {1} else {2}",
        ("comparison", "text", "text"),
        (OR, OR),
        OPEN,
    ),
    "fallback": _joined("The first that has a value", "or else", "??", "field", FALLBACK, "any"),
    "and": _joined("All of some conditions", "and", "and", "comparison", AND, "boolean"),
    "or": _joined("Any of some conditions", "or", "or", "comparison", OR, "boolean"),
    "not": Construct(
        "The opposite of a condition", "not {0}", "not {0}", ("comparison",), (NOT,), NOT, "boolean"
    ),
    "negate": Construct(
        "A number with its sign turned", "minus {0}", "-{0}", ("field",), (ATOM,), UNARY, "number"
    ),
    "any": _loop("some", "{0} in {1} has {2}", "any {0} in {1} where {2}", "comparison", type="boolean"),
    "every": _loop("every", "{0} in {1} has {2}", "every {0} in {1} where {2}", "comparison", type="boolean"),
    "each": _loop("for each", "{0} in {1} take {2}", "each {0} in {1} yield {2}", "field"),
    "each where": _loop(
        "for each chosen",
        "{0} in {1} that has {2} take {3}",
        "each {0} in {1} where {2} yield {3}",
        "comparison",
        "field",
    ),
    "item": Construct(
        "One item of a list", "{0} at position {1} (0 is the first)", "{0}[{1}]", ("field", "number"), (ATOM,)
    ),
    "member": Construct(
        "A field inside a value", "of {0} the field {1}", "{0}.{1}", ("field", "key"), (ATOM,)
    ),
}
