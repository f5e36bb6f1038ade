"""Binding a record's own keys to the names in the rules, as a header's columns are bound."""

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache

from rulelang.formats.base import ERROR_FIELDS, RAW, BadRecord
from rulelang.formats.grid.header import matching_columns
from rulelang.ir import expressions as ex
from rulelang.ir.statements import Declared, Program
from rulelang.values.errors import EvalError, OnlyReference
from rulelang.values.field_patterns import NO_SPELLINGS
from rulelang.values.paths import Record, ambiguous, has_path, move, named, own_path, remove, value_at
from rulelang.wording import listed, loose

_STILL_RAW = "this record is still only the text in `_raw`"
_KEY_ORDERS = 1_024


class BoundRecord(Record):
    """A record under the rules' names.

    By name, `headings` has the keys that it leaves with, and `spellings` those that `fields matching` sees,
    where they differ. The two are the same but for a row, whose columns are known to its output.
    """

    def __init__(
        self, fields: Record, headings: Mapping[str, str], spellings: Mapping[str, str] | None = None
    ) -> None:
        super().__init__(fields)
        self.headings = headings
        self.spellings = spellings or headings


def headings_of(record: object) -> Mapping[str, str]:
    return record.headings if isinstance(record, BoundRecord) else {}


def spellings_of(record: object) -> Mapping[str, str]:
    return record.spellings if isinstance(record, BoundRecord) else NO_SPELLINGS


def headed(fields: Record, headings: Mapping[str, str]) -> Record:
    """The fields in the input's spelling, unless the rules have made another field of just that name."""
    if not headings:
        return fields
    free = {name: heading for name, heading in headings.items() if heading not in fields}
    return {free.get(name, name): value for name, value in fields.items()}


def as_it_came(record: Record) -> Record:
    """A bound record under its own keys."""
    return headed(record, record.headings) if isinstance(record, BoundRecord) else record


def loose_writes(program: Program) -> list[str]:
    """The fields that the rules write without reading, and that find a column by another spelling."""
    return [name for name, write in program.writes.items() if not (write.exact or (name,) in program.reads)]


def matching_writes(
    loosely: Sequence[str], every: Iterable[str], free: Iterable[str]
) -> dict[str, list[str]]:
    """The columns that each loose write could stand for, among those that no read has taken."""
    others = set(every).difference(loosely)
    return matching_columns(loosely, [column for column in free if column not in others])


class Binder:
    """The one way into the rules for a record that has its own keys.

    `aliased` are the declared fields with other names, whose records come out under the declared one.
    """

    def __init__(
        self,
        reads: Iterable[str] = (),
        aliased: Sequence[Declared] = (),
        loosely: Sequence[str] = (),
        writes: Iterable[str] = (),
    ) -> None:
        self._aliased = aliased
        self._aliases = [
            name for each in aliased if len(each.path) == 1 for name in (*each.path, *each.other_names)
        ]
        self._reads = list(dict.fromkeys([*reads, *self._aliases]))
        self._loosely, self._writes = loosely, writes
        self._exact = {*self._reads, *loosely}
        self._loose = set(map(loose, self._exact))
        self.renames = lru_cache(_KEY_ORDERS)(self._renames)

    @classmethod
    def of_program(cls, program: Program) -> "Binder":
        aliased = [field for field in program.declared or () if field.other_names]
        return cls(program.visible_fields, aliased, loose_writes(program), program.writes)

    @classmethod
    def of_expression(cls, expr: ex.Expr) -> "Binder":
        return cls(part.name for part in ex.walk(expr) if isinstance(part, ex.Field))

    def __call__(self, record: Record | BadRecord) -> Record | BadRecord:
        """The record as the rules take it: the very same one, where it is spelled as they are."""
        if not isinstance(record, dict):
            return record
        if not isinstance(own := without_error_fields(record) if "_error" in record else record, dict):
            return own
        try:
            return self.bound(own, own is not record)
        except EvalError as fault:
            return BadRecord(own, fault.without_traceback())

    def bound(self, record: Record, is_error: bool = False) -> Record:
        """Raises EvalError if a name could stand for several keys. In an error record, nulls do not count."""
        if renames := self.renames(tuple(record)):
            record = {renames.get(key, key): value for key, value in record.items()}
        for field in self._aliased:
            record = _under_declared_name(record, field, is_error)
        return BoundRecord(record, self.headings(renames)) if renames else record

    def headings(self, renames: Mapping[str, str]) -> dict[str, str]:
        """By name, the keys that keep their own spelling in the output."""
        return {name: key for key, name in renames.items() if name not in self._aliases}

    def respelled(self, keys: Iterable[object]) -> list[str]:
        """The keys that differ from a name of the rules only in spelling."""
        others = [key for key in keys if key not in self._exact and isinstance(key, str)]
        return [key for key in others if loose(key) in self._loose]

    def _renames(self, keys: tuple[str, ...]) -> dict[str, str]:
        """By key: the name that it stands for, where that is another. Raises EvalError."""
        if not self.respelled(keys):
            return {}
        texts = [key for key in keys if isinstance(key, str)]
        matched = matching_columns(self._reads, texts)
        taken = {key for found in matched.values() for key in found}
        writes = matching_writes(self._loosely, self._writes, [key for key in texts if key not in taken])
        renames: dict[str, str] = {}
        for name, found in (matched | writes).items():
            if len(found) > 1:
                raise ambiguous(name, found)
            renames |= {key: name for key in found if key != name}
        return renames


def without_error_fields(record: Record) -> Record | BadRecord:
    """A record of an errors file as it first came in; any other record as it is."""
    if "_error" not in record or not all(name in record for name in ERROR_FIELDS):
        return record
    fields = {name: value for name, value in record.items() if name not in (*ERROR_FIELDS, RAW)}
    if not fields and RAW not in record:
        return BadRecord({}, OnlyReference("this error record holds none of the fields of its input"))
    if record.get(RAW) is not None and all(value is None for value in fields.values()):
        return BadRecord.of_text(record[RAW], EvalError(_STILL_RAW, hint="move its values into their fields"))
    return fields


def _under_declared_name(record: Record, field: Declared, is_error: bool) -> Record:
    names = [(*field.path[:-1], name) for name in (field.path[-1], *field.other_names)]
    paths = dict.fromkeys(own_path(record, path, names) for path in names)
    found = [path for path in paths if has_path(record, path)]
    if not found or found == [field.path]:
        return record
    filled = [path for path in found if not is_error or value_at(record, path) is not None] or found[:1]
    if len(filled) > 1:
        both = listed([path[-1] for path in filled], "and")
        problem = f"the record has {both}, and each is a name of {named(field.path)}"
        raise EvalError(problem, hint="take one of them out of `from`, or of the record")
    record = dict(record)
    for path in set(found) - set(filled):
        remove(record, path)
    move(record, filled[0], (*filled[0][:-1], field.path[-1]))
    return record
