"""`--trace` on columns. Each choice keeps the places of the arms taken in a local, and `to` joins them."""

import polars as pl
from polars import Series

from rulelang.columnar.batch_state import BatchState
from rulelang.columnar.python_values import constant
from rulelang.columnar.rows import FIRST_TRAIL, Rows
from rulelang.columnar.series import compute, concat, gathered, scatter
from rulelang.columnar.sources.base import Unsupported
from rulelang.columnar.vectors import NULL, SIGNS, Values, Vector
from rulelang.ir import statements as st
from rulelang.ir import trace

Choosing = st.Route | st.Case | st.Spawn


def _constant(text: str | None) -> Values:
    if (values := constant(text)) is None:
        raise Unsupported("the name of a file is not Unicode")
    return values


def _slot(state: BatchState, statement: Choosing) -> int:
    """The slots fall in the order of the source, which is also that of any record's way."""
    body = state.plans.program.body

    def slots() -> dict[int, int]:
        return {id(each): FIRST_TRAIL - at for at, each in enumerate(st.statements_in(body))}

    return state.plans.of(body, "trail slots", slots)[id(statement)]


def _places(choice: st.Choice) -> Vector:
    """By the position of an arm. The rows of a table are never made into arms for this."""
    parts, arms = [Series(dtype=pl.String)], [choice.otherwise] if choice.otherwise else []
    if choice.table and len(choice.arms):
        start = _constant(f"{choice.arms[0].site.span.source.shown}:")[0].data
        parts.append(start + Series(choice.table.lines).cast(pl.String))
    else:
        arms = list(choice.all_arms)
    parts += [
        NULL[0].data.cast(pl.String) if arm.id is None else _constant(arm.site.span.place)[0].data
        for arm in arms
    ]
    places = concat(parts).rechunk()
    lacks = frozenset(sign for sign in SIGNS if not places.str.contains(sign, literal=True).any())
    return Vector("text", places, lacks=lacks)


def _of_arms(state: BatchState, choice: st.Choice, arms: Series) -> Vector:
    return state.plans.of(choice, "places", lambda: _places(choice)).changed(lambda own: gathered(own, arms))


def note_arm(state: BatchState, route: st.Route, rows: Rows, arm: int) -> None:
    """All these records took the arm at this position."""
    rows[_slot(state, route)] = _constant(route.choice.arm_at(arm).site.span.place)


def note_arms(state: BatchState, spawn: st.Spawn, rows: Rows, arms: Series) -> None:
    """Each of these records took the arm at its position."""
    rows[_slot(state, spawn)] = (_of_arms(state, spawn.choice, arms),)


def note_pairs(state: BatchState, case: st.Case, rows: Rows, pairs: pl.DataFrame) -> None:
    """Each of these records took the arms that it is paired with, if any."""
    if not case.choice.every:
        rows[_slot(state, case)] = (
            _of_arms(state, case.choice, scatter(pairs["row"], pairs["arm"], len(rows))),
        )
        return
    pairs = pairs.sort("row", "arm")
    places = _of_arms(state, case.choice, pairs["arm"])
    joined = pairs.with_columns(place=places.data).group_by("row").agg(pl.col("place").str.join(trace.JOINT))
    rows[_slot(state, case)] = (places.changed(lambda _: scatter(joined["row"], joined["place"], len(rows))),)


def write_trace(state: BatchState, rows: Rows, version: str) -> None:
    """Give the four fields to records that are delivered."""
    slots = sorted((key for key in rows.changes if isinstance(key, int) and key <= FIRST_TRAIL), reverse=True)
    rows["out", trace.FILE] = state.files(rows.origins)
    rows["out", trace.ROW] = state.row_numbers(rows.origins)
    rows["out", trace.VERSION] = _constant(version)
    rows["out", trace.RULES] = _joined([part for slot in slots for part in rows[slot] if part.kind == "text"])


def _joined(parts: list[Vector]) -> Values:
    if all(part.constant for part in parts):
        return _constant(trace.JOINT.join(part.value for part in parts))
    texts = [pl.lit(part.value if part.constant else part.data) for part in parts]
    data = compute(pl.concat_str(texts, separator=trace.JOINT, ignore_nulls=True))
    return (Vector("text", data, lacks=SIGNS.intersection(*[part.lacks for part in parts])),)
