"""The words of the language, read from the grammar and the declarations. Each list is in a fixed order."""

from rulelang import library
from rulelang.checker import options
from rulelang.syntax import parser, words
from rulelang.values import shift, types

CONSTANTS = ("true", "false", "null", "now")
TYPES = tuple(types.NAMED)
FUNCTIONS = tuple(sorted(library.FUNCTIONS))

_PLURAL_UNITS = (*shift.CLOCK_MICROSECONDS, *shift.CALENDAR_DAYS, *shift.CALENDAR_MONTHS)
UNITS = tuple(unit for plural in _PLURAL_UNITS for unit in (plural.removesuffix("s"), plural))

# Every word of the grammar but the constants and units. All but the RESERVED ones are field names too.
KEYWORDS = tuple(sorted({word for word in parser.terminals() if word.isalpha()} - {*CONSTANTS, *UNITS}))
RESERVED = tuple(sorted(words.RESERVED))
STATEMENTS = tuple(sorted(parser.wanted_after([]).intersection(KEYWORDS)))

# The conditions that are written in words: `does not start with`, `is not empty`.
WORD_OPERATORS = tuple(
    sorted(
        spelling
        for spelling, operator in library.OPERATORS.items()
        if spelling[0].isalpha() and operator.returns == types.BOOLEAN
    )
)
# Those of them that have no right side.
TESTS = tuple(spelling for spelling in WORD_OPERATORS if len(library.OPERATORS[spelling].takes) == 1)

# Every option of any block, with the words that it takes; the first is the default.
OPTIONS = dict(
    sorted(
        (
            options.HIERARCHY
            | options.SPLIT
            | options.CASE_TABLE
            | options.SPAWN_TABLE
            | options.FILE
            | options.PORT
        ).items()
    )
)
