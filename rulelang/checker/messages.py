"""The wording of every diagnostic of the checker. Codes are stable; docs/diagnostics.md lists them."""

from rulelang.diagnostics import Message


def _warning(code: str, text: str, hint: str | None = None) -> Message:
    return Message(code, text, hint, "warning")


# Names
UNKNOWN_FIELD = Message("unknown-field", "there is no field `{name}`", "declare it in the `input` block")
UNKNOWN_MEMBER = Message("unknown-field", "{base} has no field `{name}`")
DROPPED_FIELD = Message(
    "dropped-field", "`{name}` was dropped on line {line}", "read it before that, or keep it"
)
RENAMED_FIELD = Message("dropped-field", "`{name}` was renamed on line {line}", "write `{new}`")
FIELD_IN_TEST = Message(
    "unknown-field", "a test cannot read the field `{name}`", 'for text, write `"{name}"`'
)
FIELD_IN_FUNCTION = Message(
    "unknown-field", "a function cannot read the field `{name}`", "make it a parameter"
)
RECURSIVE = Message(
    "unknown-function", "`{name}` cannot call itself", "a function can call only those above it"
)
UNKNOWN_FUNCTION = Message("unknown-function", "there is no function `{name}`")
UNKNOWN_TYPE = Message("unknown-type", "there is no type `{name}`", "the types are {names}")
UNKNOWN_TEST = Message("unknown-operator", "there is no test `{name}`", "after `is` comes {names}")
UNKNOWN_PORT = Message("unknown-port", "the rules have no port `{name}`", "they have {names}")
UNKNOWN_PARAM = Message("unknown-param", "the rules have no param `{name}`")
DUPLICATE = Message("duplicate", "{what} stands twice; the first is at {place}", "remove one of them")
NOT_A_FIELD = Message(
    "name-clash", "`{name}` is a {kind}, not a field", "choose another name; for a field, put it in backticks"
)
PARAM_IS_FIELD = Message("name-clash", "`{name}` is both a param and a field", "give the param another name")
RESERVED_PORT = Message("reserved-port", "`{name}` cannot be the name of a port")
PORT_CASE = Message(
    "port-case",
    "the ports `{name}` and `{other}` differ only in letter case",
    "their files would be one on many systems: write `{other}`",
)

# Types
TEXT_OPERATOR = Message("text-operator", "`{operator}` needs {wanted}, but {operand} is {found}")
OPERAND_TYPE = Message("operand-type", "`{operator}` needs {wanted}, but {operand} is {found}")
ARGUMENT_TYPE = Message("wrong-arguments", "`{operator}` needs {wanted}, but {operand} is {found}")
ARGUMENT_COUNT = Message("wrong-arguments", "`{name}` takes {wanted}, not {found}", "write `{signature}`")
ARGUMENT_VALUE = Message("wrong-arguments", "{cause}")
NOT_BOOLEAN = Message("not-boolean", "a condition must be true or false, but {operand} is {found}")
JOINS_TEXT = Message("not-boolean", "`||` means `or`, and never joins text", "write `concat(a, b)`")
NO_FIELDS = Message("operand-type", "{operand} is {found}, which has no {parts}")
NO_CLOCK = Message("operand-type", "{operand} is a date, which has no {unit}", "write `moment({text})`")
NO_ALPHABET = Message(
    "operand-type",
    "`{operator}` takes no `alphabetically`",
    "that word follows only `<`, `<=`, `>`, `>=` and `between`",
)
BACKWARDS_RANGE = Message(
    "backwards-range",
    "no value lies in this range, as {low} is above {high}",
    "put the low end first; for a range that wraps around, write {around}",
)
NO_CASE = Message("operand-type", "`{operator}` takes no `ignoring case`")
NEVER_COMPARES = Message(
    "never-compares", "{left} is {first}, and cannot be compared with {right}, which is {second}"
)
UNREADABLE = Message("unreadable-literal", "{cause}")
NEEDS_ZONE = Message("needs-timezone", "comparing a date with a moment needs a time zone")
MIXED_TYPES = Message("mixed-types", "{operand} is {found}, but the values before it are {before}")
BAD_REGEX = Message("bad-regex", "{cause}")
BAD_FLAG = Message("bad-regex", "`{flag}` is no regex flag", "the flags are `i`, `m`, `s` and `x`")
MISPLACED_REGEX = Message(
    "operand-type", "a regex is no value", "to test text against it, write `x matches {text}`"
)
NOT_CONSTANT = Message("not-literal", "{what} must be a literal")
BARE_LIST = Message("syntax", "parentheses hold one value, except after `in`", "for a list, write `[{text}]`")
LOOSE_VALUE = Message("syntax", "{operand} is a condition, and a value belongs here")
CELL_ONLY = Message("unknown-function", "`{name}` works only in the cells of a rule table")
BAD_FORMAT = Message("bad-format", "{cause}")
BAD_TYPE_DETAIL = Message("bad-format", "only {types} takes {detail}")
BAD_SETTING = Message("bad-setting", "`{name}` takes {wanted}")

