import json
import re
import shutil
import subprocess
import zipfile

import pytest

import rulelang
from rulelang.formatter import format_source
from rulelang.source import Source
from tests.editors import EDITORS

EXTENSION = EDITORS / "vscode"
MANIFEST = json.loads((EXTENSION / "package.json").read_text(encoding="utf-8"))
SNIPPETS = json.loads((EXTENSION / "snippets.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("name", SNIPPETS)
def test_a_snippet_checks_and_is_formatted(name):
    body = "\n".join(SNIPPETS[name]["body"]).replace("\t", "  ") + "\n"
    text = re.sub(r"\$\{\d(?::([^}]*)|\|(\w+)[^}]*)\}", r"\1\2", body)
    rulelang.loads(text)
    assert format_source(Source(name, text)) == text


@pytest.mark.parametrize(
    ("setting", "command"),
    [("rulelang", "rulelang"), (".venv/bin/rulelang", "/project/.venv/bin/rulelang"), ("/opt/r", "/opt/r")],
)
def test_the_client_starts_restarts_and_stops_the_server(node, setting, command):
    events = node("activate.js", json.dumps({"setting": setting, "trusted": True, "installed": True}))
    assert json.loads(events) == [f"{command} lsp", "stop"] * 2


def test_the_client_says_when_the_command_is_missing(node):
    assert "set rulelang.path" in node("activate.js", json.dumps({"trusted": True, "installed": False}))


def test_nothing_is_started_in_a_workspace_that_is_not_trusted(node):
    assert json.loads(node("activate.js", json.dumps({"trusted": False, "installed": True}))) == []


RULES = "/project/my $(rules).rules"


@pytest.mark.parametrize(
    ("command", "picks", "done"),
    [
        ("test", [], ["save", ["rulelang", "test", RULES]]),
        ("ui", [], ["save", ["rulelang", "ui", RULES]]),
        (
            "run",
            [["/a.csv", "/b.csv"], ["/out"]],
            ["save", ["rulelang", "run", RULES, "/a.csv", "/b.csv", "-o", "/out/"]],
        ),
        ("run", [["/a.csv"]], []),
    ],
)
def test_a_command_saves_the_rules_and_runs_them(node, command, picks, done):
    asked = {"trusted": True, "installed": True, "command": f"rulelang.{command}", "picks": picks}
    assert asked["command"] in [each["command"] for each in MANIFEST["contributes"]["commands"]]
    assert json.loads(node("activate.js", json.dumps(asked))) == ["rulelang lsp", *done, "stop"]


def test_no_command_runs_in_a_workspace_that_is_not_trusted(node):
    asked = {"trusted": False, "installed": True, "command": "rulelang.test"}
    assert json.loads(node("activate.js", json.dumps(asked))) == [
        "rulelang runs only in a trusted workspace."
    ]


def test_enter_starts_a_new_line_even_while_suggestions_show():
    defaults = MANIFEST["contributes"]["configurationDefaults"]["[rulelang]"]
    assert defaults["editor.acceptSuggestionOnEnter"] == "off"


@pytest.mark.usefixtures("node")
def test_the_package_holds_all_that_the_manifest_names(needs, tmp_path):
    package = tmp_path / "rulelang.vsix"
    command = [needs(shutil.which("npm"), "npm"), "run", "package", "--", "--out", package]
    subprocess.run(command, cwd=EXTENSION, stdin=subprocess.DEVNULL, check=True, timeout=300)
    named = re.findall(r'"\./([^"]+)"', json.dumps(MANIFEST))
    wanted = {
        f"extension/{name}" for name in [*named, "commands.js", "node_modules/vscode-languageclient/node.js"]
    }
    with zipfile.ZipFile(package) as archive:
        assert wanted <= set(archive.namelist())
        assert not any("vscode-textmate" in name for name in archive.namelist())
    assert MANIFEST["version"] == rulelang.__version__
