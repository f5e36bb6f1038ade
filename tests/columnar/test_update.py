import io
from datetime import datetime

import pyarrow as pa
import pyarrow.parquet as pq

TABLE = pa.table({"name": ["a"], "at": [datetime(2026, 1, 1)], "bytes": [b"ab"], "n": [1], "tags": [["b"]]})


def updated(both, declared):
    pq.write_table(TABLE, file := io.BytesIO())
    both(f'{declared} update every text to concat(value, "!")', {"in.parquet": file.getvalue()}, "-o", "out")
    return pq.read_table("out/output.parquet").to_pylist()[0]


def test_every_text_leaves_the_other_columns_of_parquet_as_they_are(both):
    assert updated(both, "") == TABLE.to_pylist()[0] | {"name": "a!", "tags": ["b!"]}


def test_a_column_that_is_declared_text_is_rewritten(both):
    assert updated(both, "input { at: text }")["at"] == "2026-01-01T00:00:00!"