# Shape
MISPLACED = Message("misplaced", "`{what}` belongs {where}")
ELSE_NOT_LAST = Message(
    "misplaced", "this arm comes after `else`, which takes every record left", "put `else` last"
)
MANY_CONDITIONS = Message("syntax", "an arm takes one condition", "join them with `and` or `or`")
UNREACHABLE = Message(
    "unreachable", "no record gets here: every way has ended by line {line}", "move it up, or remove it"
)
OPEN_ARM = Message(
    "open-arm",
    "each arm of a `route all` must end the record's way",
    "end it with `to`, `discard` or `reject`",
)
NO_ARMS = Message("no-arms", "this `{what}` has no arms", "add one that starts with `when`")
UNKNOWN_OPTION = Message("unknown-option", "`{block}` has no option `{name}`", "it has {names}")
BAD_OPTION = Message("bad-option", "`{name}` takes {wanted}")
MISSING_OPTION = Message(
    "bad-option", "a rule table needs {wanted}", "name the column, as in `value: Amount`"
)
EMPTY_SEPARATOR = Message(
    "empty-separator",
    "this separator can match empty text",
    "make it take at least one character: `+`, not `*`",
)
NO_GROUPS = Message("no-groups", "this regex has no named group", "name each field, as in `(?<level>\\w+)`")
TOO_LARGE = Message(
    "too-large",
    "with every call written out, {what} would be past the limit of {most}",
    "make fewer calls in a function",
)
BAD_PORT = Message("bad-port", "{cause}")
BAD_TEST = Message("bad-test", "{cause}")
INCLUDE_CYCLE = Message("include-cycle", "this include leads back to itself: {chain}")
UNREADABLE_FILE = Message("unreadable-file", "cannot read `{name}`: {cause}")
MISSING_PARAM = Message(
    "missing-param", "the param `{name}` has no value", "pass --param {name}=VALUE, or give it a default"
)
BAD_PARAM = Message("bad-param", "the param `{name}` takes {wanted}, but {cause}")
NOT_ACROSS_RECORDS = Message("not-a-total", "{call} is of this one record, and so is just its value")
LITERAL_GROUP = Message(
    "literal-group",
    "`replace` writes `{group}` as it stands",
    "for the text of the group, write `substitute`; there `$$` is a dollar sign",
)
COPIED_SUM = Message(
    "copied-sum",
    "the `spawn` on line {line} copies `{name}` to each of its records, so this counts it several times",
    "add up what the `spawn` writes; if each copy should count, `set` another field to it and add that up",
)
QUOTED_FIELD = Message("two-literals", "quotes make text, so this does not read the field `{name}`")

# Warnings
REPEATED_VALUE = _warning("repeated-value", "{operand} is already taken on line {line}", "remove one of them")
UNUSED = _warning("unused", "the {kind} `{name}` is never used", "use it, or remove it")
PORT_IS_FIELD = _warning(
    "port-is-field",
    "this sends every record to one port called `{name}`, whatever the field `{name}` holds",
    "for a file for each value, write `to output` and `port output {{ files by: {name} }}`",
)
EMPTY_TEXT = _warning("empty-text", 'an empty cell is null, and null is not `""`', "write `{text}`")
TWO_LITERALS = _warning(
    "two-literals",
    "this compares two literals, so every record gets the same answer",
    "a field's name stands bare or in backticks, never in quotes",
)
LOOSE_FALLBACK = _warning(
    "fallback-precedence",
    "`??` binds more loosely than arithmetic",
    "add parentheses; as written it means `{text}`",
)
HIDDEN_FIELD = _warning(
    "hidden-field", "`{name}` here is {meaning}, not the declared field", "for the field, put it in backticks"
)

# Rule tables
UNSUPPORTED_CSHARP = Message("unsupported-csharp", "`{name}` is not supported")
UNREADABLE_TABLE = Message("unreadable-file", "{cause}")
MISSING_COLUMN = Message("missing-column", "the header of {table} (row {row}) has no column `{name}`")
VALUE_AND_FORMULA = Message(
    "bad-option", "a rule table takes `{first}:` or `{second}:`, not both", "remove one"
)
AMBIGUOUS_TABLE = Message("ambiguous-table", "{cause}")
MISSPELT_NODE = Message("misspelt-node", "{node} is no node of {table}, so it never matches")
UNKNOWN_NODE = _warning("unknown-node", MISSPELT_NODE.text, "correct it, or add the node")
BAD_ROW = Message("bad-row", "{cause}")
BAD_CELL = Message("bad-cell", "{cause}")
ERROR_CELL = Message("bad-cell", "this cell holds the spreadsheet error {text}", "fix its formula")
UNKNOWN_OPERATOR = Message("bad-cell", "{cause}", "the operators are = + - * and /")
LOOKS_LIKE = Message("key-as-text", "the key {text} looks like {what}, but would be compared as it stands")
IGNORED_OPERATOR = _warning(
    "ignored-option", "`operator` is ignored, as a formula gives the result", "remove it"
)
EMPTY_TABLE = _warning("no-arms", "{table} has no rows")
DUPLICATE_ROW = _warning("duplicate-row", "this row repeats row {row}, so both count", "remove one of them")
DOUBLING_ROW = Message(
    "duplicate-row",
    "this row repeats row {row}, so its amount is spawned twice",
    "remove one of them, or add a column that tells them apart",
)
HIDDEN_ROW = _warning(
    "duplicate-row",
    "this row has the keys and the condition of row {row}, which comes first",
    "remove one of them",
)
HIDES_ALL = Message(
    "hidden-rows",
    "this row holds for every record, so the {rows} below it never can",
    "move it to the end, or write `match: best`",
)
SHARES_SUM = _warning(
    "shares-sum",
    "the shares of {rows} add up to {sum}, not 1, so `balance` will fail for their records",
    "correct them; to share in proportion to a column, write `weight:` in place of `value:` and `operator:`",
)
WILDCARD_OVERLAP = _warning(
    "wildcard-overlap",
    "this row's empty key also matches the records of row {row}, so both spawn",
    "write `match: all` if that is meant, or `match: best` for only the row with the fewest empty keys",
)
