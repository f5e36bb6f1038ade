"""The documentation of each keyword, option, operator and function, for hover, completion and `:help`."""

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
    "repeated hour": HoverDoc(
        'repeated hour "earlier"', 'Which a local time is where the clock goes back: "earlier" or "later".'
    ),
    "currency": HoverDoc('currency "$"', "The one currency sign to skip when text is read as a number."),
    "language": HoverDoc('language "es"', "The language of month and day names, read and written."),
    "nulls": HoverDoc('nulls "NULL", "n/a"', "Texts that the rules see as null."),
    "file": HoverDoc("file { option: value ... }", "How the input files are laid out. Flags override it."),
    "function": HoverDoc(
        "function name(a: number, b) = value", "A function of one's own. It sees its parameters, not fields."
    ),
    "hierarchy": HoverDoc(
        'hierarchy name using "table.csv" { node: Column  parent: Column }',
        "Declares a function that gives a node and then its ancestors, the nearest first.",
    ),
    "update": HoverDoc(
        "update a, items[*].b to value",
        "Rewrites the fields that are there and not null. `value` is each one's present value.",
    ),
    "fields matching": HoverDoc(
        "fields matching /regex/", "The fields whose names match. With `everywhere`, at any depth."
    ),
    "every text": HoverDoc(
        "update every text to value",
        "Each text of the record, at any depth. Rules that have it mask their data.",
    ),
    "port": HoverDoc("port name { option: value ... }", "What happens to the records that reach a port."),
    "total": HoverDoc(
        "total name from port by field { name = sum(field) ... }",
        "One more output, with a record for each group. It takes `sum`, `average`, `min`, `max` and `count`.",
    ),
    "ensure": HoverDoc(
        'ensure count() > 0 from port by field else "message"',
        "A check on the whole run, with the aggregates of a `total`. If it fails, nothing is written.",
    ),
    "reconcile": HoverDoc(
        "reconcile amount with share", "Shows that an amount as it was read equals what came out of it."
    ),
    "row": HoverDoc("row.Column", "In `where:`, the cell of the row that is being tried."),
    "on error": HoverDoc(
        "on error send",
        "What becomes of a record that fails, in this file or stage: `send` it to errors, `discard` it "
        "or `stop` the run. `send original` keeps the whole record though the rules mask, and "
        "`send reference` keeps only its cause and its place.",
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
    "using": HoverDoc('using "table.csv" { keys: ... value: ... }', "Takes the arms from a rule table."),
    "test": HoverDoc(
        'test "name" { given { ... } expect port { ... } }',
        "Records, and all that must come out for them. `rulelang test` runs these.",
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
    "alphabetically": HoverDoc(
        'code between "A1000" and "A1999" alphabetically', "Orders both sides as text, by code point."
    ),
    "ignoring case": HoverDoc("a == b ignoring case", "Compares text without regard to letter case."),
}

OPTION_TOPICS = {
    f"{example.partition(':')[0]}:": HoverDoc(example, text)
    for example, text in {
        'delimiter: ";"': "The character between the cells of CSV.",
        'encoding: "cp1252"': "The encoding of a file that is not UTF-8.",
        "header: 6": "The row that holds the headings, or `none`.",
        'sheet: "Jan"': "The sheet to read. In `file`, also several, or `all`.",
        "quotes: backslash": "How a quote is written inside a quoted cell: `double`, `backslash` or `none`.",
        "short rows: pad": "A row with too few cells is an `error`, or with `pad` they are null.",
        "skip: /^Total,/": "Rows whose text matches are counted, and are no records.",
        "records: data.items": "Where a JSON document holds its records.",
        "starts: /^\\d{4}-/": "A record begins at a line that matches, and the lines after it join it.",
        "unique: a, b": "The first record with these values stays, and later ones go to `duplicates`.",
        "repeats: seen_before": "The port that takes the repeats of `unique`.",
        "same input: keep": "With `keep`, equal records of one input stay; only their copies are repeats.",
        "files by: area": "In an output folder, one file for each value.",
        "write: false": "The port's records are counted and totalled, and not written.",
        "too few: continue": "Too few pieces, or no match, are an `error`, or with `continue` give nulls.",
        "too many: error": "More pieces stay in the `last` field, go to `list FIELD`, or are an `error`.",
        "original: remove": "Whether to `keep` or `remove` the field that was split.",
        "trim: true": "Removes the spaces around each piece.",
        "parent: keep": "Whether the record that spawns goes on too. In a `hierarchy`, the parent's column.",
        "sources: remove": "Whether the source fields stay in the new records.",
        "unmatched: error": "What becomes of a record for which no arm or row holds.",
        "balance: 2": "Rounds the shares of each source to so many places, and keeps their sum.",
        "keys: Region, Tier = level": "Columns that equal a field, or are `in` a list. An empty cell passes.",
        "value: Rate": "The column that holds the result.",
        "formula: Formula": "A column of expressions that give the result.",
        "condition: When": "A column of conditions.",
        "where: amount >= row.From": "A condition on the record and the row's cells. An empty cell passes.",
        "tests: Tier, Age": "Columns of DMN unary tests, such as `>= 100` or `[1..100)`.",
        "wildcards: true": "In key cells, `*` is any text and `?` one character.",
        "copy: Name as RuleName": "Columns that are written into the record.",
        'decimal: ","': "The decimal mark of the table's numbers.",
        "match: best": "Of the rows that hold, `all` count, or the `best`; with `one`, several are an error.",
        "struck rows: skip": "A row that is struck through is an `error`; or `skip` it, or let it `count`.",
        "steps: Step": "A column of numbers. What the rows of one step give meets the rows of the next.",
        "node: Unit": "The column that names each node of a hierarchy.",
        "levels: Class, Group, Account": "A column for each level of a hierarchy, the top first.",
        "type: Kind": "The column that says which source a row is for.",
        "operator: Op": "The column that says what is done with the source and the value, such as `*`.",
        "weight: Headcount": "The rows that hold share the source in proportion to this column.",
    }.items()
}


def hover_doc(name: str) -> HoverDoc | None:
    if topic := KEYWORD_TOPICS.get(name) or OPTION_TOPICS.get(name):
        return topic
    if function := FUNCTIONS.get(name):
        return _declared(f"{function.signature} -> {function.returns}", function.doc, function)
    return _operator(name) if name in documented_words() else OPTION_TOPICS.get(f"{name}:")


def documented_words() -> list[str]:
    # `shift` is how `+ 3 days` is declared, and nobody writes it.
    return [*KEYWORD_TOPICS, *FUNCTIONS, *(name for name in OPERATORS if name != "shift"), *OPTION_TOPICS]


def _operator(spelling: str) -> HoverDoc:
    function = OPERATORS[spelling]
    form = f"a {spelling}" + ("", " b", " low and high")[len(function.takes) - 1]
    lead = f"The exact opposite of `{function.name}`. " if spelling == function.opposite else ""
    return _declared(form, lead + function.doc, function)


def _declared(form: str, text: str, function: Function) -> HoverDoc:
    return HoverDoc(form, text, tuple(function.examples.items()))
