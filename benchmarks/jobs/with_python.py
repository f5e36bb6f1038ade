"""The orders job as a plain script, or with zen-engine deciding: `with_python.py INPUT FOLDER [zen]`."""

import csv
import re
import sys
from contextlib import ExitStack
from datetime import UTC, datetime
from decimal import ROUND_HALF_UP, Decimal
from pathlib import Path

SINCE = datetime(2026, 5, 2, tzinfo=UTC)
is_test_address = re.compile(r"@mail\.test$").search


def by_hand(placed_at, country, email, sku, amount):
    amount = Decimal(amount)
    added = [*sku.split("-", 2), "gold" if amount >= 2000 else "silver" if amount >= 500 else "bronze"]
    if amount > 1000 and (not email or is_test_address(email)):
        return "review", added
    if country in ("DE", "FR") and datetime.fromisoformat(placed_at) >= SINCE:
        return "eu", [*added, (amount * Decimal("0.19")).quantize(Decimal("0.01"), ROUND_HALF_UP)]
    return "standard", added


def by_zen():
    import zen

    expression = zen.compile_expression("""[
        number(amount) > 1000 and (email == '' or matches(email, '@mail[.]test$')) ? 'review'
            : country in ['DE', 'FR'] and d(placed_at) >= d('2026-05-02T00:00:00Z') ? 'eu' : 'standard',
        split(sku, '-'),
        number(amount) >= 2000 ? 'gold' : number(amount) >= 500 ? 'silver' : 'bronze',
        round(number(amount) * 0.19, 2)
    ]""")

    def decide(*cells):
        record = dict(zip(("placed_at", "country", "email", "sku", "amount"), cells, strict=True))
        port, pieces, tier, vat = expression.evaluate(record)
        return port, [*pieces, tier, *([vat] if port == "eu" else [])]

    return decide


source, folder = map(Path, sys.argv[1:3])
folder.mkdir(exist_ok=True)
decide = by_zen() if sys.argv[3:] else by_hand
with ExitStack() as stack:
    rows = csv.reader(stack.enter_context(source.open(newline="")))
    header, writers = [*next(rows), "family", "model", "size", "tier"], {}
    for port in ("review", "eu", "standard"):
        writers[port] = csv.writer(
            stack.enter_context((folder / f"{port}.csv").open("w")), lineterminator="\n"
        )
        writers[port].writerow([*header, "vat"] if port == "eu" else header)
    for row in rows:
        port, added = decide(*row[1:6])
        writers[port].writerow(row + added)
