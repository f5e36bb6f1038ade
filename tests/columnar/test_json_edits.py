import json
import random

import pytest

KEYS = ["mail", "url", "a", "_id", "é"]
TEXTS = ["a@b", 'say "mail":"x"', "", "é\\", "[x]", "a,b}", "\n", "$1"]
SELECTORS = [
    "every text", "fields matching /mail/ everywhere", "fields matching /url|_id/ everywhere", "a.mail",
    "a[*]", "a[*].mail", "a.a[*].url, a.mail", "a[*].a.mail, url.url", "a.a.a", "a[*][*], a.mail",
    "fields matching /^é$/ everywhere, a.url",
]  # fmt: skip
VALUES = [
    "upper(value)",
    '"X"',
    "null",
    "length(concat(value))",
    "concat(n, value)",
    "[value]",
    "1 / n",
    "now",
]


def maker(rng, depth=0):
    """A function that makes values of one random shape."""
    kind = rng.choice(["record", "list"] * (3 - depth) + ["text", "text", "number", "either"] * min(depth, 2))
    if kind == "record":
        members = {key: maker(rng, depth + 1) for key in rng.sample(KEYS, rng.randint(1, 4))}
        return lambda: {key: make() for key, make in members.items() if rng.random() < 0.9}
    if kind == "list":
        item = maker(rng, depth + 1)
        return lambda: [item() for _ in range(rng.randint(0, 3))]
    if kind == "either":
        options = [maker(rng, depth + 1), maker(rng, depth + 1)]
        return lambda: rng.choice(options)()
    return lambda: rng.choice([None, *(TEXTS if kind == "text" else [1, -2.5, True, 10])])


def statement(rng):
    selector = rng.choice(SELECTORS)
    is_drop = selector != "every text" and rng.random() < 0.35
    return f"drop {selector}" if is_drop else f"update {selector} to {rng.choice(VALUES)}"


@pytest.mark.parametrize("seed", range(60))
def test_both_engines_agree_inside_lists_and_records(both, seed):
    rng = random.Random(seed)
    makers = {"a": maker(rng), "url": maker(rng, 1), "n": lambda: rng.randint(0, 9)}
    lines = [json.dumps({key: make() for key, make in makers.items()}, separators=",:") for _ in range(25)]
    rules = [statement(rng) for _ in range(rng.randint(1, 3))]
    both("\n".join([*rules, rng.choice(["", "set b = a", "set b = a.mail"])]), {"in.jsonl": "\n".join(lines)})


def test_a_log_of_one_shape_is_masked_with_no_record_handed_over(run):
    event = {
        "by": {"email": "a@b", "url": "u"},
        "commits": [{"url": "u", "by": {"email": "c@d"}, "text": "t"}],
    }
    rules = """
    update fields matching /email/ everywhere to substring(sha256(value), 0, 4)
    drop commits[*].url, by.url
    update every text to upper(value)
    """
    done = run(rules, "in.jsonl", (json.dumps(event) + "\n") * 3, "--engine", "columnar", "-v")
    assert "handed over 0 of 3" in done.err
    assert done.out == '{"by":{"email":"7508"},"commits":[{"by":{"email":"E152"},"text":"T"}]}\n' * 3
