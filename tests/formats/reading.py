"""Helpers that read bytes in blocks of any size, as from a pipe."""

import io

from rulelang.formats import formats
from rulelang.formats.base import BadRecord
from rulelang.formats.errors import FileError
from rulelang.formats.options import ReadOptions
from rulelang.formats.streams import Stream

_WHOLE = 1 << 30


class Trickle(Stream):
    """A stream that gives its data in blocks of these sizes, and then the rest."""

    def __init__(self, data, sizes):
        super().__init__("data", io.BytesIO(data), None)
        self._sizes = iter(sizes)

    def has_more_within(self, seconds):
        return True

    def _read_block(self):
        return self._file.read(next(self._sizes, _WHOLE))


def read(format, data, sizes=(), **options):
    """The records, with its text for each bad one; or the message that refuses the file."""
    try:
        reader = formats()[format].open(Trickle(data, sizes), ReadOptions(**options), ())
        found = [record for batch in reader.batches(reader.columns or ()) for record in batch.records()]
    except FileError as error:
        return error.message
    return [record.fields["_raw"] if isinstance(record, BadRecord) else record for record in found]
