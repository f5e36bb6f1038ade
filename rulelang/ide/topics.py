"""What there is to say about each word of the language, for hover, completion and `:help`."""

from msgspec import Struct

from rulelang.library import FUNCTIONS, OPERATORS, Function


class Topic(Struct, frozen=True):
    form: str  # as rules write it
    text: str
    examples: tuple[tuple[str, str], ...] = ()  # expressions, with their values as JSON


KEYWORD_TOPICS = {
    "input": Topic(
        "input { name: type ... }",
        "Declares the fields that the rules may read. Each is read as its type on entry.",
    ),
    "param": Topic(
        "param name: type = value", "A constant that a run may override. With no value, it must be given."
    ),
    "include": Topic('include "common.rules"', "That file's statements, once, without its tests."),
    "timezone": Topic(
        'timezone "Europe/Oslo"', "The zone of timestamps that have none, and of the calendar."
    ),
    "decimal": Topic('decimal ","', 'The decimal mark of the data: "." or ",".'),
    "date order": Topic('date order "dmy"', 'How the data writes 05/03/2026: "dmy" or "mdy".'),
    "currency": Topic('currency "$"', "The one currency sign to pass over when text is read as a number."),
    "on error": Topic(
        "on error send",
        "What becomes of a record that fails, in this file or stage: `send` it to errors, `discard` it "
        "or `stop` the run.",
    ),
    "set": Topic("set field = value", "Writes a field."),
    "let": Topic("let name = value", "Names a value for the rest of the block. It is never written out."),
    "drop": Topic("drop a, b", "Removes fields."),
    "keep": Topic("keep a, b.c as d", "Removes all other fields, and puts these in this order."),
    "rename": Topic("rename old to new", "Gives a field another name."),
    "require": Topic('require condition else "message"', "A record error unless the condition holds."),
    "needs": Topic("needs a, b", "A record error, under the file's policy, where one of these is null."),
    "stage": Topic(
        'stage "name" { statements }',
        "Names some statements for reports, and gives them their own `on error`.",
    ),
    "to": Topic("to port", "Ends the record's way in a named output."),
    "discard": Topic("discard", "Ends the record's way in no output. The run counts it."),
    "reject": Topic('reject "message"', "Sends the input record to errors."),
    "route": Topic(
        "route { when condition to port ... else to port }",
        "The first arm that holds takes the record. Under `route all`, each arm that holds gets a copy.",
    ),
    "case": Topic(
        "case field { when condition then value ... else value }",
        "Writes the value of the first arm that holds. `case field on x` compares x with each `when`; "
        "`case all` makes a list.",
    ),
    "split": Topic(
        'split field by "," into a, b',
        "Cuts text into fields. `split field matching /regex/` makes a field of each named group.",
    ),
    "spawn": Topic(
        "spawn field from a, b { when condition then value ... }",
        "Makes a new record for each source field and each arm that holds. In the block, `value` is "
        "the source field and `source` its name.",
    ),
    "using": Topic('using "table.csv" { keys: ... value: ... }', "Takes the arms from a CSV or xlsx table."),
    "test": Topic(
        'test "name" { given { ... } expect port { ... } }',
        "A record, and all that must come out for it. `rulelang test` runs these.",
    ),
    "all of": Topic("all of { a, b }", "True if every condition holds. It stops at the first that does not."),
    "any of": Topic("any of { a, b }", "True if a condition holds. It stops at the first that does."),
    "any": Topic("any item in list where condition", "True if the condition holds for an item."),
    "every": Topic("every item in list where condition", "True if the condition holds for all items."),
    "each": Topic("each item in list where condition yield value", "A list of values; `where` is optional."),
    "if": Topic("if condition then a else b", "One of two values."),
    "??": Topic("a ?? b", "`a`, or `b` where `a` is null."),
    "now": Topic("now", "One moment for the whole run."),
    "ignoring case": Topic("a == b ignoring case", "Compares text without regard to letter case."),
}


def topic(name: str) -> Topic | None:
    if name in KEYWORD_TOPICS:
        return KEYWORD_TOPICS[name]
    if function := FUNCTIONS.get(name):
        return _declared(f"{function.signature} -> {function.returns}", function.doc, function)
    return _operator(name) if name in topic_names() else None


def topic_names() -> list[str]:
    # `shift` is how `+ 3 days` is declared, and nobody writes it.
    return [*KEYWORD_TOPICS, *FUNCTIONS, *(spelling for spelling in OPERATORS if spelling != "shift")]


def _operator(spelling: str) -> Topic:
    function = OPERATORS[spelling]
    form = f"a {spelling}" + ("", " b", " low and high")[len(function.takes) - 1]
    if spelling == function.opposite:
        return _declared(form, f"The exact opposite of `{function.name}`. {function.doc}", function)
    return _declared(form, function.doc, function)


def _declared(form: str, text: str, function: Function) -> Topic:
    return Topic(form, text, tuple(function.examples.items()))
