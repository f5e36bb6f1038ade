"""Holding what came out against a test's `expect` lines."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

from msgspec import Struct

from rulelang.analysis.phrases import NOTHING, contrasted, name_text, value_text
from rulelang.interpreter.binder import Binder
from rulelang.interpreter.frame import EvalContext
from rulelang.ir.statements import ERRORS_PORT, Program
from rulelang.runtime.ports.stage import PortStage
from rulelang.runtime.record import ErrorRecord
from rulelang.values.compare import equal
from rulelang.values.convert import from_python
from rulelang.values.errors import EvalError
from rulelang.values.json_text import error_text
from rulelang.values.paths import Record, alike
from rulelang.values.settings import Settings
from rulelang.values.text import nfc
from rulelang.wording import counted, did_you_mean, nearest

_MOST_RUNS = 8
_MOST_RECORDS = 5
_ERRORS = {
    "send": "an error",
    "discard": "an error that discards the record",
    "stop": "an error that stops the run",
}


class Expected(Struct, frozen=True):
    """An `expect` line, with its values worked out."""

    port: str  # a port, "errors" or "nothing"
    fields: Record
    cause: str | None


class WrongField(Struct, frozen=True):
    """A field whose value is not the expected one."""

    name: str
    expected: str
    actual: str
    note: str = ""


class Mismatch(Struct, frozen=True):
    """One reason why a test fails."""

    text: str
    fields: tuple[WrongField, ...] = ()


def mismatches(
    expected: Sequence[Expected],
    outputs: Sequence[tuple[str, Record]],
    failures: Sequence[ErrorRecord],
    settings: Settings,
) -> list[Mismatch]:
    """`outputs` has a record in `errors` for each of the `failures` that is not discarded."""
    expected = [each for each in expected if each.port != NOTHING]
    wanted, ports = [each.port for each in expected], [port for port, _ in outputs]
    if ports != wanted and failures and ports in ([], [ERRORS_PORT]):
        got = f"{_ERRORS[failures[0].policy]}: {error_text(failures[0].fault)}"
        return [Mismatch(f"expected {_ports(wanted)}, but got {got}")]
    found = [Mismatch(f"expected {_ports(wanted)}, but got {_ports(ports)}")] if ports != wanted else []
    if len(ports) != len(wanted):  # there is no telling which line stands for which record
        return found
    wrong, causes = [], (error_text(each.fault) for each in failures if each.policy != "discard")
    for number, (each, (port, record)) in enumerate(zip(expected, outputs, strict=False), 1):
        if port == ERRORS_PORT:
            if nfc(each.cause or "") not in nfc(cause := next(causes)):
                wrong.append(
                    Mismatch(f"expected an error that says {value_text(each.cause)}, but it says: {cause}")
                )
        elif fields := tuple(_wrong_fields(each.fields, record, settings)):
            which = f"record {number} of {len(ports):,}" if len(ports) > 1 else "the record"
            differ = "field differs" if len(fields) == 1 else "fields differ"
            wrong.append(Mismatch(f"{len(fields)} {differ} in {which} in {port}", fields))
    more = [Mismatch(f"and in {counted(len(wrong) - _MOST_RECORDS, 'more record')}")]
    return found + wrong[:_MOST_RECORDS] + more * (len(wrong) > _MOST_RECORDS)


def unmet_failures(
    texts: Sequence[str], ports: PortStage, errors: Sequence[ErrorRecord], context: EvalContext
) -> list[Mismatch]:
    """For each `expect failure`, some `ensure` must fail and say its text."""
    wanted = "expected an `ensure` to fail"
    if errors and errors[-1].policy == "stop":
        return [Mismatch(f"{wanted}, but got {_ERRORS['stop']}: {error_text(errors[-1].fault)}")]
    verdicts = ports.verdicts(context, sum(each.policy == "send" for each in errors))
    if not (said := [each.text for each in verdicts if each.failed]):
        return [Mismatch(f"{wanted}, but all hold")]
    return [
        Mismatch(f"{wanted} that says {value_text(text)}, but got: {'; '.join(said)}")
        for text in texts
        if not any(nfc(text) in nfc(each) for each in said)
    ]


def _ports(ports: Sequence[str]) -> str:
    if len(ports) < 2:
        return {ERRORS_PORT: "an error"}.get(ports[0], f"a record in {ports[0]}") if ports else NOTHING
    runs = [(port, len(list(same))) for port, same in groupby(ports)]
    parts = [f"{count:,} in {port}" for port, count in runs[:_MOST_RUNS]] + ["…"] * (len(runs) > _MOST_RUNS)
    where = f" in {ports[0]}" if len(runs) == 1 else f" ({', then '.join(parts)})"
    return counted(len(ports), "record") + where


def _wrong_fields(expected: Record, record: Record, settings: Settings) -> Iterator[WrongField]:
    for name, value in expected.items():
        key = name if name in record else next(iter(alike(name, record)), name)
        actual, note = record.get(key), ""
        try:
            if equal(from_python(actual), value, settings):
                continue
        except EvalError as fault:
            note = error_text(fault)
        if key not in record:
            hint = did_you_mean(name, record)
            note = "there is no such field" + (f"; {hint}" if hint else "")
        yield WrongField(name, *contrasted(value, actual), note)


def misspelled_fields(given: dict[str, Any], program: Program) -> list[Mismatch]:
    """A field that the rules read and `given` lacks is null, which a slip in its name would hide."""
    if isinstance(bound := Binder.of_program(program)(given), dict):
        given = bound
    lacking = [path[0] for path in program.reads if path[0] not in given]
    slips = [(name, nearest(name, lacking)) for name in given if (name,) not in program.reads]
    return [
        Mismatch(f"`given` has {name_text(name)}, but the rules read {name_text(meant)}")
        for name, meant in slips
        if meant
    ]
