"""`keys: COLUMN in LIST` on columns: the items of each record's list that a table's cells name."""

import polars as pl
from polars import Series

from rulelang.columnar.batch_state import check_fan_out
from rulelang.columnar.expressions import ColumnEvaluator
from rulelang.columnar.lookups import SEVERAL, ColumnLookup
from rulelang.columnar.python_values import items_of
from rulelang.columnar.series import INDEX, TRUE, arange, broadcast, gathered, true
from rulelang.columnar.vectors import Values, Vector

_NO_ITEMS = pl.DataFrame(schema={"row": INDEX, "number": INDEX, "place": INDEX})


def named_items(
    evaluator: ColumnEvaluator, lists: Values, lookup: ColumnLookup, only_first: bool
) -> pl.DataFrame:
    """A record's position (`row`), and the `number` of each key in its list. `place` grows along the list.

    Records often share a list, as those of one node do, so each list is looked through once.
    """
    found, rows = [_NO_ITEMS], evaluator.rows
    for part in lists:
        if part.kind != "list" or not part.objects:
            continue
        records = pl.DataFrame({"row": rows.positions(), "list": broadcast(part.data, len(rows))})
        distinct = records["list"].unique().drop_nulls()
        check_fan_out(int(gathered(part.objects.lengths(), distinct).sum()))
        owners, items, unfit = items_of(Vector("list", distinct, objects=part.objects))
        if not len(owners):
            continue
        owners = gathered(distinct, owners)
        numbers, undecided = lookup.positions(items, broadcast(TRUE, len(owners)))
        is_odd = undecided | true(numbers == SEVERAL)
        if (is_odd := is_odd if unfit is None else is_odd | unfit).any():
            evaluator.mark_fallback(true(records["list"].is_in(owners.filter(is_odd).implode())))
        named = pl.DataFrame({"list": owners, "number": numbers, "place": arange(0, len(owners))})
        named = named.drop_nulls().unique("list" if only_first else ["list", "number"], keep="first")
        if not only_first:
            check_fan_out(int(records.join(named.group_by("list").len(), "list")["len"].cast(pl.Int64).sum()))
        found.append(records.join(named, "list").drop("list"))
    return pl.concat(found, rechunk=True)


def of_earliest_items(pairs: pl.DataFrame, numbers: Series, items: pl.DataFrame) -> pl.DataFrame:
    """Of each record's pairs, those whose key comes first in its list. `numbers` has each arm's key."""
    placed = pairs.with_columns(number=gathered(numbers, pairs["arm"])).join(items, ["row", "number"], "left")
    place = pl.col("place").fill_null(SEVERAL)  # an empty key comes last
    return placed.filter(place == place.min().over("row")).select("row", "arm")
