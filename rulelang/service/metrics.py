"""The counts of `/metrics`. Where PROMETHEUS_MULTIPROC_DIR is set, they are those of all workers."""

import os
from functools import cache, lru_cache

from prometheus_client import CollectorRegistry, Counter, Histogram, generate_latest
from prometheus_client.multiprocess import MultiProcessCollector

from rulelang.service.decisions import Answer
from rulelang.service.versions import Version

MEDIA_TYPE = "text/plain; version=0.0.4; charset=utf-8"

_SECONDS = (0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.25, 1, 2.5, 5)
_KEPT_ARMS = 10_000


class Metrics:
    """The counters of one process."""

    def __init__(self) -> None:
        self._registry = registry = CollectorRegistry()

        def counter(name: str, meaning: str, *labels: str) -> Counter:
            return Counter(f"rulelang_{name}", meaning, labels, registry=registry)

        # Finding a series by its labels takes longer than counting in it.
        self._records = cache(
            counter("records", "Records, by what became of them.", "name", "outcome").labels
        )
        self._ports = cache(counter("outputs", "Records that came out, by port.", "name", "port").labels)
        self._arms = counter("arm_hits", "Times that an arm or a table's row was taken.", "name", "rule")
        self._arm = lru_cache(_KEPT_ARMS)(self._series_of_arm)
        self._refusals = counter("refusals", "Requests that got no decision, by HTTP status.", "status")
        meaning = "Seconds from a request's headers to its decision."
        seconds = Histogram(
            "rulelang_request_seconds", meaning, ["name"], registry=registry, buckets=_SECONDS
        )
        self._seconds = cache(seconds.labels)

    def _series_of_arm(self, version: Version, arm: int) -> Counter:
        return self._arms.labels(version.name, version.large_table(arm) or version.place(arm))

    def add(self, version: Version, answer: Answer, seconds: float) -> None:
        for outcome, count in answer.outcomes.items():
            self._records(version.name, outcome).inc(count)
        for port, count in answer.ports.items():
            self._ports(version.name, port).inc(count)
        for arm, count in answer.arms.items():
            self._arm(version, arm).inc(count)
        self._seconds(version.name).observe(seconds)

    def add_refusal(self, status: int) -> None:
        self._refusals.labels(status).inc()

    def forget_versions(self) -> None:
        """Let go of rules that may no longer be served."""
        self._arm.cache_clear()

    def text(self) -> bytes:
        registry = self._registry
        if "PROMETHEUS_MULTIPROC_DIR" in os.environ:
            MultiProcessCollector(registry := CollectorRegistry())  # type: ignore[no-untyped-call]
        return generate_latest(registry)
