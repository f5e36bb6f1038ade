import os
import shutil
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest
from starlette.testclient import TestClient

from rulelang.ui import server
from rulelang.ui.api import Api
from tests.ui.pages import DATA, RULES

ROOT = Path(__file__).parents[2]
ADDRESS = "http://127.0.0.1:9"  # the client below opens no socket
ORDERS = {name: (ROOT / "examples/orders" / name).read_text() for name in ("orders.rules", "orders.csv")}


def write(files):
    for name, content in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(content.encode() if isinstance(content, str) else content)


class Session:
    """The page's side of the requests, without a browser."""

    def __init__(self, rules, data):
        self.client = TestClient(server.application(Api(rules, data), 9, "secret"), ADDRESS)
        self.state = {"rules": rules, "data": data}
        if rules or data:
            self.state |= self("open")

    def post(self, name, **more):
        return self.client.post(f"/api/{name}?token=secret", json=self.state | more)

    def __call__(self, name, **more):
        response = self.post(name, **more)
        assert response.status_code == 200, response.text
        return response.json()

    def refusal(self, name, **more):
        response = self.post(name, **more)
        assert 400 < response.status_code < 500, response.text
        return "; ".join(filter(None, response.json().values()))

    def edit(self, action, node, **more):
        self.state["text"] = self("edit", edit={"action": action, "node": node, **more})["text"]
        return self.state["text"]


@pytest.fixture
def session(folder):
    def start(text=None, data=None, files=()):
        write(
            dict(files) | ({"r.rules": text} if text is not None else {}) | ({"in.csv": data} if data else {})
        )
        return Session("r.rules" * (text is not None), "in.csv" * bool(data))

    return start


@pytest.fixture(scope="package")
def browser(needs):
    from playwright.sync_api import sync_playwright

    program = needs(shutil.which("chromium") or shutil.which("google-chrome"), "Chromium")
    needs((server.STATIC / "main.js").exists(), "the page: run `npm run build` in editors/web")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def editor(browser, folder):
    """Starts `rulelang ui` and gives its page. A script error, or a request elsewhere, fails the test.

    RULELANG_COMMAND names an installed `rulelang` to try in place of this checkout's.
    """
    faults = []
    command = (
        [os.environ["RULELANG_COMMAND"]]
        if "RULELANG_COMMAND" in os.environ
        else [sys.executable, "-m", "rulelang"]
    )
    with ExitStack() as stack:
        context = stack.enter_context(browser.new_context(viewport={"width": 1280, "height": 800}))

        def start(*arguments, files=(), port=0):
            write(dict(files))
            words = [*command, "ui", *arguments, "--no-browser", "--port", str(port)]
            process = stack.enter_context(subprocess.Popen(words, stdout=subprocess.PIPE, text=True))
            stack.callback(process.kill)
            address, page = process.stdout.readline().strip(), context.new_page()
            own = address.partition("/?")[0]
            page.on("pageerror", faults.append)
            page.on(
                "console", lambda line: "Content Security Policy" in line.text and faults.append(line.text)
            )
            page.on("request", lambda request: request.url.startswith(own) or faults.append(request.url))
            page.goto(address)
            page.process = process
            return page

        yield start
    assert faults == []


@pytest.fixture
def page(editor):
    return editor("r.rules", "--data", "in.csv", files={"r.rules": RULES, "in.csv": DATA})
