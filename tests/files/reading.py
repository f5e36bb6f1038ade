"""Reading bytes that come in pieces of any size, as they do from a pipe."""

import io

from rulelang.formats import formats
from rulelang.formats.common.base import BadRecord, ReadOptions
from rulelang.formats.common.errors import FileError
from rulelang.formats.common.streams import Stream

_WHOLE = 1 << 30


class Trickle(Stream):
    """Gives its data in blocks of these sizes, and then the rest."""

    def __init__(self, data, sizes):
        super().__init__("data", io.BytesIO(data), None)
        self._sizes = iter(sizes)

    def block(self):
        data = self._file.read(next(self._sizes, _WHOLE))
        self.ended = not data
        return data


def read(format, data, sizes=(), **saved):
    """The records, with its text for each bad one; or the message that refuses the file."""
    try:
        input = formats()[format].open(Trickle(data, sizes), ReadOptions(**saved), ())
        found = [record for batch in input.batches(input.columns or ()) for record in batch.records()]
    except FileError as error:
        return error.message
    return [record.fields["_raw"] if isinstance(record, BadRecord) else record for record in found]
