"""The reference pages are held against the code that they describe."""

import json
import re
import runpy

import pytest

import rulelang
from rulelang.checker import options
from rulelang.cli import COMMANDS, group
from tests.docs.pages import MANUAL, ROOT, read

DOCS = ROOT / "docs"
DIAGNOSTICS = read(DOCS / "diagnostics.md")


def test_the_function_reference_is_fresh():
    fresh = runpy.run_path(str(DOCS / "make_functions.py"))["page"]()
    assert read(DOCS / "functions.md") == fresh, "run `python docs/make_functions.py`"


def declared_codes():
    declaration = (
        r'\b(?:Message|Diagnostic|_warning)\(\s*(?:"(?:error|warning|info)",\s*)?"(?!warning")([a-z-]+)"'
    )
    return {code for path in ROOT.glob("rulelang/**/*.py") for code in re.findall(declaration, read(path))}


def test_the_documented_codes_are_those_of_the_package():
    assert set(re.findall(r"^\| `([a-z-]+)` \|", DIAGNOSTICS, re.MULTILINE)) == declared_codes()


@pytest.mark.parametrize(
    ("code", "example"), re.findall(r"^\| `([a-z-]+)` \| `(.+?)` \|", DIAGNOSTICS, re.MULTILINE)
)
def test_the_example_of_a_code_draws_it_and_no_other(code, example, rulelang):
    done = rulelang("check", "a.rules", "--format", "json", files={"a.rules": example})
    assert [diagnostic["code"] for diagnostic in json.loads(done.out)] == [code]


@pytest.mark.parametrize("name", COMMANDS)
def test_each_command_and_its_flags_are_documented(name):
    assert f"`rulelang {name}" in read(DOCS / "command.md")
    mentioned = set(re.findall(r"(?<![\w-])--?[a-z][a-z-]*", "".join(map(read, MANUAL))))
    params = group.get_command(None, name).params
    flags = [each.opts for each in params if each.param_type_name == "option" and not each.hidden]
    assert [spellings for spellings in flags if mentioned.isdisjoint(spellings)] == []


def test_each_option_of_split_and_spawn_is_documented():
    page = read(DOCS / "language.md")
    assert [name for name in options.SPLIT | options.SPAWN if f"| `{name}:` |" not in page] == []


@pytest.mark.parametrize(
    ("page", "known"),
    [
        ("formats.md", options.FILE),
        ("across-records.md", options.PORT),
        ("rule-tables.md", options.CASE_TABLE),
    ],
)
def test_each_other_option_is_documented(page, known):
    assert [name for name in known if f"| `{name}: " not in read(DOCS / page)] == []


def test_each_name_of_the_api_is_documented():
    methods = [name for name in vars(rulelang.Rules) if not name.startswith("_")]
    assert {*rulelang.__all__, *methods} - set(re.findall(r"\w+", read(DOCS / "python.md"))) == set()
