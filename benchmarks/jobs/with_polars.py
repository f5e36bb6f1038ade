"""The orders job in hand-written Polars: `with_polars.py INPUT FOLDER`."""

import sys
from datetime import datetime
from decimal import Decimal
from pathlib import Path

import polars as pl

source, folder = map(Path, sys.argv[1:])
folder.mkdir(exist_ok=True)
amount, email = pl.col("amount").cast(pl.Decimal(18, 4)), pl.col("email")
is_recent = pl.col("placed_at").str.to_datetime("%Y-%m-%dT%H:%M:%SZ") >= datetime(2026, 5, 2)
tier = pl.when(amount >= 2000).then(pl.lit("gold")).when(amount >= 500).then(pl.lit("silver"))
port = (
    pl.when((amount > 1000) & (email.is_null() | email.str.contains(r"@mail\.test$")))
    .then(pl.lit("review"))
    .when(pl.col("country").is_in(["DE", "FR"]) & is_recent)
    .then(pl.lit("eu"))
    .otherwise(pl.lit("standard"))
)
pieces = pl.col("sku").str.splitn("-", 3).struct.rename_fields(["family", "model", "size"]).struct.unnest()
routed = pl.scan_csv(source, infer_schema=False).with_columns(
    pieces, tier=tier.otherwise(pl.lit("bronze")), port=port
)
sinks = []
for name in ("review", "eu", "standard"):
    own = routed.filter(pl.col("port") == name).drop("port")
    if name == "eu":
        own = own.with_columns(vat=(amount * Decimal("0.19")).round(2, "half_away_from_zero"))
    sinks.append(own.sink_csv(folder / f"{name}.csv", lazy=True))
pl.collect_all(sinks)
