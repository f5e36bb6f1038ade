"""Accounting for an amount: what came in, what went out, and why the two differ."""

from collections.abc import Callable, Iterable, Sequence
from decimal import Decimal
from typing import Any

from msgspec import Struct

from rulelang.formats.base import BadRecord
from rulelang.interpreter.frame import EvalContext, as_seen
from rulelang.ir.ports import Reconcile
from rulelang.runtime.ports.held import Account
from rulelang.values.convert import as_number, from_python
from rulelang.values.errors import EvalError
from rulelang.values.numbers import EXACT, ZERO, tidy
from rulelang.values.paths import Record, found_at
from rulelang.values.settings import Settings

FAILED, IDLE, CHANGED, UNREADABLE = (
    "errors",
    "sources that spawned nothing",
    "amounts that changed",
    "amounts that cannot be read",
)
FIRST_ROWS = 5


def account_of(
    reconcile: Reconcile, record: Record | BadRecord, context: EvalContext, settings: Settings, cause: str
) -> Account:
    """For the record that has just been run."""
    account = Account(context.position, None, ZERO, ZERO, cause)
    if isinstance(record, dict):
        try:
            came = found_at(record, reconcile.field)
            account.came = as_number(from_python(as_seen(came, context, settings.nulls)), settings) or ZERO
        except EvalError:
            pass
    takes_all = False
    for port, values, is_extra in context.probed if cause != FAILED else ():
        if is_extra:
            continue
        if port is not None:
            account.out = EXACT.add(account.out, values[reconcile.slot] or ZERO)
        elif (taken := values.get(reconcile.slot)) is None:
            takes_all = True
        else:
            account.discarded = EXACT.add(account.discarded, taken)
    if takes_all:
        account.discarded = EXACT.add(account.discarded, account.came or ZERO)
    return account


class Difference(Struct):
    """The input records that differ for one cause."""

    amount: Decimal = ZERO
    records: int = 0
    first: list[tuple[str, int]] = []  # each with its file


class Reconciliation:
    """The sums of one `reconcile` so far."""

    def __init__(self, reconcile: Reconcile) -> None:
        self.reconcile = reconcile
        self.came = self.out = self.discarded = ZERO
        self.differences: dict[str, Difference] = {}

    @property
    def records(self) -> int:
        """How many input records differ."""
        return sum(each.records for each in self.differences.values())

    @property
    def difference(self) -> Decimal:
        return EXACT.subtract(self.came, EXACT.add(self.out, self.discarded))

    def add_sums(self, came: Decimal, out: Decimal, discarded: Decimal) -> None:
        self.came, self.out = EXACT.add(self.came, came), EXACT.add(self.out, out)
        self.discarded = EXACT.add(self.discarded, discarded)

    def add(self, accounts: Iterable[Account], place: Callable[[int], tuple[str, int]]) -> None:
        for each in accounts:
            self.add_sums(each.came or ZERO, each.out, each.discarded)
            amount = EXACT.subtract(each.came or ZERO, EXACT.add(each.out, each.discarded))
            if amount or each.came is None:
                first = [place(each.position)]
                self.add_difference(
                    UNREADABLE if each.came is None else each.cause, Difference(amount, 1, first)
                )

    def add_difference(self, cause: str, more: Difference) -> None:
        found = self.differences.setdefault(cause, Difference())
        found.amount, found.records = EXACT.add(found.amount, more.amount), found.records + more.records
        found.first += more.first[: FIRST_ROWS - len(found.first)]

    def to_dict(self) -> dict[str, Any]:
        sums = {"in": self.came, "out": self.out, "discarded": self.discarded, "difference": self.difference}
        causes = [
            {
                "cause": cause,
                "difference": tidy(each.amount),
                "records": each.records,
                "first": _places(each.first),
            }
            for cause, each in self.differences.items()
        ]
        found = {
            "field": ".".join(self.reconcile.field),
            **{name: tidy(value) for name, value in sums.items()},
        }
        return found | {"records": self.records} | ({"causes": causes} if causes else {})


def _places(first: Sequence[tuple[str, int]]) -> list[dict[str, Any]]:
    return [{"file": file, "row": row} for file, row in first]
