"""The records at hand: the first ones of a source, or one that was typed."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from math import ceil
from typing import Any

from rulelang.analysis.rest import read_rest
from rulelang.formats.base import BadRecord, Batch, Reader, RecordBatch
from rulelang.io.base import Input, Source
from rulelang.io.sources import for_rules
from rulelang.ir.number_fields import number_fields
from rulelang.ir.statements import Program
from rulelang.runtime.binding import wanted_fields
from rulelang.values.convert import from_python
from rulelang.values.errors import EvalError
from rulelang.values.lookup import type_of
from rulelang.values.paths import Record
from rulelang.values.types import ANY, NULL, Type, list_of

MOST_RECORDS = 10_000
_MOST_INPUTS = 50
_REST_SECONDS = 3.0

# Wide records end a sample sooner. A value weighs as much as this many characters.
_MOST_WEIGHT = 60_000_000
_VALUE_WEIGHT = 60
_MOST_FIELDS = 2_000
_DEEPEST = 6


class Sample(Reader):
    """Some records of an input, held in memory.

    `first` is the number of its first record, and `is_whole` says that no other follows.
    """

    def __init__(
        self,
        name: str,
        records: list[Record | BadRecord],
        origin: Reader | None = None,
        first: int = 1,
        is_whole: bool = True,
        constants: Mapping[str, str | None] | None = None,
    ) -> None:
        self.constants = constants or {}  # from the names of its folders
        self.name = name
        self.records = records
        self.first = first
        self.is_whole = is_whole
        if origin:
            self.columns, self.labels = origin.columns, origin.labels
            self.cells, self.log = origin.cells, origin.log
        header = dict.fromkeys(self.columns or ())
        self.type = type_of_values([header, *(record for record in records if isinstance(record, dict))])

    def batches(self, names: Sequence[str]) -> Iterator[Batch]:
        if self.columns is None or tuple(names) == self.columns:
            yield RecordBatch(self.records)
            return
        renamed = dict(zip(self.columns, names, strict=True))
        for record in self.records:
            if isinstance(record, dict):
                record = {renamed.get(name, name): value for name, value in record.items()}
            yield RecordBatch([record])

    def as_input(self) -> Input:
        input = Input(self.name, self)
        input.constants = self.constants
        return input

    def only(self, number: int) -> "Sample":
        return Sample(self.name, [self.records[number - self.first]], self, number)


def reading_of(program: Program) -> object:
    """What decides how these rules read an input."""
    return program.settings.decimal or sorted(map(repr, number_fields(program))), repr(program.file)


def read_sample(source: Source, program: Program, first: int = 1, most: int = MOST_RECORDS) -> Sample:
    """Raises FileError. The rules tell where the header is and how numbers are spelled."""
    with for_rules([source], program)[0].open(wanted_fields(program)) as input:
        reader = input.reader
        batches = reader.batches(reader.columns or ())
        every = (record for batch in batches for record in batch.records())
        records: list[Record | BadRecord] = []
        weight, is_whole = 0, True
        for record in islice(every, first - 1, None):
            if len(records) == most or weight > _MOST_WEIGHT * most // MOST_RECORDS:
                is_whole = False
                break
            records.append(record)
            weight += _weight(record if isinstance(record, dict) else record.fields)
        is_read = (
            is_whole
            or first > 1
            or read_rest(reader, batches, input.is_quiet, _REST_SECONDS * most / MOST_RECORDS)
        )
    if not is_read:
        reader.log.notes.append(f"{input.name}: only its start was read; `rulelang check --data` reads all")
    return Sample(input.name, records, reader, first, is_whole, input.constants)


def read_samples(sources: Sequence[Source], program: Program) -> list[Sample]:
    """A sample of each input, or of some that are evenly spread. Together they are as large as one."""
    inputs = for_rules(sources, program)
    chosen, left, samples = inputs[:: ceil(len(inputs) / _MOST_INPUTS)], MOST_RECORDS, []
    for waiting, source in zip(range(len(chosen), 0, -1), chosen, strict=True):
        samples.append(read_sample(source, program, most=left // waiting))
        left -= len(samples[-1].records)
    samples[-1].is_whole &= len(chosen) == len(inputs)
    return samples


def type_of_samples(samples: Sequence[Sample]) -> Type:
    if len(samples) == 1 and not samples[0].constants:
        return samples[0].type
    heads = [dict.fromkeys(each.columns or ()) | dict(each.constants) for each in samples]
    return type_of_values([*heads, *(r for each in samples for r in each.records if isinstance(r, dict))])


def _weight(value: Any) -> int:
    if isinstance(value, dict | list):
        return _VALUE_WEIGHT + sum(map(_weight, value.values() if isinstance(value, dict) else value))
    return _VALUE_WEIGHT + (len(value) if isinstance(value, str) else 0)


def type_of_values(values: list[Any], depth: int = 0) -> Type:
    """The one type of these values, with every field that any of them has."""
    types = {_own_type(value) for value in {type(value): value for value in values}.values()} - {NULL}
    if len(types) != 1 or depth > _DEEPEST:
        return ANY
    (only,) = types
    if only.kind == "list":
        return list_of(type_of_values([item for value in values for item in value or ()], depth + 1))
    if only.kind != "record":
        return only
    fields: dict[str, list[Any]] = {}
    for record in values:
        for name, value in (record or {}).items():
            if name in fields or len(fields) < _MOST_FIELDS:
                fields.setdefault(name, []).append(value)
    return Type(
        "record", fields=tuple((name, type_of_values(found, depth + 1)) for name, found in fields.items())
    )


def _own_type(value: Any) -> Type:
    try:
        return type_of(from_python(value))
    except EvalError:
        return ANY


def paths_in(type: Type, holder: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Type]]:
    """Each field of a record type with its own type. A record with known fields stands for these."""
    for name, inner in type.fields:
        if inner.fields:
            yield from paths_in(inner, (*holder, name))
        elif inner.kind != "dropped":
            yield (*holder, name), inner
