"""Finding the `file` block that some inputs need, by reading them until nothing is left to settle."""

import re
from collections.abc import Iterator, Sequence
from functools import reduce
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from rulelang import source as source_text
from rulelang.checker import check
from rulelang.formats.base import RAW, BadRecord
from rulelang.formats.delimited.reader import DelimitedReader
from rulelang.formats.errors import Misread
from rulelang.formats.grid.cells import Grid
from rulelang.formats.grid.skip_patterns import skip_pattern, written
from rulelang.formats.grid.total_row import TOTAL_WORD
from rulelang.formats.json.document import record_lists
from rulelang.formats.options import STATED_OPTIONS, ReadOptions
from rulelang.formats.text.chunks import EncodingError
from rulelang.io.base import Source
from rulelang.io.files.inputs import InputFile
from rulelang.scaffold.survey import Columns, Survey
from rulelang.syntax.words import text_literal, written_name
from rulelang.values.json_text import to_text
from rulelang.values.paths import Record
from rulelang.values.patterns import Pattern, pattern_of
from rulelang.wording import counted

_MOST_PASSES = 4
_MOST_STOPS = 12
_is_footer_text = re.compile(
    r"(?i)\W*(?:end of (?:report|file|list|statement|export|data)|(?:source|notes?) ?: |page [0-9]|©"
    r"|(?:report )?(?:generated|exported|printed|created) (?:on|at|by)\b|[0-9,]+ (?:rows?|records?)\b)"
).match
_find_timestamp = re.compile(r"\[?[0-9]{2,4}([-/.:])[0-9]{2}\1").match


class _Need(Struct, frozen=True):
    """An option that the data calls for. A `skip` says how many rows it is meant to take from the records."""

    option: str
    value: Any
    reason: str
    records: int = 0


class Layout:
    """The options under which the inputs read well, with the reason for each, and what was then read."""

    def __init__(self, sources: Sequence[Source]) -> None:
        self._sources = sources
        files = [each for each in sources if isinstance(each, InputFile)]
        self._stated = self.options = files[0].options if files else ReadOptions()
        self._reasons: dict[str, list[str]] = {}
        self.notes: list[str] = []
        self._settle()
        for _ in range(_MOST_PASSES):
            needs = [need for need in self._needs() if getattr(self._stated, need.option) is None]
            if not needs or not self._try(needs):
                break

    def _settle(self) -> None:
        """Take the likeliest line for each stop, with its cause as a comment for the user to confirm."""
        while True:
            columns, surveys, before = Columns(), list[Survey](), self.options
            for source in self._inputs(before):
                try:
                    surveys.append(Survey(source, columns))
                except (Misread, EncodingError) as error:
                    if need := self._need_for(error, source):
                        self.options = _with(before, need)
                        self._reasons.setdefault(need.option, []).append(need.reason)
                        self.notes.append(f"please confirm `{need.option}:` ({need.reason})")
                    if self.options == before or len(self.notes) > _MOST_STOPS:
                        raise
                    break
            else:
                self.columns, self.surveys = columns, surveys
                return

    def _need_for(self, error: Misread | EncodingError, source: Source) -> _Need | None:
        if isinstance(error, EncodingError):
            from rulelang.scaffold.encoding import proposed_encoding

            found = isinstance(source, InputFile) and not self.options.encoding and proposed_encoding(source)
            return (
                _Need("encoding", found[0], f'a guess, under which a word reads "{found[1]}"')
                if found
                else None
            )
        if error.code == "second-header":  # its line would leave out the records above
            return None
        remedy = error.remedies[0]
        block = check(source_text.Source("", f"file {{ {remedy.line} }}")).sound().file
        option = "sheets" if remedy.name == "sheet" else remedy.name
        if option != "skip" and getattr(self.options, option) is not None:
            return None
        return _Need(option, getattr(block, option), error.problem.partition("; ")[0])

    def _inputs(self, options: ReadOptions) -> Iterator[Source]:
        for each in self._sources:
            yield from replace(each, options=options).by_sheet() if isinstance(each, InputFile) else [each]

    def _try(self, needs: Sequence[_Need]) -> bool:
        """Adopt these options, unless they take more records away than they are meant to."""
        options, columns = reduce(_with, needs, self.options), Columns()
        if options == self.options:
            return False
        try:
            surveys = [Survey(each, columns) for each in self._inputs(options)]
        except Misread:
            return False
        if options.skip != self.options.skip and options.header == self.options.header:
            lost = sum(each.good for each in self.surveys) - sum(each.good for each in surveys)
            if lost > sum(need.records for need in needs):
                return False
        self.options, self.columns, self.surveys = options, columns, surveys
        for need in needs:
            self._reasons.setdefault(need.option, []).append(need.reason)
        return True

    def _needs(self) -> Iterator[_Need]:
        for survey in self.surveys:
            if isinstance(survey.reader, Grid) and not self.options.keeps_rest:
                yield from _odd_rows(survey, survey.reader.delimiter or "\t")
            elif survey.file and survey.file.format.name == "json" and not self.options.records:
                yield from _inner_records(survey)
            elif survey.file and survey.file.format.name == "lines" and not self.options.starts:
                yield from _continued_lines(survey)

    def block(self) -> str:
        lines = []
        for option in STATED_OPTIONS:
            if (value := getattr(self.options, option)) is not None and option != "keeps_rest":
                value = (*value, None) if option == "skip" and self.options.keeps_rest else value
                name = {"sheets": "sheet"}.get(option, option.replace("_", " "))
                reasons = "; ".join(dict.fromkeys(self._reasons.get(option, ())))
                lines.append(f"  {name}: {_written(option, value)}" + (f"  # {reasons}" if reasons else ""))
        return "\n".join(["file {", *lines, "}"]) if lines else ""


