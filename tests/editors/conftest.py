import json
import os
import shutil
import subprocess
import sysconfig
from pathlib import Path

import pytest

from tests.editors import EDITORS


@pytest.fixture(scope="session")
def node(needs):
    """Runs a script of this folder, which can load the extension's packages."""
    program = needs(shutil.which("node"), "Node.js")
    needs((EDITORS / "vscode" / "node_modules").is_dir(), "`npm install` to have run in editors/vscode")

    def run(script, stdin=""):
        command = [program, Path(__file__).with_name(script), EDITORS / "vscode"]
        done = subprocess.run(command, input=stdin, capture_output=True, encoding="utf-8", timeout=120)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


@pytest.fixture(scope="session")
def editor(needs, tmp_path_factory):
    """Runs Vim script in a headless `vim` or `nvim` with our plug-in, and gives `g:result`."""

    def run(name, path, script):
        program = needs(shutil.which(name), name)
        home = tmp_path_factory.mktemp(name)
        (home / "vimrc").write_text(
            "set nocompatible encoding=utf-8 packpath=$VIMRUNTIME\n"
            f"let &runtimepath = '{EDITORS / 'vim'},' . $VIMRUNTIME\n"
            "filetype plugin indent on\nsyntax on\n"
        )
        (home / "script.vim").write_text(
            f"{script}\ncall writefile([json_encode([g:result, v:errmsg])], '{home / 'result'}')\n",
            encoding="utf-8",
        )
        mode = "--headless" if name == "nvim" else "-es"
        setup = ["-n", "-i", "NONE", "-u", home / "vimrc"]
        folders = {f"XDG_{kind}_HOME": str(home) for kind in ("CONFIG", "DATA", "STATE")}
        scripts = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
        done = subprocess.run(
            [program, mode, *setup, "-S", home / "script.vim", "+qa!", path],
            env={**os.environ, **folders, "PATH": scripts},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=120,
        )
        assert (home / "result").exists(), done.stderr
        result, error = json.loads((home / "result").read_text(encoding="utf-8"))
        assert not error
        return result

    return run
