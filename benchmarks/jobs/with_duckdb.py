"""The jobs as one pass of hand-written SQL: `with_duckdb.py INPUT FOLDER`."""

import sys
from pathlib import Path

import duckdb

ORDERS = """
    SELECT *,
        split_part(sku, '-', 1) AS family, split_part(sku, '-', 2) AS model, split_part(sku, '-', 3) AS size,
        CASE WHEN amount >= 2000 THEN 'gold' WHEN amount >= 500 THEN 'silver' ELSE 'bronze' END AS tier,
        CASE
            WHEN amount > 1000 AND (email IS NULL OR regexp_matches(email, '@mail\\.test$')) THEN 'review'
            WHEN country IN ('DE', 'FR')
                AND CAST(placed_at AS TIMESTAMP) >= TIMESTAMP '2026-06-01' - INTERVAL 30 DAY THEN 'eu'
            ELSE 'standard'
        END AS port
    FROM {source}
"""
LOG = r"""
    SELECT *, CASE
        WHEN level IN ('ERROR', 'FATAL') THEN 'alerts'
        WHEN contains(message, 'timeout') THEN 'slow'
        ELSE 'rest'
    END AS port
    FROM (
        SELECT unnest(
            regexp_extract(line, '^(\S+) (\w+) ([\w-]+): (.*)$', ['at', 'level', 'service', 'message'])
        )
        FROM read_csv(
            $1, columns = {line: 'VARCHAR'}, delim = '\x01', quote = '', header = false, auto_detect = false
        )
    )
"""
COLUMNS = "{order_id: 'VARCHAR', placed_at: 'VARCHAR', country: 'VARCHAR', email: 'VARCHAR', sku: 'VARCHAR',"
COLUMNS += " amount: 'DECIMAL(18, 2)', channel: 'VARCHAR', note: 'VARCHAR'}"
SOURCES = {
    ".csv": f"read_csv($1, columns = {COLUMNS}, header = true, auto_detect = false)",
    ".jsonl": f"read_ndjson($1, columns = {COLUMNS})",
    ".parquet": "read_parquet($1)",
}

source, folder = map(Path, sys.argv[1:])
folder.mkdir(exist_ok=True)
is_log = source.suffix == ".log"
query = LOG if is_log else ORDERS.format(source=SOURCES[source.suffix])
vat = "" if is_log else ", CASE WHEN port = 'eu' THEN round(amount * 0.19, 2) END AS vat"
format = "json" if source.suffix in (".log", ".jsonl") else source.suffix[1:]
options = f"FORMAT {format}, PARTITION_BY port, OVERWRITE"
duckdb.execute(f"COPY (SELECT *{vat} FROM ({query})) TO '{folder}' ({options})", [str(source)])
