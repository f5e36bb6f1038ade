"""What the API's calls give back, or raise."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from operator import itemgetter
from typing import Any

from rulelang.api import notebook
from rulelang.io.memory.results import PORT, Origins, ResultKind
from rulelang.values.json_text import to_json


class RecordError(Exception):
    """A record that failed under `on error stop`, or in an expression.

    `message` is the cause. `rule` is its `file:line` and `row` its number from 1, where those are known.
    `record` is empty if the rules have short error records, as those that mask do.
    """

    def __init__(
        self, message: str, record: Mapping[str, Any], rule: str | None = None, row: int | None = None
    ) -> None:
        super().__init__(message, record, rule, row)
        self.message = message
        self.record = record
        self.rule = rule
        self.row = row

    def __str__(self) -> str:
        places = ", ".join(filter(None, (self.rule, f"record {self.row}" if self.row else None)))
        return f"{self.message} ({places})" if places else self.message


class EnsureError(Exception):
    """A run for which an `ensure` does not hold. `summary` has the verdicts, under "ensured"."""

    def __init__(self, message: str, summary: dict[str, Any]) -> None:
        super().__init__(message, summary)
        self.message = message
        self.summary = summary

    def __str__(self) -> str:
        return self.message


@dataclass(frozen=True, slots=True)
class Output:
    """A record that came out. In the port "errors" it is the input as it came, and `error` the cause.

    Under rules that mask, an error's record has only its cause and its place.
    """

    port: str
    record: dict[str, Any]
    error: str | None = None

    def to_json(self) -> str:
        """The record as one line of compact JSON, with every digit of its numbers."""
        return to_json(self.record)


@dataclass(frozen=True, slots=True, repr=False)
class Result:
    """The records of each port, total and error, of the kind that went in, and the counts of `--summary`."""

    ports: dict[str, Any]
    errors: Any
    summary: dict[str, Any]
    _kind: ResultKind = field(compare=False)
    _origins: dict[str, Origins] = field(compare=False)  # by port, and so without the totals
    _computed: dict[str, list[str]] = field(compare=False)  # by port: the columns that the rules wrote

    def frame(self, *, floats: bool = False) -> Any:
        """The records of all ports as one table, in the order of the input. Its first column is `_port`.

        Errors and totals are not in it. `floats` is as for `Rules.run`.
        """
        tables = {port: self.ports[port] for port in self._origins}
        if floats:
            tables = {
                port: self._kind.with_floats(each, self._computed[port]) for port, each in tables.items()
            }
        origins = [each for own in self._origins.values() for each in own]
        if not tables:
            raise ValueError("every port has `write: false`, so there are no records")
        if any(len(tables[port]) != sum(len(each) for _, each in own) for port, own in self._origins.items()):
            raise ValueError("records were added to a port or taken from it, so their order is not known")
        return self._kind.joined(tables, origins)

    def __repr__(self) -> str:
        sizes = ", ".join(f"{port} {len(table):,}" for port, table in self.ports.items())
        return f"<Result of {notebook.counts_text(self.summary)}; {sizes}>"

    def _repr_html_(self) -> str:
        most, first = notebook.SHOWN_RECORDS, []
        for port, origins in self._origins.items():
            places = (
                before + (at if type(at) is int else at.as_py()) for before, own in origins for at in own
            )
            records = self._kind.records(self.ports[port][:most])
            first += [
                (at, {PORT: port, **each} | {PORT: port}) for each, at in zip(records, places, strict=False)
            ]
        sizes = {port: len(table) for port, table in (*self.ports.items(), ("errors", self.errors))}
        return notebook.as_html(
            self.summary, sizes, [each for _, each in sorted(first, key=itemgetter(0))[:most]]
        )


@dataclass(frozen=True, repr=False)
class _Report:
    """It prints as the text of its command, in a notebook or at a prompt too."""

    _text: str = field(compare=False)

    def __repr__(self) -> str:
        return self._text


@dataclass(frozen=True, repr=False)
class Explanation(_Report):
    """Why a record went where it did. `print` it to read that.

    `outputs` is what `apply` gives. `error` is the cause if the record failed, under any policy.
    """

    outputs: list[Output]
    error: str | None
    _data: dict[str, Any]

    def to_dict(self) -> dict[str, Any]:
        """What `explain --format json` prints."""
        return self._data


@dataclass(frozen=True, repr=False)
class TestReport(_Report):
    """The names of the tests that `passed` and `failed`, and the `file:line` of each arm that is `untaken`.

    It is true if there are tests and all pass, so `assert rules.test()` checks them from another suite.
    """

    __test__ = False  # for pytest, which would collect a class of this name

    passed: list[str]
    failed: list[str]
    untaken: list[str]

    def __bool__(self) -> bool:
        return bool(self.passed) and not self.failed


@dataclass(frozen=True, repr=False)
class Difference(_Report):
    """What a change of rules would do. `print` it to read that. It is true if there is any difference.

    `changed` of the `read` records would move or alter. `moves` counts them by (from, to), `fields` by the
    field that changes, and `shifts` has the exact change in the total of each number field.
    """

    read: int
    changed: int
    moves: dict[tuple[str, str], int]
    fields: dict[str, int]
    shifts: dict[str, Decimal]
    _data: dict[str, Any]
    _differs: bool

    def __bool__(self) -> bool:
        return self._differs

    def to_dict(self) -> dict[str, Any]:
        """What `diff --format json` prints."""
        return self._data


@dataclass(frozen=True, repr=False)
class Finding(_Report):
    """What `prove` found: a "dead-arm", a "gap", an "overlap", or a question that is left "undecided".

    `example` is a record that shows a gap or an overlap.
    """

    code: str
    message: str
    file: str
    line: int
    example: dict[str, Any] | None
    _data: dict[str, Any]

    def to_dict(self) -> dict[str, Any]:
        """What `prove --format json` prints for it."""
        return self._data
