"""Random programs, grown from the grammar itself, with any spelling, spacing and comments."""

import random
from collections import defaultdict
from functools import cache

from hypothesis import strategies

from rulelang.ide import vocabulary
from rulelang.source import Source
from rulelang.syntax.grammar import lark_parser
from rulelang.syntax.parser import parse_file, terminals
from rulelang.syntax.words import ALIASES

PLAIN_NAMES = ["a", "amount", "नाम", "crème", "the_rather_long_name_of_a_field_in_an_export"]
SOFT_KEYWORDS = sorted({*vocabulary.KEYWORDS, *vocabulary.UNITS, *vocabulary.TYPES} - {*vocabulary.RESERVED})
SAMPLES = {
    "FIELD": ["`Order ID`", "`a.b`", "`it``s # 1`", "`if`"],
    "OPTION": ["too few:", "too   many :", "keys:", "decimal:", "value:"],
    "WHERE_OPTION": ["where:", "where :"],
    "TOTAL_FIELD": ["spent", "hours", "`Paid out`"],
    "TEXT_COMMA": [","],
    "NUMBER": ["0", "12", "0.30", "1e6", ".5"],
    "TEXT": ['""', '"a # b"', "'O''Brien'", "'say \"hi\"'", r"'\'\"\u00e9\\'", '"' + "long " * 9 + '"'],
    "REGEX": ["/a/", r"/[#/]\/'/i"],
    "GENERIC": ["CurrentPeriodValue<decimal>"],
}
GAPS = [" "] * 12 + ["\t", "\n", "\n\n\n  "]
COMMENTS = [" # {}\n", "#{}  \n\n", "\n# {} 'a\n", "\n\n  # {}\n\n# and {\n", " # {}\n # more\n"]


@cache
def _expansions():
    """For each rule, its expansions, each with the fewest steps in which it can end."""
    rules, steps = lark_parser().rules, {}

    def fewest(rule):
        return 1 + max((steps.get(part.name, 99) for part in rule.expansion if not part.is_term), default=0)

    for rule in rules * 20:
        steps[rule.origin.name] = min(steps.get(rule.origin.name, 99), fewest(rule))
    expansions = defaultdict(list)
    for rule in rules:
        expansions[rule.origin.name].append((fewest(rule), rule.expansion))
    return expansions


def _words(chance, rule, budget, names):
    choices = _expansions()[rule]
    # Most levels of precedence must pass straight through, or every expression would be huge.
    if budget <= 0 or (min(len(parts) for _, parts in choices) == 1 and chance.random() < 0.5):
        shortest = min(steps for steps, _ in choices)
        choices = [
            choice for choice in choices if choice[0] == shortest or (budget > 0 and len(choice[1]) == 1)
        ]
    parts = chance.choice(choices)[1]
    for part in parts:
        if not part.is_term:
            yield from _words(chance, part.name, budget - (len(parts) > 1), names)
        elif part.name in ("NAME", "WORD"):
            yield chance.choice(names + ["NULL", "empty"] * (part.name == "WORD"))
        else:
            yield chance.choice(SAMPLES.get(part.name) or _spellings()[part.name])


@cache
def _spellings():
    return {
        name: [word, *(alias for alias in ALIASES if ALIASES[alias] == word)]
        for word, name in terminals().items()
    }


def program(seed):
    chance = random.Random(seed)
    names = PLAIN_NAMES + chance.sample(SOFT_KEYWORDS, 3)
    commented = chance.choice([0, 0.02, 0.3])
    while True:
        pieces = []
        for _ in range(chance.randint(1, 3)):
            for word in _words(chance, "statement", chance.randint(2, 7), names):
                pieces += [chance.choice(COMMENTS if chance.random() < commented else GAPS), word]
        pieces.append(chance.choice(["", "\n", " # {}", "\n\n# {}\n\n"]))
        text = "".join(piece.replace("{}", str(index)) for index, piece in enumerate(pieces))
        # The grammar alone allows a little more than the lexer does, with keywords as names.
        if not parse_file(Source("random.rules", text)).diagnostics:
            return text


programs = strategies.integers(0, 2**32).map(program)
