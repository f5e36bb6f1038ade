"""Text that is given to `loads` reads only inside `base`."""

import pickle

import pytest

import rulelang

NAMING = {"rules": 'include "{}.rules"', "csv": 'case x using "{}.csv" {{ keys: k  value: v }}'}


@pytest.fixture
def base(folder):
    base = folder / "in"
    (base / "sub").mkdir(parents=True)
    (folder / "inner").mkdir()
    for place in (folder, folder / "inner", base):
        (place / "a.rules").write_text('set x = "2"')
        (place / "a.csv").write_text("k,v\n1,2\n")
    (base / "up").symlink_to(folder)
    for suffix in NAMING:
        (base / f"link.{suffix}").symlink_to(folder / f"a.{suffix}")
    return base


@pytest.mark.parametrize("text", NAMING.values())
@pytest.mark.parametrize("name", ["../a", "../inner/a", "../missing", "sub/../../a", "{}/a", "link", "up/a"])
def test_a_file_outside_is_refused(base, text, name, monkeypatch):
    text = text.format(name.format(base.parent))
    (base / "through.rules").write_text(text)
    monkeypatch.chdir(base)
    for given in (text, 'include "through.rules"'):
        for options in ({"base": base}, {}):
            with pytest.raises(rulelang.RulesError, match="outside the folder"):
                rulelang.loads(given, **options)


@pytest.mark.parametrize("text", NAMING.values())
@pytest.mark.parametrize("name", ["a", "sub/../a", "{}/a"])
def test_a_file_inside_is_read_even_if_base_is_a_link(base, text, name):
    rules = rulelang.loads(text.format(name.format(base)), base=base / "up" / "in")
    assert pickle.loads(pickle.dumps(rules)).apply({"k": "1"})[0].record["x"] == "2"


def test_what_the_caller_names_may_lie_anywhere(base):
    rules = rulelang.loads(NAMING["csv"].format("t"), base=base, tables={"t.csv": base.parent / "a.csv"})
    assert rules.apply({"k": "1"})[0].record["x"] == "2"
    (base / "r.rules").write_text('include "../a.rules"')
    assert rulelang.load(base / "r.rules").apply({})[0].record == {"x": "2"}
