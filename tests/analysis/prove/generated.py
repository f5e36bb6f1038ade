"""Random rules and records that meet at the awkward places: nulls, mixed types, spellings and errors."""
# ruff: noqa: E501

from datetime import UTC, date, datetime
from decimal import Decimal
from string import Formatter

NOW = datetime(2026, 3, 29, 12, tzinfo=UTC)

NUMBERS = ["0", "1", "2", "5", "10", "100", "-1", "0.5", "2.5", "1000", "1774785600"]
TEXTS = [
    "a",
    "A",
    "ab",
    "abc",
    "b",
    "",
    " ",
    "5",
    "5.0",
    "1,5",
    "true",
    "é",
    "e\u0301",
    "K",
    "ß",
    "SS",
    "a-b",
    "W",
]
DAYS = ["2026-03-28", "2026-03-29", "2026-03-30"]
MOMENTS = ["2026-03-29T00:00:00Z", "2026-03-29T12:00:00Z", "2026-03-28T23:30:00Z"]
ODD_TEXTS = [
    "\u212a",
    "W\u030a",
    "1.000",
    "$5",
    "1,234",
    "03/04/2026",
    "2026-03-29 00:00",
    "2026-03-29T02:30:00",
]
ODD_TEXTS += ["1970-01-01", '{"k": 5}', "[1, 2]", "false", "no", "ab-5-c", "2026-02-28"]

VALUES = {
    "number": [*map(Decimal, NUMBERS), Decimal("1.50"), Decimal("-2.5"), 3, 7, 101],
    "text": [*TEXTS, *ODD_TEXTS, *DAYS, *MOMENTS],
    "moment": [*map(datetime.fromisoformat, MOMENTS), datetime(2026, 2, 28, 12, tzinfo=UTC)],
    "date": [*map(date.fromisoformat, DAYS)],
    "boolean": [True, False],
    "list": [[], [1], [5, 1], [None, 2], [0, 0, 0, 10], ["5"]],
    "record": [{}, {"k": 5}, {"k": "a", "j": 1}, {"k": None}, {"k": {"j": 2}}],
}
VALUES["any"] = [value for values in VALUES.values() for value in values]
FIELDS = {"n": "number", "m": "number", "s": "text", "t": "text", "at": "moment", "d": "date", "f": "boolean"}
FIELDS |= {"l": "list", "r": "record", "x": "any", "y": "any"}
SETTINGS = ["", "", 'timezone "Europe/Oslo"', 'decimal ","', 'date order "dmy" currency "$"']

