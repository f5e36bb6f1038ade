"""A task's summary as rows that Spark can add up, and the whole run's summary from their sums."""

import pickle
from collections.abc import Iterable
from typing import Any

from rulelang.runtime.ports.reconciliation import Reconciliation
from rulelang.runtime.summary import Summary

_TOTALS = ("read", "delivered", "discarded", "errors")
_GROUPS = ("ports", "unmatched", "empty", "totals")


def counts_of(summary: Summary, partition: int) -> dict[str, int]:
    counts = {f"total {name}": getattr(summary, name) for name in _TOTALS}
    for group in _GROUPS:
        counts |= {f"{group} {key}": count for key, count in getattr(summary, group).items()}
    counts |= {f"hits {id}": count for id, count in summary.hits.taken()}
    if summary.engine_fault:
        counts[f"fault {summary.engine_fault}"] = 1
    sums = [(each.came, each.out, each.discarded, each.differences) for each in summary.reconciliations]
    if sums or summary.data_warnings:
        counts[f"details {partition:09} {pickle.dumps((sums, summary.data_warnings)).hex()}"] = 1
    return counts


def summary_of(summary: Summary, counts: Iterable[tuple[str, int]]) -> Summary:
    """`summary` is an empty one."""
    plan = summary.program.plan
    summary.reconciliations = [Reconciliation(each) for each in (plan.reconciles if plan else ())]
    summary.totals = {total.name: 0 for total in (plan.totals if plan else ())}
    for text, count in sorted(counts):
        group, _, key = text.partition(" ")
        if group == "total":
            setattr(summary, key, getattr(summary, key) + count)
        elif group == "fault":
            summary.engine_fault = key
        elif group == "details":
            _add_details(summary, *pickle.loads(bytes.fromhex(key.split()[1])))
        elif group == "hits":
            summary.hits.add({int(key): count})
        else:
            getattr(summary, group)[key] += count
    summary.warn()
    return summary


def _add_details(summary: Summary, sums: list[Any], warnings: list[Any]) -> None:
    summary.add_warnings(warnings)
    for reconciliation, (came, out, discarded, differences) in zip(
        summary.reconciliations, sums, strict=False
    ):
        reconciliation.add_sums(came, out, discarded)
        for cause, difference in differences.items():
            reconciliation.add_difference(cause, difference)