def _with(options: ReadOptions, need: _Need) -> ReadOptions:
    if need.option != "skip":
        return replace(options, **{need.option: need.value})
    patterns = {repr(each): each for each in (*(options.skip or ()), *need.value)}
    return replace(options, skip=tuple(patterns.values()))


def _regex(literal: str) -> Pattern:
    return pattern_of(literal[1:-1])


def _written(option: str, value: Any) -> str:
    if value is None:
        return "none"
    if isinstance(value, Pattern):
        return written(value)
    if option == "records":
        return ".".join(map(written_name, value))
    if isinstance(value, tuple):
        return ", ".join(text_literal(v) if isinstance(v, str) else _written(option, v) for v in value)
    return text_literal(value) if option in ("delimiter", "encoding") else str(value)


def _cells(record: Record) -> list[str]:
    return [str(to_text(value)) for value in record.values()]


def _row_pattern(text: str, delimiter: str) -> Pattern:
    return _regex("/^#/" if text.startswith("#") else skip_pattern(text.rstrip("\r\n")[:200], delimiter))


def _odd_rows(survey: Survey, delimiter: str) -> Iterator[_Need]:
    comments = [text for text in survey.raw_rows if text.startswith("#")]
    if comments:
        yield _Need("skip", [_regex("/^#/")], "comments")
    footer = []
    for row in reversed(survey.last) if survey.good > 1 else ():
        if isinstance(row, BadRecord):
            text = str(row.fields.get(RAW, ""))
            cells = text.split(delimiter)
        else:
            text = delimiter.join(cells := _cells(row))
        filled = [cell.strip() for cell in cells if cell.strip()]
        if not filled or not _is_footer(filled, row, survey):
            break
        footer.append(text)
        yield _Need("skip", [_row_pattern(text, delimiter)], "a footer", isinstance(row, dict))
    count = len(survey.reader.columns or ())
    short = [
        text
        for text in survey.raw_rows
        if text not in comments + footer and text.count(delimiter) + 1 < count
    ]
    # One short row among many is more likely a damaged one.
    if isinstance(survey.reader, DelimitedReader) and len(short) > 1:
        yield _Need("short_rows", "pad", f"{counted(len(short), 'row')} have fewer cells than the header")


def _is_footer(filled: list[str], row: Record | BadRecord, survey: Survey) -> bool:
    """Whether one of the last rows, whose cells with text are `filled`, is a remark."""
    if len(filled) == 1 and isinstance(row, BadRecord) and _is_footer_text(filled[0]):
        return True
    if not any(character.isalpha() for character in filled[0]):
        return False
    fewest = min(sum(map(bool, _cells(record))) for record in survey.first[: max(survey.good // 2, 2)])
    if isinstance(row, BadRecord):
        return len(filled) < fewest and (
            ":" in filled[0] or filled[0].count(" ") > 2 or bool(TOTAL_WORD.search(filled[0]))
        )
    # A record may have a name and nothing else, so one with all its cells needs the words of a footer.
    return len(filled) == 1 < fewest and bool(_is_footer_text(filled[0]))


def _inner_records(survey: Survey) -> Iterator[_Need]:
    assert survey.file is not None
    document = survey.first[0] if survey.good == 1 and not survey.bad else {}
    paths = [path for path, items in record_lists(document) if len(items) > (len(document) > 1)]
    if len(paths) == 1:
        with survey.file.open() as input:
            is_array = input.stream.peek().lstrip().startswith(b"[")
        if not is_array:
            yield _Need("records", paths[0], "the file is one document, and this is its list of records")


def _continued_lines(survey: Survey) -> Iterator[_Need]:
    lines = [str(line) for record in survey.first for line in record.values()]
    if lines and (found := _find_timestamp(lines[0])) and any(line[:1].isspace() for line in lines):
        shape = re.sub(
            "[0-9]+", lambda digits: rf"\d{{{len(digits[0])}}}", re.sub(r"[\[./]", r"\\\g<0>", found[0])
        )
        yield _Need("starts", pattern_of(f"^{shape}"), "other lines continue the record above them")
