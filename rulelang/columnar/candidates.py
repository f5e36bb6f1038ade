"""The arms that can match each record, by a choice's keys and by an index on its table's tests."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, partial
from itertools import chain

import polars as pl
from polars import Series

from rulelang.columnar import calls, decimals
from rulelang.columnar.batch_state import MAX_ROWS, check_fan_out
from rulelang.columnar.expressions import ColumnEvaluator
from rulelang.columnar.kernels.text import comparable
from rulelang.columnar.list_keys import named_items, of_earliest_items
from rulelang.columnar.lookups import SEVERAL, ColumnLookup
from rulelang.columnar.python_values import vector_from_python
from rulelang.columnar.reading import read_as
from rulelang.columnar.series import (
    FALSE,
    INDEX,
    any_of,
    broadcast,
    gathered,
    greatest,
    indexes,
    is_not_null,
    mask_of,
    scalar,
    true,
)
from rulelang.columnar.table_counts import StrayKeys
from rulelang.columnar.vectors import Values, Vector
from rulelang.ir import statements as st
from rulelang.ir.keys import KeyIndex
from rulelang.ir.row_index import NeedleIndex, RangeIndex, row_index
from rulelang.ir.row_tests import Guard
from rulelang.values.lookup import kind_of
from rulelang.values.settings import Settings

NO_PAIRS = pl.DataFrame(schema={"row": INDEX, "arm": INDEX})


class Postings:
    """Numbered lists of the positions of arms."""

    def __init__(self, lists: Sequence[Sequence[int]]) -> None:
        self._lengths = Series(list(map(len, lists)), dtype=pl.Int64)
        self._starts = self._lengths.cum_sum() - self._lengths
        self._arms = Series(list(chain.from_iterable(lists)), dtype=INDEX)

    def pairs(self, rows: Series, numbers: Series) -> pl.DataFrame:
        """Each record with each arm in the list of its number."""
        lengths = gathered(self._lengths, numbers)
        check_fan_out(int(lengths.sum()))
        frame = pl.DataFrame({"row": rows, "at": gathered(self._starts, numbers), "count": lengths})
        frame = frame.filter(lengths > 0)
        if greatest(lengths) > 1:
            frame = frame.select("row", at=pl.int_ranges("at", pl.col("at") + pl.col("count"))).explode("at")
        return pl.DataFrame({"row": frame["row"], "arm": gathered(self._arms, frame["at"])})


class _Ranges:
    """A RangeIndex as columns."""

    def __init__(self, index: RangeIndex) -> None:
        self._width, self._cells = index.width, Postings(index.cells)
        self._starts = Series(index.starts, dtype=pl.Int64)
        self._bounds, self._unfit = vector_from_python(index.bounds)

    def pairs(self, groups: pl.DataFrame, subject: Vector) -> tuple[pl.DataFrame, Series]:
        """The pairs, and where a value cannot be placed among the bounds."""
        bounds, values = self._bounds[0], subject
        if subject.kind == "number":
            bounds, values = decimals.aligned(bounds, subject)
        edges, data = bounds.data, gathered(values.data, groups["row"])
        if self._unfit is not None or edges.null_count():
            return NO_PAIRS, broadcast(~FALSE, len(groups))
        if subject.kind == "number" and bounds.fits(2**62) and values.fits(2**62):
            edges, data = edges.cast(pl.Int64), data.cast(pl.Int64)
        segments = broadcast(scalar(self._width - 1, pl.Int64), len(groups))
        if subject.kind != "null":
            at = edges.search_sorted(data, side="left").cast(pl.Int64)
            is_bound = true(gathered(edges.extend_constant(None, 1), at) == data)
            segments = (at * 2 + is_bound.cast(pl.Int64)).zip_with(is_not_null(data), segments)
        places = groups["arm"].cast(pl.Int64) * self._width + segments
        lost = gathered(is_not_null(subject.data), groups["row"]) & ~is_not_null(data)
        cells = self._starts.search_sorted(places, side="right") - 1
        return self._cells.pairs(groups["row"].filter(~lost), cells.filter(~lost)), lost


class _Needles:
    """A NeedleIndex as columns. All the needles are sought in one pass."""

    def __init__(self, index: NeedleIndex) -> None:
        self._folds, self._needles = index.folds, Series(index.needles, dtype=pl.String)
        self._lists = Postings(list(index.filed.values()))
        texts = [(group, index.needles[at] if at < len(index.needles) else "") for group, at in index.filed]
        self._filed = pl.DataFrame(texts, {"arm": INDEX, "needle": pl.String}, orient="row").with_row_index(
            "list"
        )

    def pairs(self, groups: pl.DataFrame, subject: Vector) -> tuple[pl.DataFrame, Series]:
        found = groups.with_columns(needle=pl.lit("")).head(len(groups) * (self._filed["needle"] == "").any())
        if subject.kind == "text" and len(self._needles):
            texts = gathered(comparable(subject, self._folds), groups["row"])
            lists = texts.str.extract_many(self._needles.implode(), overlapping=True)
            check_fan_out(int(lists.list.len().cast(pl.Int64).sum()) // 4)
            found = pl.concat([found, groups.with_columns(needle=lists).explode("needle").drop_nulls()])
        found = found.join(self._filed, ["arm", "needle"])
        return self._lists.pairs(found["row"], found["list"]).unique(), broadcast(FALSE, len(groups))


class Candidates:
    """Finds the pairs of a record's position (`row`) and an arm's (`arm`) that are worth testing."""

    def __init__(self, choice: st.Choice, settings: Settings) -> None:
        self._settings = settings
        self._keys = keys = KeyIndex(choice, settings)
        self._lookups = [ColumnLookup(values, settings) for values in keys.values]
        table = choice.table
        self._strays = (
            [StrayKeys(table, key, self._lookups[key]) for key in range(len(table.key_columns))]
            if table
            else []
        )
        self._listed = table.listed if table else ()
        is_ranked = table is not None and table.ranks_by_items
        # With nothing else to match, the first item that has a row decides, and no other need be tried.
        self._only_first = is_ranked and len(choice.keys) == 1 and not (table and table.tests)
        ranked = self._listed if is_ranked and not self._only_first else ()
        self._ranked = {key: indexes(keys.numbers[key]) for key in ranked}
        self.index = index = row_index(choice, lambda: keys.groups)
        self._narrower = _Ranges(index) if isinstance(index, RangeIndex) else index and _Needles(index)
        # For each pattern of empty keys, the numbers of the others' values. With an index, `arm` is a group.
        if index:
            self._patterns = [
                pl.DataFrame(
                    [(*numbers, group) for numbers, group in filed.items()],
                    dict.fromkeys([*map(str, named), "arm"], INDEX),
                    orient="row",
                )
                for named, filed in keys.patterns.items()
            ]
            return
        columns = {str(key): indexes(numbers) for key, numbers in enumerate(keys.numbers)}
        entries, named = pl.DataFrame(columns | {"arm": indexes(keys.positions)}), list(columns)
        parts = [entries]
        if any(column.null_count() for column in entries):
            parts = [
                part
                for _, part in entries.group_by(pl.col(name).is_null().alias(f"no {name}") for name in named)
            ]
        self._patterns = [
            part.select(*[name for name in named if not part[name].null_count()], "arm")
            for part in parts
            if len(part)
        ]

    @cached_property
    def _groups(self) -> Postings:
        return Postings(self._keys.groups)

    def matching(
        self,
        evaluator: ColumnEvaluator,
        keys: Sequence[Values],
        tested: Callable[[pl.DataFrame], pl.DataFrame],
    ) -> pl.DataFrame:
        """The pairs that match, less those that a list's order rules out. `tested` tries the tests."""
        items = {
            key: named_items(evaluator, keys[key], self._lookups[key], self._only_first)
            for key in self._listed
        }
        sure, others = self._narrowed(evaluator, self._by_keys(evaluator, keys, items))
        pairs = pl.concat([sure, tested(others)], rechunk=True)
        for key, numbers in self._ranked.items():
            pairs = of_earliest_items(pairs, numbers, items[key])
        return pairs

    def _narrowed(self, evaluator: ColumnEvaluator, found: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
        """The pairs that surely match, and those that are still to be tested."""
        if not (self.index and self._narrower and len(found)):
            return NO_PAIRS, found
        size = len(evaluator.rows)
        with evaluator.only_for(mask_of(found["row"], size)):
            read = [self._guarded(evaluator, guard) for guard in self.index.guards]
        unguarded = broadcast(any_of(failed for _, failed in read), size)
        is_odd = gathered(unguarded, found["row"])
        plain = found.filter(~is_odd)
        pairs, lost = self._narrower.pairs(plain, read[0][0])
        if len(self._patterns) > 1 and not len(self._strays):  # a written arm can be in several groups
            pairs = pairs.unique()
        odd = pl.concat([found.filter(is_odd), plain.filter(lost)])
        rest = self._groups.pairs(odd["row"], odd["arm"]) if len(odd) else NO_PAIRS
        return (pairs, rest) if self.index.is_exact else (NO_PAIRS, pl.concat([pairs, rest], rechunk=True))

    def _guarded(self, evaluator: ColumnEvaluator, guard: Guard) -> tuple[Vector, Series]:
        """The subject as the tests see it, and where the guard does not hold."""
        kind, settings = kind_of(guard.sample), self._settings

        def native(vector: Vector) -> Vector | None:
            is_alike = vector.kind == kind or (vector.kind == "text" and kind != "moment")
            return read_as(vector, kind, settings) if is_alike else None

        exact, subject = partial(guard.read, settings=settings), evaluator.value(guard.subject)
        (first, *others), failed = calls.call(native, exact, [subject], evaluator.live)
        for part in others:
            failed = failed | is_not_null(part.data)
        if first.constant:
            first = first.changed(lambda data: broadcast(data, len(evaluator.rows)))
        return first, failed

    def _by_keys(
        self, evaluator: ColumnEvaluator, keys: Sequence[Values], items: Mapping[int, pl.DataFrame]
    ) -> pl.DataFrame:
        """One join for each pattern of empty keys."""
        rows = evaluator.rows
        numbers = {"row": rows.positions()}
        for key, (lookup, values) in enumerate(zip(self._lookups, keys, strict=True)):
            if key in items:
                continue
            numbers[str(key)], undecided = lookup.positions(values, evaluator.live)
            evaluator.mark_fallback(undecided | true(numbers[str(key)] == SEVERAL))
            if key < len(self._strays):
                self._strays[key].count(evaluator.state, rows, values, numbers[str(key)])
        records, found = pl.DataFrame(numbers), [NO_PAIRS]
        if len(keys) == 1 and isinstance(self._keys.numbers[0], range) and not self.index and not items:
            known = records.filter(true(numbers["0"] != SEVERAL))
            return (
                known.select("row", arm=gathered(self._patterns[0]["arm"], known["0"]))
                if self._patterns
                else NO_PAIRS
            )
        for pattern in self._patterns:
            named = pattern.columns[:-1]
            own = records
            for key in [key for key in items if str(key) in named]:
                each = items[key].select("row", pl.col("number").alias(str(key)))
                check_fan_out(_most_pairs(own, each) if len(items) > 1 else 0)
                own = own.join(each, "row") if own.width > 1 else each
            check_fan_out(sum(map(len, found)) + _most_pairs(own, pattern))
            pairs = own.join(pattern, on=named) if named else own.select("row").join(pattern, how="cross")
            found.append(pairs.select("row", "arm"))
        return pl.concat(found, rechunk=True)


def _most_pairs(records: pl.DataFrame, pattern: pl.DataFrame) -> int:
    """Found before a join, which cannot be stopped once it has begun to fill the memory."""
    named = pattern.columns[:-1]
    if not named:
        return len(records) * len(pattern)
    sizes = pattern.group_by(named).len()
    if len(records) * greatest(sizes["len"]) <= MAX_ROWS:
        return 0
    return int(records.join(sizes, on=named)["len"].cast(pl.Int64).sum())
