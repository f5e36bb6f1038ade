"""The work of one request: JSON in, and the reply and what is to be recorded of it out."""

from datetime import UTC, datetime
from typing import Any

from msgspec import Struct

from rulelang import limits
from rulelang.analysis.explain import Explained
from rulelang.interpreter.frame import EvalContext
from rulelang.runtime.record import Deliveries, as_written, run_record
from rulelang.service.problems import Problem
from rulelang.service.versions import Version
from rulelang.values.errors import EvalError
from rulelang.values.json_text import STRICT_DECODER, describe, error_text, parse_json, to_json
from rulelang.values.paths import Record


class Question(Struct, frozen=True):
    """A request's body. With `is_logged`, the answer has a line of the log for each record."""

    id: str
    body: bytes
    explains: bool
    is_logged: bool


class Answer(Struct):
    """The reply, the lines for the log, and each outcome, port and arm that the metrics are to count."""

    body: bytes = b""
    log: bytes = b""
    outcomes: list[str] = []
    ports: list[str] = []
    arms: list[int] = []


def decide(version: Version, question: Question) -> Answer:
    """It changes nothing, so it may be interrupted at any point and done again. Raises Problem."""
    given, answer, time = _records(question.body), Answer(), datetime.now(UTC)
    results, lines = [], []
    for index, record in enumerate(given) if isinstance(given, list) else [(None, given)]:
        context = EvalContext(version.now or time, version.params)
        outputs, error = _applied(version, record, context)
        shown, ports = [], []
        for port, fields in outputs:
            shown.append(f'{{"port":{to_json(port)},"record":{to_json(fields)}}}')
            ports.append(port)
        result = f'"outputs":[{",".join(shown)}],"error":{to_json(error) if error else "null"}'
        if question.explains:
            explained = Explained(version.program, record, EvalContext(context.now, context.params))
            result += f',"explanation":{to_json(explained.to_dict())}'
        results.append(result)
        answer.outcomes.append("error" if error else "delivered" if ports else "discarded")
        answer.ports += ports
        for arm, hits in context.counters.hits.items():
            answer.arms += [arm] * hits
        if question.is_logged:
            entry = {"time": time.isoformat(), "id": question.id, "index": index}
            entry |= {"name": version.name, "version": version.id}
            rules = list(map(version.place, context.counters.hits))
            own = {} if version.program.conceals else {"record": record}
            lines.append(to_json({**entry, **own, "ports": ports, "rules": rules, "error": error}) + "\n")
    if isinstance(given, list):
        result = f'"results":[{",".join([f"{{{each}}}" for each in results])}]'
    # Half of a surrogate pair goes out as the JSON escape that it came in as.
    answer.body = f'{{"version":"{version.id}",{result}}}'.encode(errors="backslashreplace")
    answer.log = "".join(lines).encode(errors="backslashreplace") if lines else b""
    return answer


def _applied(
    version: Version, record: Record, context: EvalContext
) -> tuple[Deliveries, dict[str, Any] | None]:
    """A record's outputs and its error. Under `on error discard` it has neither, as from `Rules.apply`."""
    interpreter = version.interpreter
    result = run_record(interpreter, bound := interpreter.bind(record), context)
    if isinstance(result, list):
        assert isinstance(bound, dict)
        return as_written(interpreter, bound, result), None
    return [], None if result.policy == "discard" else {
        "message": error_text(result.reported(version.program).fault),
        "rule": result.rule,
    }


def _records(body: bytes) -> Record | list[Record]:
    try:
        given = parse_json(body.decode().removeprefix("\ufeff"), STRICT_DECODER)
    except UnicodeDecodeError:
        raise Problem(400, "the body is not UTF-8") from None
    except EvalError as fault:
        raise Problem(400, f"the body cannot be read: {describe(fault)}") from None
    if isinstance(given, dict):
        return given
    if not isinstance(given, list):
        raise Problem(400, "the body must be a record, as a JSON object, or an array of them")
    if len(given) > limits.REQUEST_RECORDS:
        message = f"the body has {len(given):,} records, and the limit is {limits.REQUEST_RECORDS:,}"
        raise Problem(413, f"{message}; send them in several requests")
    for number, item in enumerate(given, 1):
        if not isinstance(item, dict):
            raise Problem(400, f"item {number:,} of the array is not a JSON object")
    return given
