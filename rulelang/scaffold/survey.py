"""One pass over an input, which gathers what its values and its odd rows show."""

from collections import deque

from rulelang.formats.base import RAW, BadRecord
from rulelang.formats.grid.header_search import SEARCHED_ROWS
from rulelang.interpreter.binder import without_error_fields
from rulelang.io.base import Source
from rulelang.io.files.inputs import InputFile
from rulelang.scaffold.type_inference import ColumnEvidence
from rulelang.values.convert import from_python
from rulelang.values.errors import EvalError
from rulelang.values.paths import Path, Record
from rulelang.wording import loose

_DEEPEST = 4
_MOST_FIELDS = 2_000
_LAST_ROWS = 8
_MOST_RAW_ROWS = 1_000


class Columns(dict[Path, ColumnEvidence]):
    """The evidence for each field, over all inputs."""

    def gather(self, record: Record, cells: bool, holder: Path = ()) -> None:
        for name, raw in record.items():
            path = (*holder, name)
            if path not in self and len(self) >= _MOST_FIELDS:
                continue
            column = self.get(path) or self.setdefault(path, ColumnEvidence(cells))
            try:
                column.add(value := from_python(raw))
            except EvalError:
                column.kinds.add("unreadable")
                continue
            if isinstance(value, dict) and len(path) < _DEEPEST:
                self.gather(value, cells, path)

    def names_for(self, headings: list[str]) -> dict[str, str]:
        """By heading: the name that an earlier input has for it, where only the spelling differs."""
        earlier = {loose(path[0]): path[0] for path in self if path[0] not in headings}
        return {
            name: earlier.pop(loose(name))
            for name in headings
            if loose(name) in earlier and (name,) not in self
        }


class Survey:
    """What one input showed. Its values go into `columns`. Raises FileError."""

    def __init__(self, source: Source, columns: Columns) -> None:
        self.file = source if isinstance(source, InputFile) else None
        self.good = self.bad = 0
        self.first: list[Record] = []
        self.last = deque[Record | BadRecord](maxlen=_LAST_ROWS)
        self.raw_rows: list[str] = []  # the first of those that are no record
        input = source.open()
        self.name, self.reader = input.name, input.reader
        header = without_error_fields(dict.fromkeys(self.reader.columns or ()))
        assert not isinstance(header, BadRecord)
        renamed = columns.names_for(list(header))
        self.names = {renamed.get(name, name) for name in (*header, *input.constants)}
        columns.gather({renamed.get(name, name): None for name in header}, self.reader.cells)
        with input:
            for batch in self.reader.batches([renamed.get(name, name) for name in self.reader.columns or ()]):
                for record in batch.records():
                    self._take(
                        record if isinstance(record, BadRecord) else without_error_fields(record), columns
                    )
        columns.gather(dict(input.constants), cells=False)

    def _take(self, record: Record | BadRecord, columns: Columns) -> None:
        self.last.append(record)
        if isinstance(record, BadRecord):
            self.bad += 1
            if RAW in record.fields and len(self.raw_rows) < _MOST_RAW_ROWS:
                self.raw_rows.append(record.fields[RAW])
            return
        self.good += 1
        if self.good <= SEARCHED_ROWS:
            self.first.append(record)
        columns.gather(record, self.reader.cells)
