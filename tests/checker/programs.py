"""Random rules that parse, to try the checker's promise that no engine meets a type it does not expect."""

import re

from rulelang.library import FUNCTIONS, OPERATORS

_CALLS = [f"{name}({', '.join(['<value>'] * len(each.takes))})" for name, each in FUNCTIONS.items()]
_TESTS = [
    f"<value> {spelling}" + ("", " <value>", " <value> and <value>")[len(each.takes) - 1]
    for spelling, each in OPERATORS.items()
    if each.returns.kind == "boolean"
]

GRAMMAR = {
    "file": ["<top> <statement> <statement> <statement>"],
    "top": [
        *("", "", 'timezone "Europe/Oslo" decimal ","'),
        "input { a: <type>  b: <type>  s: <type>  n: <type>  x: any }",
        "input { a: any  b.c: <type>  s: any  n: any  x: <type> }",
    ],
    "type": ["text", "number", "boolean", "moment", "date", "record", "list", "list of <type>", "any", "any"],
    "field": ["a", "b", "s", "n", "x", "x", "b.c", "x.c"],
    "literal": [
        *("1", "0", "-2.5", '"5"', '"x"', '""', '"2026-03-05"', '"%Y"', "null", "true", "now", "[]", "{}"),
        *("/(x)?-/", 'date("2026-03-05")'),
    ],
    "value": ["<field>", "<field>", "<field>", "<literal>", "(<compound>)"],
    "compound": [
        *("<call>", "<call>", "<call>", "<condition>", "<value> + <value>", "<value> / <value>", "-<value>"),
        *("<value> ?? <value>", "[<value>, <value>]", "{ c: <value> }", "<value>[<value>]", "<value>.c"),
        *("<value> - <value> months", "<value> + <value> hours", "if <condition> then <value> else <value>"),
        "each x in <value> yield <value>",
    ],
    "call": _CALLS,
    "test": _TESTS,
    "condition": [
        *(
            "<test>",
            "<test>",
            "<test>",
            "true",
            "<value>",
            "not <test> or <test>",
            "<value> in [<value>, <literal>]",
        ),
        "any x in <value> where <test>",
    ],
    "statement": [
        *("set <field> = <value>", "set <field> = <compound>", "set x = <compound>", "drop <field>"),
        *(
            "rename <field> to <field>",
            "keep a, n, s, <field> as x, b",
            "let s = <value>",
            "require <condition>",
        ),
        "route { when <condition> { <statement> } }",
        "route { when <condition> { <statement> } else { <statement> } }",
        "route all { when <condition> { <statement> to p } when <condition> discard }",
        "case <field> { when <condition> then <value> with <field> = <value> }",
        "case all <field> on <value> { when <literal>, <value> then <value> else <value> }",
        'split <field> by "-" into <field>, <field> { too few: continue  <split option> }',
        "spawn <field> from <sources> { <spawn option> }",
        "spawn <field> from <sources> { when <condition> then value with <field> = <value>  <spawn option> }",
    ],
    "split option": ["", "original: remove", "too many: list <field>"],
    "sources": ["<field>", "a, n", "each <value>", "fields matching /a|n/"],
    "spawn option": ["", "parent: keep", "sources: remove", "unmatched: keep", "balance: 1"],
}


def random_rules(random, symbol="file"):
    return re.sub(
        r"<([a-z][a-z ]*)>", lambda found: random_rules(random, found[1]), random.choice(GRAMMAR[symbol])
    )
