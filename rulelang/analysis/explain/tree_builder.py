"""The notes on a record's way, as a tree of statements, arms and writes."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import groupby
from typing import assert_never

from msgspec.structs import replace

from rulelang.analysis.explain.conditions import Conditions, result_of
from rulelang.analysis.explain.nodes import ExplainNode, Fact, elided
from rulelang.analysis.explain.trace import ArmAttempt, ArmScan, Evaluation, Step, Trace, Written
from rulelang.analysis.phrases import name_text, rule_text, value_text
from rulelang.ir import expressions as ex
from rulelang.ir import statements as st
from rulelang.runtime.table_keys import TableKeys
from rulelang.source import Span
from rulelang.values.errors import NO_VALUE
from rulelang.values.json_text import shown, to_text
from rulelang.values.settings import Settings
from rulelang.wording import counted

_DEEPEST = 24
_MOST_TAKEN = 12
_MOST_COUNTED = 10

# An arm, its attempt if it had one, and whether its keys alone ruled it out.
_Entry = tuple[st.Arm, ArmAttempt | None, bool]


class TreeBuilder:
    """Builds the tree of an explanation from a trace.

    `cause` is the record's error, if it has one.
    """

    def __init__(self, trace: Trace, settings: Settings, table_keys: TableKeys, cause: str | None) -> None:
        self._table_keys = table_keys
        self._failed = trace.failed
        self._cause = cause
        self._conditions = Conditions(settings)
        self._stage: str | None = None
        self._depth = 0
        self.nodes = self._steps(trace.path)

    def _steps(self, steps: Sequence[Step]) -> list[ExplainNode]:
        if self._depth == _DEEPEST:
            return [ExplainNode("note", "the steps from here on are nested too deeply to show")]
        # `case ... on` binds its subject in a statement of its own, which users did not write.
        shown = [
            step
            for step, after in zip(steps, [*steps[1:], None], strict=False)
            if not (
                after and isinstance(step.statement, st.Bind) and step.statement.site == after.statement.site
            )
        ]
        nodes: list[ExplainNode] = []
        outer = self._stage
        self._depth += 1
        for self._stage, group in groupby(shown, lambda step: step.statement.site.stage):
            inner = [self._step(step) for step in group]
            is_new = self._stage not in (outer, None)
            nodes += [ExplainNode("stage", f'stage "{self._stage}"', nodes=inner)] if is_new else inner
        self._stage = outer
        self._depth -= 1
        return nodes

    def _step(self, step: Step) -> ExplainNode:
        statement, conditions = step.statement, self._conditions
        node = ExplainNode("statement", _heading(statement), statement.site.span)
        match statement:
            case st.Spawn():
                node.nodes = list(self._spawn(step, statement))
            case st.Route() | st.Case():
                node.nodes = list(self._arms(statement, step.scans[0]))
            case st.Require():
                test = conditions.tree(statement.condition, step.evaluations[0])
                keyword = "needs" if statement.site.span == statement.condition.span else "require"
                node = replace(test, kind="statement", text=f"{keyword} {test.text}", span=node.span)
            case st.Bind():
                node = self._let(statement, step.evaluations[0])
            case st.Assign() | st.Split():
                node.facts = conditions.facts(step.evaluations[0])
                node.nodes = conditions.reasons(step.evaluations[0])
            case st.Update():
                node.nodes = _updates(step) if step is not self._failed else []
            case st.Drop() | st.Keep() | st.Rename() | st.Deliver() | st.Discard() | st.Reject():
                pass
            case _:
                assert_never(statement)
        node.nodes += _writes(step.written)
        if step is self._failed:
            node.nodes.append(ExplainNode("error", self._cause or "", result="error"))
        return node

    def _let(self, let: st.Bind, evaluation: Evaluation) -> ExplainNode:
        span, conditions = let.site.span, self._conditions
        start = rule_text(Span(span.source, span.start, let.value.span.start))
        if let.value.type.kind == "boolean":
            test = conditions.tree(let.value, evaluation)
            return ExplainNode("statement", f"{start} {test.text}", span, test.result, test.facts, test.nodes)
        text, nodes = f"{start} {rule_text(let.value.span)}", conditions.reasons(evaluation)
        if evaluation.value is not NO_VALUE:
            nodes.append(ExplainNode("note", f"which is {value_text(evaluation.value)}"))
        return ExplainNode("statement", text, span, facts=conditions.facts(evaluation), nodes=nodes)

    def _spawn(self, step: Step, spawn: st.Spawn) -> Iterator[ExplainNode]:
        self._conditions.spawn_names |= {spawn.value_slot: "value", spawn.type_slot: "the type"}
        parent = None
        if step.parent is not None:
            parent = ExplainNode("record", "the record itself goes on", nodes=self._steps(step.parent))
        if parent and spawn.keep_parent:
            yield parent
        before = 0
        for scan in [*step.scans, ArmScan(step.scan_count + 1, None)]:
            if skipped := scan.number - before - 1:
                yield ExplainNode("note", counted(skipped, "more item" if spawn.each else "more source"))
            before = scan.number
            if scan.source:
                name, value = scan.source
                text = f"from item {scan.number:,} of {name}" if spawn.each else f"from {name_text(name)}"
                facts = [Fact("value", value)]
                yield ExplainNode("source", text, facts=facts, nodes=list(self._arms(spawn, scan)))
        if not step.scan_count and step is not self._failed and not (spawn.keep_parent and self._cause):
            yield ExplainNode("note", "the list is empty" if spawn.each else "no field matches")
        attempts = [attempt for scan in step.scans for attempt in scan.attempts]
        if len(step.scans) < step.scan_count or any(attempt.skipped for attempt in attempts):
            yield ExplainNode("note", _spawned(step, spawn))
        if parent and not spawn.keep_parent:
            yield parent

    def _arms(self, statement: st.Route | st.Case | st.Spawn, scan: ArmScan) -> Iterator[ExplainNode]:
        choice = statement.choice
        noun = "row" if choice.table else "arm"
        if not choice.arms and scan.attempts and scan.attempts[0].arm.id is None:  # a spawn with no arms
            yield from self._outcome(scan.attempts[0], statement)
            return
        if scan.candidates is not None:
            yield self._keys(choice, scan)
        entries = _entries(choice, scan)
        taken = [attempt for attempt in scan.attempts if attempt.taken and not attempt.skipped]
        telling = {id(attempt) for attempt in (*taken[:_MOST_TAKEN], *taken[-1:])}
        telling |= {id(attempt) for attempt in scan.attempts[-1:] if self._cause}
        node = partial(self._arm, statement)
        yield from elided(entries, lambda entry: id(entry[1]) in telling, node, lambda g: _gap(g, noun))
        if not any(
            attempt.taken or result_of(attempt.condition) in ("true", "error") for attempt in scan.attempts
        ):
            then = {st.Route: ", so the record goes on", st.Spawn: ", so nothing is spawned"}
            if isinstance(statement, st.Spawn) and statement.step:
                then = {}
            yield ExplainNode("note", f"no {noun} holds{then.get(type(statement), '')}")

    def _keys(self, choice: st.Choice, scan: ArmScan) -> ExplainNode:
        assert scan.candidates is not None
        if choice.table is None:
            return ExplainNode(
                "note", f"on {rule_text(choice.keys[0].span)}", facts=self._conditions.facts(*scan.keys)
            )
        names = [*map(name_text, choice.table.key_columns), "the type"]
        facts = [Fact(name, key.value) for name, key in zip(names, scan.keys, strict=False)]
        found = len(scan.candidates)
        text = f"{found:,} of {counted(len(choice.arms), 'row')} {'fits' if found == 1 else 'fit'} the keys"
        values = [key.value for key in scan.keys]
        misses = [miss for miss in self._table_keys.near_misses(choice) if miss.found in values]
        return ExplainNode(
            "note", text, facts=facts, nodes=[ExplainNode("note", f"near miss: {miss}") for miss in misses]
        )

    def _arm(self, statement: st.Route | st.Case | st.Spawn, entry: _Entry) -> ExplainNode:
        arm, attempt, ruled_out = entry
        choice, evaluation = statement.choice, attempt.condition if attempt else None
        if arm is choice.otherwise:
            node = ExplainNode("arm", "else", arm.site.span, "true" if attempt else "not evaluated")
        else:
            node = self._condition(choice, arm, evaluation)
            node.result = "false" if ruled_out else node.result
        if attempt and attempt.taken:
            node.nodes += self._outcome(attempt, statement)
        return node

    def _condition(self, choice: st.Choice, arm: st.Arm, evaluation: Evaluation | None) -> ExplainNode:
        condition = evaluation.expr if evaluation else arm.condition
        test = self._conditions.tree(condition, evaluation)
        is_always = isinstance(condition, ex.Const) and condition.value is True
        if choice.table:
            keys = ", ".join(to_text(values[0].value) if values else "any" for values in arm.keys)
            text = f"row {arm.site.span.line}" + (f" ({keys})" if keys else "")
            text += "" if is_always else f" when {test.text}"
        else:
            text = f"when {rule_text(choice.whole_condition(arm).span) if is_always else test.text}"
        return ExplainNode("arm", text, arm.site.span, test.result, test.facts, test.nodes)

    def _outcome(self, attempt: ArmAttempt, statement: st.Statement) -> list[ExplainNode]:
        """What an arm that holds went on to do."""
        if isinstance(statement, st.Route):
            return self._steps(attempt.steps)
        if attempt.skipped:
            return [ExplainNode("record", f"new record {attempt.number:,}", nodes=_writes(attempt.written))]
        nodes: list[ExplainNode] = []
        for write, evaluation in zip(attempt.arm.writes, attempt.values, strict=False):
            if _is_computed(write.value):
                text = f"{name_text(write.path)} comes from {rule_text(write.value.span)}"
                facts, reasons = self._conditions.facts(evaluation), self._conditions.reasons(evaluation)
                nodes.append(ExplainNode("note", text, facts=facts, nodes=reasons))
        if attempt.number:
            inner = [*nodes, *_writes(attempt.written), *self._steps(attempt.steps)]
            return [ExplainNode("record", f"new record {attempt.number:,}", nodes=inner)]
        return nodes


def _is_computed(expr: ex.Expr) -> bool:
    """Whether there is more to say of a value than the value itself."""
    inner = expr.operand if isinstance(expr, ex.Convert) else expr
    return not isinstance(inner, ex.Const | ex.Local)


def _writes(written: Written) -> list[ExplainNode]:
    return [
        ExplainNode("write", f"{name_text(path)} = {value_text(value)}", written=(path, value))
        for path, value in written
    ]


def _updates(step: Step) -> list[ExplainNode]:
    texts = [
        f"{place} is dropped" if new is NO_VALUE else f"{place} = {value_text(new)}, from {value_text(old)}"
        for place, old, new in step.updated[:_MOST_COUNTED]
    ]
    if len(step.updated) > _MOST_COUNTED:
        texts.append(f"and {len(step.updated) - _MOST_COUNTED:,} more")
    return [ExplainNode("note", text) for text in texts or ["nothing changes"]]


def _entries(choice: st.Choice, scan: ArmScan) -> list[_Entry]:
    """Every written arm; of a table, the rows whose keys match."""
    attempts = {attempt.arm.id: attempt for attempt in scan.attempts}
    if scan.candidates is None:
        return [(arm, attempts.get(arm.id), False) for arm in choice.all_arms]
    candidates = [choice.arms[position] for position in scan.candidates]
    candidates += [choice.otherwise] if choice.otherwise else []
    matching = {arm.id for arm in candidates}
    arms = candidates if choice.table else choice.all_arms
    entries: list[_Entry] = []
    is_decided = False
    for arm in arms:
        entries.append((arm, attempt := attempts.get(arm.id), arm.id not in matching and not is_decided))
        is_decided |= bool(attempt and attempt.taken and not choice.every)
    return entries


def _gap(entries: list[_Entry], noun: str) -> str:
    held = sum(bool(attempt and attempt.taken) for _, attempt, _ in entries)
    untried = sum(not attempt and not ruled_out for _, attempt, ruled_out in entries)
    counts = {"true": held, "false": len(entries) - held - untried, "not evaluated": untried}
    parts = [
        word if count == len(entries) else f"{count:,} {word}" for word, count in counts.items() if count
    ]
    return f"{counted(len(entries), f'more {noun}')}: {', '.join(parts)}"


def _spawned(step: Step, spawn: st.Spawn) -> str:
    text = f"{counted(step.spawned.total(), 'new record')} in all"
    if not spawn.choice.arms or not step.spawned:
        return text
    counts = [
        f"{count:,} by {'row' if site.span.source.cell else 'line'} {site.span.line}"
        for site, count in step.spawned.most_common(_MOST_COUNTED)
    ]
    return f"{text}: {', '.join(counts)}{', …' * (len(step.spawned) > _MOST_COUNTED)}"


def _heading(statement: st.Statement) -> str:
    """A statement without its block."""
    match statement:
        case st.Route(choice=choice):
            return "route all" if choice.every else "route"
        case st.Case(choice=choice):
            return f"case {'all ' * choice.every}{name_text(statement.target)}{_using(choice)}"
        case st.Spawn(choice=choice):
            target = "".join(f" {name_text(arm.writes[0].path)}" for arm in choice.templates[:1])
            return f"spawn{target}{_using(choice)}"
        case st.Split(separator=separator):
            by = shown(separator) if isinstance(separator, str) else f"/{separator.source}/"
            return (
                f"split {rule_text(statement.source.span)} {'matching' if statement.by_groups else 'by'} {by}"
            )
        case st.Deliver(port=port) if not statement.site.span.text:
            return f"the end of the rules: to {port}"
        case st.Assign() | st.Bind() | st.Drop() | st.Keep() | st.Rename() | st.Require():
            return rule_text(statement.site.span)
        case st.Deliver() | st.Discard() | st.Reject() | st.Update():
            return rule_text(statement.site.span)
        case _:
            assert_never(statement)


def _using(choice: st.Choice) -> str:
    table = choice.table
    return f' using "{table.name}"' + (f", step {table.step}" if table.step else "") if table else ""