# By type, the forms of an expression. A type's initial in braces stands for an expression of that type.
FORMS = {
    "N": ["{N} + {N}", "{N} - {N}", "{N} * 2", "{N} * {N}", "{N} / 3", "{N} / {N}", "{N} % 3", "n % 2", "n % 0.5", "-{N}", "abs({N})",
          "round({N})", "round({N}, -1)", "round_even({N})", "floor({N})", "ceil({N})", "min({N}, {N})", "max(l)",
          "sum({N}, {N})", "sum(l)", "length({T})", "length(x)", "{N} ?? {N}", "if {B} then {N} else {N}", "l[0]",
          "month({M})", "weekday({D})", "days_between({D}, {M})", "seconds_between({M}, {M})", "number({A})"],
    "T": ["lower({T})", "upper({T})", "trim({T})", "concat({T}, {A})", "text({A})", "{T} ?? {T}",
          "if {B} then {T} else {T}", "substring({T}, 1)", "find({T}, /b/)"],
    "M": ["{M} + 1 day", "{M} - 1 month", "{M} + {N} hours", "{M} + {N} days", "moment({A})", "x + 1 week"],
    "D": ["{D} + 1 day", "{D} - 1 month", "{D} + {N} days", "date({M})", "date({A})"],
    "A": ["{N}", "{T}", "{M}", "x ?? {N}", "if {B} then x else {T}", "x[0]", "x[{T}]", "[{N}]", "{{k: {A}}}"],
    "B": ["{N} {O} {N}", "{N} {O} {N}", "{A} {O} {N}", "{A} {O} {A}", "{M} {O} {M}", "{D} {O} {D}", "{A} {O} {M}",
          "{A} {O} {D}", "{T} {O} {N}", "{T} == {T}{I}", "{A} == {T}{I}", "{A} == {B}", "{N} between {N} and {N}",
          "{A} between 1 and 10", "{A} in [{T}, {N}, null]{I}", "{T} in ['a', 'b']", "{A} in l", "{A} contains {T}{I}",
          "{T} starts with {T}{I}", "{A} starts with {T}{I}", "{T} ends with {T}{I}", "{T} contains {T}{I}",
          "{T} like 'a%'{I}", "{T} like '%b_'", "{T} like 'a'{I}", "{T} matches /^a/{I}", "{A} is null", "{T} is empty",
          "x is empty", "{A} is truthy", "{A} is number", "{A} is moment", "{A} is date", "{A} is boolean", "not {B}",
          "s starts with 'a'{I}", "s ends with 'b'{I}", "s contains 'b'{I}", "x starts with '5'", "s == 'ab'{I}",
          "{B} and {B}", "{B} or {B}", "any i in l where i > {N}", "every i in x where i != {N}",
          "(each i in l where i > 0 yield i * 2) contains {N}"],
}  # fmt: skip
NAMES = {"N": ["n", "n", "m", "p"], "T": ["s", "s", "t"], "M": ["at", "now"], "D": ["d"], "B": ["f", "x"]}
NAMES["A"] = ["x", "x", "y", "r.k", "x.k"]
LITERALS = {
    "N": NUMBERS,
    "T": [f'"{text}"' for text in TEXTS],
    "M": [f'moment("{text}")' for text in MOMENTS],
    "D": [f'date("{text}")' for text in DAYS],
    "B": ["true", "null"],
    "A": ["5", '"5"'],
}
STATEMENTS = [
    "set n = {N}", "set s = {T}", "set x = {A}", "set r.k = {A}", "set x.k = {N}", "require {B}", "rename y to x set y = 1",
    "drop r.j", "drop x.j", "keep n as m, m as n, s, t, at, d, f, l, r, x, y", "split s by '-' into s, t {{ too few: continue }}",
    "split x by '-' into s, t", "case n {{ when {B} then {N} when {B} then {N} with s = {T} }}",
    "case s on {A} {{ when 'a', '5' then 'a' when 5, null then {T} when 'A', true then 'b' else {T} }}",
    "case all l {{ when {B} then {N} with m = 1 when {B} then 5 }}",
    "spawn n from n, x {{ when value > {N} then value when {B} then {N} with s = source }}",
    "spawn n from m {{ when {B} then value / 3 when {B} then value * 2 / 3 else value balance: 0 unmatched: keep }}",
    "spawn x from each l {{ parent: keep when value == {N} then value else 1 }}",
    "spawn m from fields matching /^[nx]$/ {{ when source == 'n' then value when {B} then 1 unmatched: keep }}",
    "route {{ when {B} to a when {B} {{ {S} }} when {B} {{ {S} {S} }} }}",
    "route {{ when {B} {{ {S} }} when {B} discard else {{ {S} }} }}",
    "route all {{ when {B} to a when {B} {{ {S} to b }} }}",
]  # fmt: skip


class Writer:
    """Conditions are often used again, as that is what makes arms dead."""

    def __init__(self, random):
        self.random = random
        self.conditions = []

    def fill(self, form, depth):
        return "".join(
            text + (self.part(letter, depth) if letter else "")
            for text, letter, _, _ in Formatter().parse(form)
        )

    def part(self, letter, depth):
        choose = self.random.choice
        if letter == "O":
            return choose(["<", "<=", ">", ">=", "==", "!="])
        if letter == "I":
            return choose(["", "", " ignoring case"])
        if letter == "S":
            return self.fill(choose(STATEMENTS if depth else STATEMENTS[:-3]), 0)
        if letter == "B" and depth < 3:
            if self.conditions and self.random.random() < 0.25:
                return choose(["", "not "]) + choose(self.conditions)
            self.conditions.append(f"({self.fill(choose(FORMS['B']), depth + 1)})")
            return self.conditions[-1]
        if depth < 3 and self.random.random() < 0.25:
            return f"({self.fill(choose(FORMS[letter]), depth + 1)})"
        return choose(choose([NAMES, NAMES, LITERALS])[letter])


def rules(random):
    """Text that is often, but not always, rules that check."""
    writer = Writer(random)
    declared = " ".join(
        f"{name}: {'list of number' if kind == 'list' else kind}" for name, kind in FIELDS.items()
    )
    lines = [random.choice(SETTINGS), random.choice(["", f"input {{ {declared} }}"]), "param p: number = 5"]
    lines += [writer.part("S", 1) for _ in range(random.randrange(3))]
    lines += [
        "route {",
        *[f"when {writer.part('B', 1)} to a" for _ in range(4)],
        random.choice(["", "else to b"]),
        "}",
    ]
    return "\n".join(lines)


def record(random):
    return {
        name: random.choice(VALUES[kind if random.random() < 0.95 else "any"])
        for name, kind in FIELDS.items()
        if random.random() < 0.75
    }
