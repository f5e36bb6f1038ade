"""The counts of `/metrics`. Where PROMETHEUS_MULTIPROC_DIR is set, they are those of all workers."""

import asyncio
import collections
import os
from itertools import chain

from prometheus_client import CollectorRegistry, Counter, Histogram, generate_latest
from prometheus_client.multiprocess import MultiProcessCollector

from rulelang.service.decisions import Answer
from rulelang.service.versions import Version

MEDIA_TYPE = "text/plain; version=0.0.4; charset=utf-8"

_BUCKETS = (0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.25, 1, 2.5, 5)
# Counting each request by itself would add a fifth to its time, so those of this long are counted together.
_WAIT_SECONDS = 0.05


class Metrics:
    """The counters of one process. Use them on its event loop."""

    def __init__(self) -> None:
        self._registry = registry = CollectorRegistry()
        self._waiting: dict[Version, list[tuple[Answer, float]]] = {}

        def counter(name: str, meaning: str, *labels: str) -> Counter:
            return Counter(f"rulelang_{name}", meaning, labels, registry=registry)

        self._records = counter("records", "Records, by what became of them.", "name", "outcome")
        self._ports = counter("outputs", "Records that came out, by port.", "name", "port")
        self._arms = counter("arm_hits", "Times that an arm or a table's row was taken.", "name", "rule")
        self._refusals = counter("refusals", "Requests that got no decision, by HTTP status.", "status")
        meaning = "Seconds from a request's headers to its decision."
        self._seconds = Histogram(
            "rulelang_request_seconds", meaning, ["name"], registry=registry, buckets=_BUCKETS
        )

    def add(self, version: Version, answer: Answer, seconds: float) -> None:
        if not self._waiting:
            asyncio.get_running_loop().call_later(_WAIT_SECONDS, self._count)
        self._waiting.setdefault(version, []).append((answer, seconds))

    def _count(self) -> None:
        while self._waiting:
            version, waiting = self._waiting.popitem()
            name, answers = version.name, [answer for answer, _ in waiting]
            for outcome, count in collections.Counter(chain(*[each.outcomes for each in answers])).items():
                self._records.labels(name, outcome).inc(count)
            for port, count in collections.Counter(chain(*[each.ports for each in answers])).items():
                self._ports.labels(name, port).inc(count)
            for arm, count in collections.Counter(chain(*[each.arms for each in answers])).items():
                self._arms.labels(name, version.large_table(arm) or version.place(arm)).inc(count)
            observe = self._seconds.labels(name).observe
            for _, seconds in waiting:
                observe(seconds)

    def add_refusal(self, status: int) -> None:
        self._refusals.labels(status).inc()

    async def text(self) -> bytes:
        self._count()
        registry = self._registry
        if "PROMETHEUS_MULTIPROC_DIR" in os.environ:
            await asyncio.sleep(4 * _WAIT_SECONDS)  # for the other workers to count what they have answered
            MultiProcessCollector(registry := CollectorRegistry())  # type: ignore[no-untyped-call]
        return generate_latest(registry)
