"""`update`, and a `drop` with selectors, on columns. Records that they reach inside fall back."""

from rulelang.columnar import fields
from rulelang.columnar.expressions import ColumnEvaluator
from rulelang.columnar.series import any_of, broadcast, is_not_null, true
from rulelang.columnar.vectors import NULL, Values, choose, not_null
from rulelang.ir import statements as st


def run_update(evaluator: ColumnEvaluator, update: st.Update) -> None:
    rows, plans = evaluator.rows, evaluator.state.plans
    names = dict.fromkeys(each.path[0] for each in update.selectors if each.path and each.path[0] is not None)
    if any(each.pattern for each in update.selectors):
        names |= {name: None for order in rows.key_orders for name in order}
    whole = [name for name in names if any(each.takes_whole(name) for each in update.selectors)]
    for name in names:
        if entering := [
            each for each in update.selectors if each.enters(name) and not each.takes_whole(name)
        ]:
            values, opens_text = rows["out", name], any(each.path for each in entering)
            holders = [is_not_null(part.data) for part in values if part.objects]
            holders += [
                true(part.data.str.contains(r"^\s*[\[{]"))
                for part in values
                if part.kind == "text" and opens_text
            ]
            evaluator.mark_fallback(any_of(holders))
    if update.value is None:
        for name in whole:
            fields.remove(evaluator, (name,))
        return
    changes: list[tuple[str, Values, Values]] = []
    for name in whole:
        rows[update.slot] = old = fields.matched(evaluator, name)
        with evaluator.only_for(not_null(old)):
            changes.append((name, old, evaluator.value(update.value)))
    # A blank cell has no place in a typed column.
    clears = evaluator.state.typed and not plans.settings.nulls
    for name, old, new in changes:
        is_there, seen = broadcast(not_null(old), len(rows)), rows["seen", name]
        rows["out", name] = choose(is_there, new, NULL if clears else rows["out", name])
        is_seen = is_there if name in plans.program.visible_fields else broadcast(not_null(seen), len(rows))
        rows["seen", name] = choose(is_seen, new, NULL)
