"""Random rules over the fields of `records.py`. Tables are written to the current folder."""

from contextlib import suppress
from functools import partial
from pathlib import Path

import rulelang
from rulelang import RecordError, RulesError
from tests.columnar.records import ordinary_records

REGEXES = r"""/^a/ /\d+/ /b$/ /(\w+)-(\d*)/ /[^a-c]/i /\s+/ /é|ß/ /^.{2,3}$/s /(a)|(b)/ /\bAB\b/i /^\S+$/m
/(?<=a)b/ /[[:alpha:]]/ /a*/ /\W/ /(?i)k/ /[,;]/ /(a|ab)(c|bcd)?/ /.+?-/ /^$/m /[^\d\s]/ /(?:a-)+/
/\(?<\w/ /[(?<]/""".split()
SEPARATORS = ['"-"', '" "', '"ab"', '"é"', "/-/", "/[-, ]/", r"/\s+/", r"/\d/", "/a|ab/i", r"/\b-/", "/(-)+/"]
GROUPS = [
    r"/^(?<p>\w+)-(?<q>.*)$/",
    r"/(?<p>\d+)?(x)?(?<q>[a-z])/i",
    r"/(?<p>a)|(?<q>b)|c/",
    r"/(?<=a)(?<p>.)(?<q>.*)/",
]
LITERALS = {
    "number": "0 1 2 3 -1 7 100 0.19 1.50 -2.5 0.001 1e20 12345678901234567890.123456789 1e-25 1e45".split(),
    "text": [
        '"a"',
        '"AB"',
        '"a-1"',
        '"é"',
        '"e\\u0301"',
        '"STRASSE"',
        '"-"',
        '"1.50"',
        '"5"',
        '" "',
        '"$1\\""',
        '"=x"',
    ],
    "boolean": ["true", "false"],
    "moment": ["now", 'moment("2026-03-29T00:30:00Z")', "moment(1700000000)"],
    "date": ['date("2026-03-05")', 'date("2024-02-29")'],
    "list": ["[1, 2.50, null]", '["a", "é"]', "[]", "names"],
}
FIELDS = {
    "number": ["n", "m"],
    "text": ["t", "u"],
    "boolean": ["b"],
    "moment": ["at"],
    "date": ["d"],
    "list": ["l"],
}
# A word in braces stands for an expression of that kind; `{regex}`, `{small}` and `{unit}` for literals.
FORMS = {
    "number": """({number} + {number}) ; ({number} - {number}) ; ({number} * {number}) ; ({number} / {number})
        ({number} % {number}) ; (-{number}) ; round({number}, {small}) ; round({number}) ; abs({number})
        round_even({number}, {small}) ; floor({number}) ; ceil({number}) ; length({text}) ; length({list})
        min({number}, {number}) ; max({number}, {number}, null) ; sum({number}, {number}) ; sum({list})
        year({time}) ; month({time}) ; day({time}) ; weekday({time}) ; hour({moment}) ; minute({moment})
        days_between({time}, {time}) ; seconds_between({time}, {time}) ; number({any}) ; rate
        (if m == 0 then 0 else {number} / m) ; round({number}, {number}) ; number(r.x)
        power({number}, {small}) ; quarter({time}) ; try({number}) ; row_number() ; twice({number})
        trunc({number}, {small}) ; average({number}, {number}, null) ; average({list})
        months_between({time}, {time}) ; years_between({time}, {time})""",
    "text": """lower({text}) ; upper({text}) ; trim({text}) ; concat({any}, {text}) ; text({any}) ; text(r.y)
        substring({text}, {small}) ; substring({text}, {small}, 2) ; replace({text}, {regex}, {text})
        replace({text}, {regex}, "$1") ; replace({text}, "a", {text})
        replace({text}, "-", "") ; pad_left({text}, 4, "0") ; sha256({text})
        pad_right({text}, 3, "é") ; find({text}, {regex}) ; join({list}, "+") ; fixed({number}, {small})
        format_time({time}, "%d.%m.%Y %H:%M") ; format_time({time}, "%a %j") ; file_name()
        format_time({time}, "%-d %B %y %I:%M:%S.%f %p %z") ; substitute({text}, {regex}, "<$0$$>") ;
        try({text}) ; unaccent({text})""",
    "boolean": """({any} == {any}) ; ({text} != {text} ignoring case) ; ({number} == {number})
        ({time} == {time})
        ({number} < {number}) ; ({number} >= {number}) ; ({time} <= {time}) ; (x > {any}) ; ({text} > u)
        ({number} between {number} and {number}) ; ({time} not between {time} and {time}) ; (not {boolean})
        ({boolean} and {boolean}) ; ({boolean} or {boolean}) ; ({any} is null) ; ({text} is empty)
        (l is empty)
        ({any} is truthy) ; ({any} is number) ; ({any} is moment) ; ({any} is date) ; ({any} is boolean)
        ({text} starts with {text}) ; ({text} ends with {text} ignoring case) ; ({text} contains {text})
        (x contains {any}) ; ({text} like "a%_") ; ({text} like "%É%" ignoring case)
        ({text} matches {regex})
        ({text} matches {regex} ignoring case) ; (t matches u) ; ({text} in ["a", "é", "AB"] ignoring case)
        (x in [1, 2, 1.5, null]) ; (x in ["5", "a", "007"]) ; (x not in [1, "a", true])
        ({number} in [0, 1, 7])
        ({any} in {list}) ; (x in [n, t]) ; (any i in {list} where i == {any}) ; boolean({any})
        (every i in {list} where i > {number}) ; ({text} in names) ; (x == true)
        (try(in_network({text}, "10.0.0.0/8")) ?? false) ; (pairs({text}) is empty)
        ({text} < {text} alphabetically) ; ({text} not between t and {text} alphabetically)""",
    "moment": """({moment} + {small} {unit}) ; ({moment} - {number} {unit}) ; moment({any})
        moment(u, "%d.%m.%Y %H:%M") ; earliest({moment}, {moment}) ; moment({number}, "epoch ms")""",
    "date": """({date} + {small} days) ; ({date} - {small} months) ; date({time}) ; date({any})
        date(d, "%d/%m/%Y") ; month_start({time}) ; month_end({time}) ; latest({date}, {date}, null)
        make_date(2026, {number}, {small}) ; date({number}, "spreadsheet") ; week_start({time})""",
    "list": """[{any}, {any}] ; pieces({text}, "-") ; find_all({text}, {regex})
        (each i in {list} yield {any})
        (each i in {list} where i is number yield i * 2)""",
    "any": """x ; r.x ; r.deep.z ; l[0] ; l[-1] ; r ; (x ?? {any}) ; (if {boolean} then x else {any}) ; null
        {{ k: {any} }}""",
}
FORMS = {
    kind: [form.strip() for line in text.splitlines() for form in line.split(" ; ")]
    for kind, text in FORMS.items()
}
# The types that each field may be declared with.
DECLARATIONS = {
    "n": ["number"],
    "m": ["number", "any"],
    "t": ["text", "text", 'text optional from "tee"'],
    "u": ["text exact", "any"],
    "b": ["boolean", "any"],
    "at": ["moment", "any"],
    "d": ["date", "any", 'date "%Y-%m-%d" or "%d/%m/%Y" or "%d %b %Y"'],
    "l": ["list", "any"],
    "x": ["any", "text"],
    "r": ["any"] * 4 + ["record"] * 3 + ["record r.x: number"],
}
# A statement in which some records get the field `{0}` and others do not.
PARTIAL_WRITES = [
    "route {{ when {1} {{ set {0} = {2} }} }}",
    "case h {{ when {1} then 1 with {0} = {2} }}",
    "spawn h from n {{ when {1} then 1 with {0} = {2} unmatched: keep }}",
]
SHARES = """when true then value / 3  when true then value / 6 with e = source  when true then value * 0.5
    balance: 2"""
