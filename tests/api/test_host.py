"""The library leaves the program that uses it as it was."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

from rulelang.io.files.atomic_outputs import write_whole


def python(script):
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=100)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_the_recursion_limit_stays_and_the_deepest_rules_still_run():
    script = """
import sys, rulelang
deep = "abs(" * 190 + "a" + ")" * 190
rules = rulelang.loads("route { when true { " * 90 + "set c = 1" + " } }" * 90 + f" set b = {deep}")
print(rules.apply({"a": -1})[0].record["b"], rules.run([{"a": -2}]).ports["output"][0]["b"])
print(rulelang.expression(deep)({"a": -3}), rules.explain({"a": 1}).error, sys.getrecursionlimit())
"""
    assert python(script) == "1 2\n3 None 1000\n"


def test_a_file_can_be_saved_off_the_main_thread(folder):
    with ThreadPoolExecutor() as pool:
        pool.submit(write_whole, "a.rules", b"to a").result()
    assert (folder / "a.rules").read_text() == "to a"


def test_a_forked_worker_never_hangs(needs):
    needs(sys.platform == "linux", "fork")
    script = """
import multiprocessing, polars, rulelang
rules, frame = rulelang.loads("set b = a + 1"), polars.DataFrame({"a": range(20_000)})
table = frame.to_arrow()
rules.run(frame)
def work():
    print(len(rules.run(table).ports["output"]))
    try:
        rules.run(frame)
    except RuntimeError as error:
        print("spawn" in str(error))
worker = multiprocessing.get_context("fork").Process(target=work)
worker.start()
worker.join()
"""
    assert python(script) == "20000\nTrue\n"


def test_check_with_data_takes_params(rulelang):
    files = {"r.rules": "param lim: number  require a < lim", "in.csv": "a\n1\n"}
    command = ["check", "--strict", "r.rules", "--data", "in.csv"]
    assert "pass --param lim=VALUE" in rulelang(*command, files=files).err
    assert rulelang(*command, "--param", "lim=5").status == 0
    assert "would fail" in rulelang(*command, "--param", "lim=0").err


def test_loading_changes_no_warning_filter_and_leaves_the_collector_on():
    script = r"""
import gc, sys, warnings, rulelang
from rulelang.values.patterns import Pattern
rules = "split t matching /(?<a>%s)/ split t by /%s/ into b, c"
rulelang.loads(rules % ("a", "a"))
warnings.simplefilter("error")
filters, changed = warnings.filters, set()
sys.setprofile(lambda *_: changed.add(warnings.filters is not filters or not gc.isenabled()))
for source in ("[a-z]", "[[a]", "[a&&b]", "[+--]", "[a||b]", "[a~~b]", "[[:alpha:]]", "(?#[)[][a||b]"):
    rulelang.loads(rules % (source, source))
    Pattern(source).structure()
print(changed)
"""
    assert python(script) == "{False}\n"
