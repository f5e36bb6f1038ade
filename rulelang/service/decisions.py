"""The work of one request: JSON in, and the reply and what is to be recorded of it out."""

from datetime import UTC, datetime
from typing import Any

from msgspec import Struct

from rulelang import limits
from rulelang.analysis.explain import Explained
from rulelang.interpreter.frame import EvalContext
from rulelang.runtime.record import apply_one
from rulelang.service.problems import Problem
from rulelang.service.versions import Version
from rulelang.values.convert import to_python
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
    """The reply, the lines for the log, and the counts for the metrics."""

    body: bytes = b""
    log: bytes = b""
    outcomes: dict[str, int] = {}
    ports: dict[str, int] = {}
    arms: dict[int, int] = {}


def decide(version: Version, question: Question) -> Answer:
    """It changes nothing, so it may be interrupted at any point and done again. Raises Problem."""
    given, answer, results, lines = _records(question.body), Answer(), [], []
    time = datetime.now(UTC)
    for index, record in enumerate(given) if isinstance(given, list) else [(None, given)]:
        context = EvalContext(version.now or time, version.params)
        outputs, error = _applied(version, record, context, answer)
        shown = ",".join([f'{{"port":{to_json(port)},"record":{to_json(each)}}}' for port, each in outputs])
        results.append(f'"outputs":[{shown}],"error":{to_json(error)}')
        if question.explains:
            explained = Explained(version.program, record, EvalContext(context.now, context.params))
            results[-1] += f',"explanation":{to_json(to_python(explained.to_dict()))}'
        if question.is_logged:
            line = {"time": time.isoformat(), "id": question.id, "index": index}
            line |= {"name": version.name, "version": version.id}
            entry = {
                **line,
                **({} if version.program.masks else {"record": record}),
                "ports": [port for port, _ in outputs],
                "rules": list(map(version.place, context.counters.hits)),
                "error": error,
            }
            lines.append(to_json(entry) + "\n")
    inner = (
        f'"results":[{",".join([f"{{{each}}}" for each in results])}]'
        if isinstance(given, list)
        else results[0]
    )
    # Half of a surrogate pair goes out as the JSON escape that it came in as.
    answer.body = f'{{"version":"{version.id}",{inner}}}'.encode(errors="backslashreplace")
    answer.log = "".join(lines).encode(errors="backslashreplace")
    return answer


def _applied(
    version: Version, record: Record, context: EvalContext, counts: Answer
) -> tuple[list[tuple[str, Record]], dict[str, Any] | None]:
    """A record's outputs and its error, which are also counted."""
    outputs, failed = apply_one(version.interpreter, version.interpreter.bind(record), context)
    error = None
    if failed and failed.policy != "discard":
        outputs, error = [], {"message": error_text(failed.fault), "rule": failed.rule}
    outcome = "error" if error else "delivered" if outputs else "discarded"
    counts.outcomes[outcome] = counts.outcomes.get(outcome, 0) + 1
    for port, _ in outputs:
        counts.ports[port] = counts.ports.get(port, 0) + 1
    for arm, hits in context.counters.hits.items():
        counts.arms[arm] = counts.arms.get(arm, 0) + hits
    return outputs, error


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
