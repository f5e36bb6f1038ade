import http.client
import json
import os
import subprocess
import sys
import time
from contextlib import ExitStack, closing
from dataclasses import dataclass
from decimal import Decimal

import pytest


@dataclass
class Reply:
    status: int
    headers: http.client.HTTPMessage
    text: str

    @property
    def json(self):
        return json.loads(self.text, parse_float=Decimal)


class Served:
    """A `rulelang serve` on a free port. `setup` is Python that runs first in its process."""

    def __init__(self, folder, arguments, setup, environment):
        start = f"from rulelang import cli, limits\n{setup}\ncli.main()"
        self.errors = folder / "stderr.txt"
        with self.errors.open("w") as errors:
            self.process = subprocess.Popen(
                [sys.executable, "-c", start, "serve", *arguments, "--port", "0"],
                cwd=folder,
                env=os.environ | environment,
                stdout=subprocess.PIPE,
                stderr=errors,
                text=True,
            )
        address = self.process.stdout.readline()
        assert address.startswith("http://127.0.0.1:"), self.errors.read_text()
        self.port = int(address.rpartition(":")[2])

    def connect(self):
        return http.client.HTTPConnection("127.0.0.1", self.port, timeout=120)

    def __call__(self, path, body=None, method=None, **headers):
        with closing(self.connect()) as connection:
            data = json.dumps(body) if isinstance(body, dict | list) else body
            named = {name.replace("_", "-"): value for name, value in headers.items()}
            method = method or ("GET" if body is None else "POST")
            connection.request(method, path, data, {"Content-Type": "application/json"} | named)
            reply = connection.getresponse()
            return Reply(reply.status, reply.headers, reply.read().decode())

    def close(self):
        self.process.terminate()
        self.process.communicate(timeout=60)
        assert "Traceback" not in self.errors.read_text()


@pytest.fixture(scope="module")
def lasting(tmp_path_factory):
    """As `serve`, for all the tests of a file."""
    yield from _starter(tmp_path_factory.mktemp("served"))


@pytest.fixture
def serve(folder):
    yield from _starter(folder)


def _starter(folder):
    def start(files, *arguments, setup="", **environment):
        for name, text in files.items():
            (folder / name).write_text(text, encoding="utf-8")
        rules = [name for name in files if name.endswith(".rules")]
        return stack.enter_context(closing(Served(folder, [*rules, *arguments], setup, environment)))

    with ExitStack() as stack:
        yield start


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)
