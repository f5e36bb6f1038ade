"""The stop for `1.000`, where the file shows that its point may mark thousands."""

import re
from collections.abc import Callable, Iterator, Sequence

from rulelang.formats.delimited.dialect import Dialect
from rulelang.formats.errors import Misread, Remedy
from rulelang.formats.options import ReadOptions
from rulelang.wording import loose

_START, _END = r"(?:[-+( $]|−|€|£|\xc2\xa0|[A-Z]{3} )*+", r"(?:[-) $]|€|£|\xc2\xa0| ?[A-Za-z]{2,3}\.?)*+"
_DOUBTFUL = r"[1-9][0-9]{0,2}\.[0-9]{3}"
_DECIMAL_POINT = r"0?\.[0-9]+|[0-9,]++\.(?:[0-9]{1,2}|[0-9]{4,})|[0-9,]{4,}+\.[0-9]+"
_DECIMAL_COMMA = r"[0-9.]++,[0-9]{1,2}|[0-9]++\.[0-9.]++,[0-9]+|[0-9]{1,3}(?:\.[0-9]{3}){2,}"
_THREE_DECIMALS = r"0\.[0-9]{3}"
_SAMPLE_BYTES = 4_096
# The seconds of a timestamp have three places too.
_find_three_places = re.compile(rb"\.[0-9]{3}(?![0-9])(?<!:\d\d\.\d{3})").search
_REMEDIES = [
    Remedy("if it marks thousands", "decimal", '","', is_setting=True),
    Remedy("if it is a decimal point", "decimal", '"."', is_setting=True),
]


class ThousandsCheck:
    """Looks at each chunk of one input. A column is in doubt until a value such as `12.5` settles it."""

    def __init__(self, name: str, dialect: Dialect, columns: Sequence[str], options: ReadOptions) -> None:
        self._name, self._dialect, self._columns = name, dialect, columns
        fields = () if options.decimal else options.may_be_numbers
        names = [each for each in fields if isinstance(each, str)]
        known = {loose(each) for name in names for each in (name, *options.other_names.get(name, ()))}
        patterns = [each for each in fields if not isinstance(each, str)]
        self._open = [
            at
            for at, column in enumerate(columns)
            if loose(column) in known or any(each.search(column) for each in patterns)
        ]
        self._may_have_commas = self._has_three_places = False
        self._is_unsearched = False  # a chunk passed before any decimal comma could

    def _find(self, at: int | None, number: str, data: bytes) -> re.Match[bytes] | None:
        """The first cell of a column, or of any, that is such a number."""
        mark = re.escape(self._dialect.delimiter)
        cell = rf'(?: *+"(?:[^"]++|"")*+"|[^{mark}\r\n]*+){mark}'
        before = f"[\\n{mark}]" if at is None else f"\\n(?:{cell}){{{at}}}"
        # Among commas, a number with a comma of its own is quoted.
        bare = number if mark != "," else "(?!)" if at is None else number.replace("[0-9,]", "[0-9]")
        value = rf'(?: *+"{_START}({number}){_END}"|{_START}({bare}){_END})(?:{mark}|\r|\n|\Z)'
        lines = data if b"\n" in data else data.replace(b"\r", b"\n")
        return re.search((before + value).encode(), b"\n" + lines)

    def _settle(self, data: bytes) -> None:
        self._open = [at for at in self._open if not self._find(at, _DECIMAL_POINT, data)]

    def look_at(self, data: bytes) -> None:
        mark = self._dialect.delimiter
        self._may_have_commas = self._may_have_commas or (b'"' if mark == "," else b",") in data
        if not self._open or self._has_three_places or b"." not in data:
            return
        if mark == ";" or self._may_have_commas:
            sample = data[: data.rfind(b"\n", 0, _SAMPLE_BYTES) + 1]
            self._settle(sample)
            # Wherever it stands, `0.125` shows that this file's three places are decimal places.
            if self._open and self._find(None, _THREE_DECIMALS, sample) and not self._has_commas(sample):
                self._open = []
            self._has_three_places = bool(self._open and _find_three_places(data))
        else:
            self._is_unsearched = True

    def _has_commas(self, data: bytes) -> bool:
        is_quoted = self._dialect.delimiter == ","
        sign = rb'"(?:(?<=[0-9],[0-9]")|(?<=[0-9],[0-9]{2}"))' if is_quoted else rb",(?<=[0-9],)[0-9]"
        return bool(re.search(sign, data) and self._find(None, _DECIMAL_COMMA, data))

    def finish(self, every_chunk: Callable[[], Iterator[bytes]]) -> None:
        """Raise Misread for a column that is still in doubt."""
        is_among_semicolons = self._dialect.delimiter == ";"
        if not (self._open and (self._has_three_places or (self._is_unsearched and self._may_have_commas))):
            return
        if not is_among_semicolons and not any(map(self._has_commas, every_chunk())):
            return
        doubts: dict[int, str] = {}
        for data in filter(_find_three_places, every_chunk()):
            for at in self._open:
                if at not in doubts and (found := self._find(at, _DOUBTFUL, data)):
                    doubts[at] = (found[1] or found[2]).decode()
        self._open = list(doubts)
        for data in every_chunk() if doubts else ():
            self._settle(data)
        for at in self._open:
            where = "among semicolons" if is_among_semicolons else "beside decimal commas"
            problem = f"`{self._columns[at]}` has {doubts[at]}, and {where} its point may mark thousands"
            raise Misread("decimal", self._name, problem, _REMEDIES)