UNMATCHED = ["", *(f"unmatched: {word}" for word in ("keep", "error", *["discard"] * 3))]
FUNCTION = "function twice(a: number) = a + a"
ROW_TESTS = [
    "where: n >= row.Low and n < row.High",
    "where: m between row.Low and row.High",
    "where: t contains row.Part ignoring case",
    "where: u starts with row.Part or n > row.High",
    "tests: Test = n",
]
PORTS = ["to one", "to two", "to one", "discard", 'reject "no"']
TABLE_CONDITIONS = [
    "",
    "",
    "n > {}",
    "n * 2 <= {}",
    "t == 'a' || m != -{}",
    "t in ('a', '{}')",
    "round(n, {}) > 1",
]


class Programs:
    def __init__(self, random):
        self.random = random
        self.pick = random.choice
        self.files = {}
        self.sample = ordinary_records(random, 12)
        self.fields = {kind: list(names) for kind, names in FIELDS.items()}
        self.names = iter(range(10_000))
        self.depth = 0

    def __getitem__(self, kind):
        """For `str.format_map`."""
        literals = {
            "regex": REGEXES,
            "small": "0 1 2 3 -1 -2".split(),
            "unit": "hours days weeks months seconds years".split(),
        }
        if kind in literals:
            return self.pick(literals[kind])
        if kind == "time" or (kind == "any" and self.random.random() < 0.6):
            kind = self.pick(["moment", "date"] if kind == "time" else list(FIELDS))
        if kind != "any" and self.random.random() < 0.25 + 0.3 * self.depth:
            return self.pick(self.fields[kind] if self.random.random() < 0.7 else LITERALS[kind])
        self.depth += 1
        forms = FORMS[kind][: 6 if kind == "any" and self.depth > 3 else None]
        form = self.pick(
            [*forms, f"(if {{boolean}} then {{{kind}}} else {{{kind}}})", f"({{{kind}}} ?? {{{kind}}})"][
                : len(forms) + 2 * (self.depth < 3)
            ]
        )
        text = form.format_map(self)
        self.depth -= 1
        return text

    def some(self, make, most):
        return "\n".join(make() for _ in range(self.random.randint(1, most)))

    def maybe(self, *texts):
        return self.pick(["", *texts])

    def program(self, settings):
        policy = self.pick(["send"] * 8 + ["discard", "stop"])
        params = 'param rate: number = 0.25  param names: list of text = ["a", "AB", "é"]'
        declared, hidden = self.declarations()
        nulls = self.pick([""] * 4 + ['nulls "x", "NA", "007"'])
        text = "\n".join([settings, nulls, declared, params, FUNCTION, f"on error {policy}"])
        for name in hidden:
            text = self.extended(text, partial(self.partial_write, name))
        for _ in range(self.random.randint(1, 4)):
            text = self.extended(text, self.statement)
        for make in (self.port, self.total, self.reconcile) if self.random.random() < 0.4 else ():
            text = self.extended(text, make) if self.random.random() < 0.6 else text
        return text

    def port(self):
        unique = self.pick(["unique: t", "unique: n, b", "unique: x", "unique: at  repeats: again", ""])
        more = self.maybe("files by: t", "files by: n", "write: false")
        return f"port {self.pick(['one', 'two', 'output'])} {{ {unique} {more} }}"

    def total(self):
        forms = [
            "sum({number})",
            "min({number})",
            "max({time})",
            "max(m)",
            "count()",
            "count({boolean})",
            "sum(n) / count()",
        ]
        fields = self.some(lambda: f"a{next(self.names)} = {self.pick(forms).format_map(self)}", 3)
        ports = self.pick(["output", "one", "two", "one, two", "one, output"])
        return f"total sums from {ports} {self.maybe('by t', 'by b, m', 'by x', 'by d')} {{ {fields} }}"

    def reconcile(self):
        """Mostly one that can balance, as each record that does not is left to the interpreter."""
        field = self.pick(["n", "m"])
        return f"reconcile {field} with {self.pick([field] * 6 + ['n', 'm', 'x'])}"

    def declarations(self):
        """No `input` block, a whole one or a partial one; and the columns that it hides."""
        if self.random.random() < 0.4:
            return "", []
        hidden = self.random.sample(sorted(DECLARATIONS), self.pick([0, 1, 2, 4]))
        fields = [f"{name}: {self.pick(types)}" for name, types in DECLARATIONS.items() if name not in hidden]
        return f"input {{ {' '.join(fields)} }}", hidden

    def partial_write(self, name):
        """A hidden column's name is written for some records, so that later statements can read it."""
        kind = next((kind for kind, names in FIELDS.items() if name in names), "number")
        target = "r.x" if name == "r" else name
        write = self.pick(PARTIAL_WRITES).format(target, self["boolean"], self.pick(LITERALS[kind]))
        return f"{write}\nset seen_{name} = {name}"

    def extended(self, text, make):
        """With one statement more that checks, and that fails few records: those would test little."""
        most_failures = self.pick([1] * 15 + [len(self.sample)])
        for _ in range(20):
            longer = f"{text}\n{make()}"
            for name, table in self.files.items():
                if f'"{name}"' in longer:
                    Path(name).write_text(table, encoding="utf-8")
            with suppress(RulesError, RecordError):
                if rulelang.loads(longer, base=".").run(self.sample).summary["errors"] <= most_failures:
                    return longer
        return text

    def statement(self, nesting=0):
        kinds = [self.assign] * 5 + [self.case, self.case, self.split, self.spawn, self.reshape, self.table]
        return self.route(nesting) if nesting < 2 and self.random.random() < 0.2 else self.pick(kinds)()

    def target(self):
        return self.pick(["x", "r.w", "v.w", *[f"f{next(self.names)}"] * 6])

    def assign(self):
        kind = self.pick([*FIELDS, "any", "number", "boolean"])
        return self.pick(
            [f"set {self.target()} = {self[kind]}"] * 8
            + [f"require {self['boolean']}", f"let k{(n := next(self.names))} = {self[kind]} set g = k{n}"]
        )

    def reshape(self):
        kept = "keep d, at, b, l, m, n, u, t, x, r"
        forms = [
            "drop r.x",
            f"update {self.pick(['t', 'u', 'x, t', 'r.y', 'l[*]'])} to concat(value, {self['text']})",
            f"update fields matching /^[nm]$/ {self.maybe('everywhere')} to value * {self['number']}",
            "drop fields matching /^f\\d/",
            "rename r.y to y",
            "rename x to z set x = z",
            "drop x set x = 1",
            "rename r.x to r.k",
            "set r = { x: 2, y: 'c', deep: { z: 1 } }",
            "set n = 1.50 set t = 'a-1' set l = [1, 'a']",
        ]
        nested = f"{kept}, r.y as w, n as s.n"
        return self.pick([*forms, kept, nested, f"{self.pick(forms)} {nested}"])

    def extras(self):
        return self.maybe(
            f"with e = {self['text']}",
            f"with x = {self['number']}",
            'with e = "k", r.e = 1',
            "with fa = 1, fb = n",
            "with fb = 2, fa = m",
        )

    def case(self):
        kind, every = self.pick(["text", "number", "moment"]), self.maybe("", "all")
        subject = self.maybe("x", "t", "n")

        def arm():
            values = ", ".join(self.random.sample(self.pick([LITERALS["number"], LITERALS["text"]]), 2))
            test = self.pick([values, values, "m"]) if subject else self["boolean"]
            return f"when {test} then {self.pick([self[kind], self.pick(LITERALS[kind])])} {self.extras()}"

        arms = self.some(arm, 4)
        head = f"case {every} {self.target()} {subject and 'on ' + subject}"
        return f"{head} {{ {arms} {self.maybe('else ' + self[kind])} }}"

    def route(self, nesting):
        every = self.maybe("", "all")

        def action():
            body = self.some(lambda: self.statement(nesting + 1), 2)
            return self.pick(
                [self.pick(PORTS), f"{{ {body} {self.pick(PORTS) if every else self.maybe('to two')} }}"]
            )

        arms = self.some(lambda: f"when {self['boolean']} {action()}", 3)
        return f"route {every} {{ {arms} {'' if every else self.maybe('else { set e = t }')} }}"

    def split(self):
        options = f"{self.maybe('too few: continue', 'too few: continue')} {self.maybe('trim: true')}"
        if self.random.random() < 0.3:
            return f"split {self['text']} matching {self.pick(GROUPS)} {{ {options} }}"
        targets, many = (
            self.pick(["p", "p, q", "p, q, x"]),
            self.maybe("too many: list more", "too many: error"),
        )
        return f"split {self['text']} by {self.pick(SEPARATORS)} into {targets} {{ {options} {many} }}"

    def spawn_options(self):
        return f"{self.maybe('parent: keep')} {self.pick(UNMATCHED)}"

    def spawn(self):
        sources = self.pick(["n", "n, m", "each l", "fields matching /^(n|m|f.)$/", f"each {self['list']}"])
        tests = [self["boolean"], "value > 1"]
        arms = self.some(lambda: f"when {self.pick(tests)} then {self['number']} * value {self.extras()}", 3)
        removed = self.random.random() < 0.2
        body = self.maybe(SHARES, arms, arms + " else 0")
        body += f" {self.spawn_options()} {'sources: remove' * removed}"
        return (
            f"spawn {self.target()} from {sources} {{ {body} }}"
            + " set n = 1 set m = 2 set l = [n]" * removed
        )

    def table(self):
        name, pick = f"table{next(self.names)}.csv", self.pick
        columns = {
            "K1": ["", "", "a", "AB", "é", "5"],
            "K2": ["", "", "1", "1.50", "007", "0"],
            "Type": ["", "n", "m"],
            "Value": ["0.5", "2", "-1.25"],
            "Op": "=+-*/",
            "When": TABLE_CONDITIONS,
            "Copy": ["A", "", "1.0"],
            "Low": ["", "0", "1.5", "-3"],
            "High": ["", "2", "7", "1000"],
            "Part": ["", "a", "B", "-", "é"],
            "Test": ["-", "> 1", "[0..5)", "1, 7", "not(2)"],
            "Step": "123",
            "Weight": "137",
            "Mask": ["*", "a*", "?B", "*-*", "x"],
        }
        rows = [";".join(map(pick, columns.values())).format(pick("0123")) for _ in range(pick([1, 4, 12]))]
        self.files[name] = "\n".join([";".join(columns), *rows])
        keys = self.maybe("keys: K1 = t", "keys: K2 = n", "keys: K1 = x, K2 = m", "keys: K1 = t, K2 = x")
        keys = pick([keys] * 5 + ["keys: Mask = t  wildcards: true", "keys: K1 in [t, u], K2 = n"])
        more = [self.maybe(option) for option in ("condition: When", "match: best", "else 0")]
        more[:0] = self.random.sample(ROW_TESTS, pick([0, 0, 1, 2]))
        options = " ".join([keys, "value: Value copy: Copy", *more])
        if self.random.random() < 0.5:
            return f'case {self.maybe("all")} {self.target()} using "{name}" {{ {options} }}'
        if self.random.random() < 0.15:
            options = options.replace("value: Value", "weight: Weight  balance: 4").replace("else 0", "")
            return f'spawn n from n using "{name}" {{ steps: Step  {options} }}'
        if self.random.random() < 0.25:
            options = options.replace("value: Value", f"weight: High {self.maybe('balance: 2')}").replace(
                "else 0", ""
            )
        else:
            options = f"type: Type operator: Op {options}"
        options = f"{self.spawn_options()} {options}"
        return f'spawn {self.target()} from n, m using "{name}" {{ {options} }}'
