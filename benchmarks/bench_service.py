"""The decision service on one core, against OPA with the same policy. It needs `opa` and `wrk`."""

import json
import os
import re
import socket
import statistics
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple
from urllib.request import Request, urlopen

from benchmarks.harness import RULELANG, Result

RULES = """
input { amount: number  country: text  status: text }
route {
  when status == "void" discard
  when amount > 1000 to review
  when country in ["DE", "FR"] to eu
  else to standard
}
"""
POLICY = """
package orders
decision := [] if input.status == "void"
else := [{"port": "review", "record": input}] if input.amount > 1000
else := [{"port": "eu", "record": input}] if input.country in {"DE", "FR"}
else := [{"port": "standard", "record": input}]
"""
RECORD = {"id": "A-1042", "amount": 150.5, "country": "FR", "status": "paid"}
CONNECTIONS = 16
ROUNDS = 3


class Load(NamedTuple):
    """What one run of wrk found."""

    requests: int
    microseconds: float  # of the server's core, for each request
    p99: float  # in milliseconds


class Server(NamedTuple):
    """A running server, with wrk's script for it."""

    pid: int
    url: str
    script: Path

    def load(self, seconds: int) -> Load:
        flags = ["-t1", f"-c{CONNECTIONS}", f"-d{seconds}s", "-s", str(self.script)]
        said = subprocess.check_output(_on_core(-1, ["wrk", *flags, self.url]), text=True)
        assert "Non-2xx" not in said and "Socket errors" not in said, said
        requests, duration, p99 = map(int, said.split()[-3:])
        return Load(requests, duration / requests, p99 / 1000)

    def mebibytes(self) -> float:
        return int(re.findall(r"VmRSS:\s*(\d+)", Path(f"/proc/{self.pid}/status").read_text())[0]) / 1024


def _on_core(number: int, command: Sequence[str]) -> list[str]:
    return ["taskset", "-c", str(sorted(os.sched_getaffinity(0))[number]), *command]


@contextmanager
def _serving(folder: Path, command: Sequence[str], path: str, body: Any, key: str) -> Iterator[Server]:
    """`{port}` in the command stands for a free one, and `key` is that of the outputs in a reply."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    url, script = f"http://127.0.0.1:{port}{path}", folder / f"{port}.lua"
    script.write_text(
        f'wrk.method = "POST"\nwrk.body = [[{json.dumps(body)}]]\n'
        'wrk.headers["Content-Type"] = "application/json"\n'
        "function done(all, latency) print(all.requests, all.duration, latency:percentile(99)) end\n"
    )
    words = _on_core(0, [word.format(port=port) for word in command])
    with subprocess.Popen(words, cwd=folder, stdout=subprocess.DEVNULL) as process:
        try:
            request, reply = Request(url, json.dumps(body).encode(), {"Content-Type": "application/json"}), {}
            while not reply and process.poll() is None:
                time.sleep(0.1)
                with suppress(OSError), urlopen(request) as answer:
                    reply = json.load(answer)
            assert reply[key] == [{"port": "eu", "record": RECORD}], reply
            yield Server(process.pid, url, script)
        finally:
            process.terminate()


def measure(folder: Path, scale: float) -> Iterator[Result]:
    (folder / "orders.rules").write_text(RULES)
    (folder / "orders.rego").write_text(POLICY)
    serve = [*RULELANG, "serve", "orders.rules", "--port", "{port}"]
    opa = (
        "opa run --server --skip-version-check --log-level error --addr 127.0.0.1:{port} orders.rego".split()
    )
    seconds = max(round(5 * scale), 1)
    with (
        _serving(folder, serve, "/v1/orders", RECORD, "outputs") as ours,
        _serving(folder, opa, "/v1/data/orders/decision", {"input": RECORD}, "result") as theirs,
    ):
        rounds = [(ours.load(seconds), theirs.load(seconds)) for _ in range(ROUNDS)]
        own, other = (
            Load(*map(statistics.median, zip(*each, strict=True))) for each in zip(*rounds, strict=True)
        )
        yield Result("the service, for each request", own.microseconds, "OPA", other.microseconds, "µs", 1)
        yield Result("its 99th percentile", own.p99, "OPA", other.p99, "ms")
        before, requests = ours.mebibytes(), 0
        while requests < 1_000_000 * scale:
            requests += ours.load(seconds).requests
        yield Result(
            f"its memory after {requests:,} more", ours.mebibytes(), "before them", before, "MiB", 1.1
        )
