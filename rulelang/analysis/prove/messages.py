"""The wording of findings."""

from collections.abc import Sequence

from rulelang.analysis.prove.finder import Verdict
from rulelang.analysis.prove.model.executor import ChoiceStatement, PathConstraint, Role
from rulelang.diagnostics import Diagnostic
from rulelang.ir import statements as st
from rulelang.source import Span
from rulelang.wording import counted, joined

_MOST_PLACES = 8
_CAUSES: dict[Role, tuple[str, str]] = {
    "takes": ("fits {arms}", "move it up, narrow what hides it, or remove it"),
    "fails": ("is a record error at {lines}", "move it up, or guard what fails, as with `is number`"),
    "requires": ("is stopped by the requirement at {lines}", "remove it, or loosen the requirement"),
    "encloses": ("is kept out by the arm around it, at {lines}", "move it out of that arm, or remove it"),
    "spawns": ("is ruled out by the `spawn` at {lines}", "fix its condition, or remove it"),
}
_WHY_UNDECIDED: dict[Verdict, str] = {
    "unconfirmed": "no example was found, and no proof that there is none: "
    "regexes, text functions, long lists and clock changes are only partly understood",
    "too hard": "the solver reached its time limit for one question",
    "model error": "this is a bug in `prove`, and says nothing about the rules; please report it",
}


def _noun(span: Span) -> str:
    return "row" if span.source.cell else "arm"


def _keyword(statement: ChoiceStatement) -> str:
    return type(statement).__name__.lower()


def _places(spans: Sequence[Span], beside: Span) -> str:
    """As in "lines 3 and 5", or "row 2 of rates.csv"."""
    by_file: dict[tuple[str, bool], set[int]] = {}
    for span in spans:
        by_file.setdefault((span.source.shown, span.source.cell is not None), set()).add(span.line)
    phrases = []
    for (name, is_table), lines in by_file.items():
        numbers = [str(line) for line in sorted(lines)]
        if len(numbers) > _MOST_PLACES:
            numbers[_MOST_PLACES - 1 :] = [f"{len(numbers) - _MOST_PLACES + 1:,} more"]
        word = ("row" if is_table else "line") + "s" * (len(lines) > 1)
        phrases.append(
            f"{word} {joined(numbers, 'and')}" + ("" if name == beside.source.shown else f" of {name}")
        )
    return joined(phrases, "and")


def _arms(spans: Sequence[Span], beside: Span) -> str:
    places = _places(spans, beside)
    if all(span.source.cell for span in spans):
        return places
    return f"the arm on {places}" if len(spans) == 1 else f"the arms on {places}"


def dead_arm(arm: st.Arm, is_else: bool, causes: Sequence[PathConstraint], is_cut_off: bool) -> Diagnostic:
    """`causes` stop each record that fits the arm or, if it `is_cut_off`, any record at all."""
    span = arm.site.span
    start = f"this {'`else`' if is_else else _noun(span)} can never be taken"
    if not causes:
        hint = "look for parts that rule each other out, or a value that is never written"
        return Diagnostic("error", "dead-arm", f"{start}: its condition holds for no record", span, hint)
    reasons, hints = [], []
    for role, (reason, hint) in _CAUSES.items():
        if spans := list(dict.fromkeys(cause.span for cause in causes if cause.role == role)):
            arms = _arms(spans, span)
            arms = f"one of {arms}, which come first" if len(spans) > 1 else f"{arms}, which comes first"
            reasons.append(reason.format(arms=arms, lines=_places(spans, span)))
            hints.append(hint)
    records = "every record" if is_else or is_cut_off else "every record that it would take"
    hint = "remove it" if is_else and not is_cut_off else hints[0]
    return Diagnostic("error", "dead-arm", f"{start}: {records} {', or '.join(reasons)}", span, hint)


def gap(statement: st.Route | st.Case) -> Diagnostic:
    table = statement.choice.table
    takers = f"no row of {table.name}" if table else f"no arm of this `{_keyword(statement)}`"
    effect = "they go on to what follows it"
    if isinstance(statement, st.Case):
        effect = (
            f"their `{'.'.join(statement.target)}` is {'an empty list' if statement.choice.every else 'null'}"
        )
        effect = "they fail" if statement.must_match else effect
    hint = f"add {'a row' if table else 'an arm'} for them, or an `else` that says what is meant"
    if isinstance(statement, st.Case) and statement.choice.every:
        hint = "if every record should get a value, add an arm or an `else`"
    return Diagnostic("warning", "gap", f"some records fit {takers}, so {effect}", statement.site.span, hint)


def overlap(
    statement: ChoiceStatement, arm: st.Arm, others: Sequence[st.Arm], is_last_shown: bool
) -> Diagnostic:
    span = arm.site.span
    earlier = _arms([other.site.span for other in others], span)
    effect = "the earlier one is taken"
    if statement.choice.is_unique:
        effect = "under `match: one`, it fails"
    elif statement.choice.every:
        effect = {"route": "each gets a copy", "case": "each adds a value", "spawn": "each makes a record"}[
            _keyword(statement)
        ]
    hint = "later overlaps here, if there are any, are not listed" if is_last_shown else None
    message = f"a record can fit both this {_noun(span)} and {earlier}; {effect}"
    return Diagnostic("info", "overlap", message, span, hint)


def undecided_arm(arm: st.Arm, verdict: Verdict) -> Diagnostic:
    return _undecided(f"whether any record takes this {_noun(arm.site.span)}", arm.site.span, verdict)


def undecided_gap(statement: ChoiceStatement, verdict: Verdict) -> Diagnostic:
    question = f"whether this `{_keyword(statement)}` has an arm for every record"
    return _undecided(question, statement.site.span, verdict)


def undecided_overlap(arm: st.Arm, verdict: Verdict) -> Diagnostic:
    span = arm.site.span
    return _undecided(f"whether this {_noun(span)} overlaps an earlier one", span, verdict)


def _undecided(question: str, span: Span, verdict: Verdict) -> Diagnostic:
    return Diagnostic("info", "undecided", f"it is not known {question}", span, _WHY_UNDECIDED[verdict])


def out_of_time(span: Span, seconds: float, arms: int) -> Diagnostic:
    left = f"{counted(arms, 'arm')} may be dead, and gaps" if arms else "gaps"
    message = f"the time limit of {seconds:g} s ran out: {left} or overlaps may have been missed"
    return Diagnostic("info", "undecided", message, span, "allow more time with --timeout")


def too_deep(span: Span) -> Diagnostic:
    message = "these rules compute values through too many steps to be proved, so faults may have been missed"
    return Diagnostic("info", "undecided", message, span)


def model_error(span: Span, error: Exception) -> Diagnostic:
    message = f"the proof stopped at an internal error ({error!r}), so faults may have been missed"
    return Diagnostic("info", "undecided", message, span, _WHY_UNDECIDED["model error"])
