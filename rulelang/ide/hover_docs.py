"""The documentation of each keyword, operator and function, for hover, completion and `:help`."""

from msgspec import Struct

from rulelang.library import FUNCTIONS, OPERATORS, Function


class HoverDoc(Struct, frozen=True):
    """A short reference entry."""

    form: str  # as rules write it
    text: str
    examples: tuple[tuple[str, str], ...] = ()  # expressions, with their values as JSON


KEYWORD_TOPICS = {
    "input": HoverDoc(
        "input { name: type ... }",
        "Declares the fields that the rules may read. Each is read as its type on entry.",
    ),
    "param": HoverDoc(
        "param name: type = value", "A constant that a run may override. With no value, it must be given."
    ),
    "include": HoverDoc('include "common.rules"', "That file's statements, once, without its tests."),
    "timezone": HoverDoc(
        'timezone "Europe/Oslo"', "The zone of timestamps that have none, and of the calendar."
    ),
    "decimal": HoverDoc('decimal ","', 'The decimal mark of the data: "." or ",".'),
    "date order": HoverDoc('date order "dmy"', 'How the data writes 05/03/2026: "dmy" or "mdy".'),
    "currency": HoverDoc('currency "$"', "The one currency sign to skip when text is read as a number."),
    "on error": HoverDoc(
        "on error send",
        "What becomes of a record that fails, in this file or stage: `send` it to errors, `discard` it "
        "or `stop` the run.",
    ),
    "set": HoverDoc("set field = value", "Writes a field."),
    "let": HoverDoc("let name = value", "Names a value for the rest of the block. It is never written out."),
    "drop": HoverDoc("drop a, b", "Removes fields."),
    "keep": HoverDoc("keep a, b.c as d", "Removes all other fields, and puts these in this order."),
    "rename": HoverDoc("rename old to new", "Gives a field another name."),
    "require": HoverDoc('require condition else "message"', "A record error unless the condition is true."),
    "needs": HoverDoc("needs a, b", "A record error, under the file's policy, where one of these is null."),
    "stage": HoverDoc(
        'stage "name" { statements }',
        "Names some statements for reports, and gives them their own `on error`.",
    ),
    "to": HoverDoc("to port", "Ends the record's path in a named output."),
    "discard": HoverDoc("discard", "Ends the record's path in no output. The run counts it."),
    "reject": HoverDoc('reject "message"', "Sends the input record to errors."),
    "route": HoverDoc(
        "route { when condition to port ... else to port }",
        "The first arm that matches takes the record. Under `route all`, each arm that matches gets a copy.",
    ),
    "case": HoverDoc(
        "case field { when condition then value ... else value }",
        "Writes the value of the first arm that matches. `case field on x` compares x with each `when`; "
        "`case all` makes a list.",
    ),
    "split": HoverDoc(
        'split field by "," into a, b',
        "Cuts text into fields. `split field matching /regex/` makes a field of each named group.",
    ),
    "spawn": HoverDoc(
        "spawn field from a, b { when condition then value ... }",
        "Makes a new record for each source field and each arm that matches. In the block, `value` is "
        "the source field and `source` its name.",
    ),
    "using": HoverDoc(
        'using "table.csv" { keys: ... value: ... }', "Takes the arms from a CSV or xlsx table."
    ),
    "test": HoverDoc(
        'test "name" { given { ... } expect port { ... } }',
        "A record, and all that must come out for it. `rulelang test` runs these.",
    ),
    "all of": HoverDoc(
        "all of { a, b }", "True if every condition is true. It stops at the first that is not."
    ),
    "any of": HoverDoc("any of { a, b }", "True if a condition is true. It stops at the first that is."),
    "any": HoverDoc("any item in list where condition", "True if the condition is true for an item."),
    "every": HoverDoc("every item in list where condition", "True if the condition is true for all items."),
    "each": HoverDoc(
        "each item in list where condition yield value", "A list of values; `where` is optional."
    ),
    "if": HoverDoc("if condition then a else b", "One of two values."),
    "??": HoverDoc("a ?? b", "`a`, or `b` where `a` is null."),
    "now": HoverDoc("now", "One moment for the whole run."),
    "ignoring case": HoverDoc("a == b ignoring case", "Compares text without regard to letter case."),
}


def hover_doc(name: str) -> HoverDoc | None:
    if name in KEYWORD_TOPICS:
        return KEYWORD_TOPICS[name]
    if function := FUNCTIONS.get(name):
        return _declared(f"{function.signature} -> {function.returns}", function.doc, function)
    return _operator(name) if name in documented_words() else None


def documented_words() -> list[str]:
    # `shift` is how `+ 3 days` is declared, and nobody writes it.
    return [*KEYWORD_TOPICS, *FUNCTIONS, *(spelling for spelling in OPERATORS if spelling != "shift")]


def _operator(spelling: str) -> HoverDoc:
    function = OPERATORS[spelling]
    form = f"a {spelling}" + ("", " b", " low and high")[len(function.takes) - 1]
    if spelling == function.opposite:
        return _declared(form, f"The exact opposite of `{function.name}`. {function.doc}", function)
    return _declared(form, function.doc, function)


def _declared(form: str, text: str, function: Function) -> HoverDoc:
    return HoverDoc(form, text, tuple(function.examples.items()))
