import json
import subprocess
import sys

RULES = """\
input { amount: number }
param limit: number = 100
route {
  when amount > limit to large
  when amount > 1000 to huge
  when amount < 100 to small
}
"""


def test_a_dead_arm_fails(rulelang):
    done = rulelang("prove", "a.rules", "--param", "limit=100", files={"a.rules": RULES})
    assert (done.status, done.err) == (1, "")
    assert done.out == (
        "warning[gap]: some records fit no arm of this `route`, so they go on to what follows it\n"
        "  --> a.rules:3:1\n"
        "   |\n"
        " 3 | route {\n"
        "   | ^^^^^^^\n"
        '   = for example {"amount":100}\n'
        "   = add an arm for them, or an `else` that says what is meant\n\n"
        "error[dead-arm]: this arm can never be taken: "
        "every record that it would take fits the arm on line 4, which comes first\n"
        "  --> a.rules:5:3\n"
        "   |\n"
        " 5 |   when amount > 1000 to huge\n"
        "   |   ^^^^^^^^^^^^^^^^^^^^^^^^^^\n"
        "   = move it up, narrow what hides it, or remove it\n\n"
        "a.rules: 3 arms, 1 dead arm, 1 gap\n"
    )


def test_a_gap_does_not_fail_and_its_example_runs(rulelang):
    done = rulelang("prove", "a.rules", "--format", "json", files={"a.rules": RULES})
    (gap,) = json.loads(done.out)
    assert done.status == 0
    assert list(gap) == ["severity", "code", "message", "file", "line", "column", "hint", "example"]
    assert (gap["severity"], gap["code"], gap["line"]) == ("warning", "gap", 3)
    run = rulelang("run", "a.rules", "in.jsonl", files={"in.jsonl": json.dumps(gap["example"])})
    assert json.loads(run.out)["_port"] == "output"


def test_a_folder_of_sound_rules(rulelang):
    done = rulelang(
        "prove", ".", files={"a.rules": "route { when n > 1 to a else to b }", "b.rules": "set n = 1"}
    )
    assert done.status == 0
    assert done.out.splitlines() == [
        "a.rules: 2 arms, no dead arms, gaps or overlaps",
        "b.rules: 0 arms, no dead arms, gaps or overlaps",
    ]


def test_a_setting_or_now_can_change_the_verdict(rulelang):
    files = {"a.rules": 'route { when n > 5 to a when n == "$3" to b else to c }'}
    files["b.rules"] = 'input { t: moment } route { when t < now to a when t < "2020-01-01T00:00:00Z" to b }'
    assert rulelang("prove", "a.rules", files=files).status == 1
    assert rulelang("prove", "a.rules", "--currency", "$").status == 0
    assert rulelang("prove", "b.rules").status == 0
    assert rulelang("prove", "b.rules", "--now", "2026-01-01T00:00:00Z").status == 1


def test_it_cannot_start(rulelang):
    assert rulelang("prove", "missing.rules").status == 2
    assert rulelang("prove", "bad.rules", files={"bad.rules": "route {"}).status == 2
    done = rulelang("prove", "a.rules", "--param", "limt=1", files={"a.rules": RULES})
    assert (done.status, "did you mean `limit`?" in done.err) == (2, True)


def test_a_time_out_is_undecided(rulelang):
    done = rulelang("prove", "a.rules", "--timeout", "1e-9", files={"a.rules": RULES})
    assert done.status == 0
    assert done.out.endswith("a.rules: 3 arms, 1 undecided question\n")


def test_z3_loads_only_for_a_proof():
    code = "import sys, rulelang.cli.prove; print('z3' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "False\n"


def test_a_param_goes_to_the_files_that_have_it(rulelang):
    files = {"a.rules": RULES, "b.rules": "to output"}
    done = rulelang("prove", ".", "--param", "limit=100", files=files)
    assert done.status == 1 and "a.rules: 3 arms, 1 dead arm" in done.out and "b.rules: 0 arms" in done.out
    done = rulelang("prove", ".", "--param", "other=1")
    assert done.status == 2 and "no param `other`" in done.err
