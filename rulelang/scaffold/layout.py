"""Finding the `file` block that some inputs need, by reading them until nothing is left to settle."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from rulelang.formats.base import RAW, BadRecord
from rulelang.formats.delimited.reader import DelimitedReader, UnclosedQuoteError
from rulelang.formats.grid.cells import Grid
from rulelang.formats.grid.header_search import looks_like_record
from rulelang.formats.grid.total_row import skip_pattern
from rulelang.formats.options import STATED_OPTIONS, ReadOptions
from rulelang.io.base import Source
from rulelang.io.files.inputs import InputFile
from rulelang.scaffold.survey import Columns, Survey
from rulelang.syntax.words import text_literal, written_name
from rulelang.values.json_text import to_text
from rulelang.values.paths import Record
from rulelang.values.patterns import Pattern, pattern_of
from rulelang.wording import counted

_MOST_PASSES = 4
_LONGEST_PREAMBLE = 20
_is_total = re.compile(r"(?i)(?:grand |sub-?)?totals?:?").fullmatch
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
        try:
            self.columns, self.surveys = self._read(self.options)
        except UnclosedQuoteError:
            if self._stated.quotes or not self._try([_Need("quotes", "none", "a quote never closes")]):
                raise
        for _ in range(_MOST_PASSES):
            needs = [need for need in self._needs() if getattr(self._stated, need.option) is None]
            # Quotes and the header decide what all other rows look like.
            first = [need for need in needs if need.option in ("quotes", "header")]
            if not needs or not self._try(first[:1] + _preambles(self.surveys, first) or needs):
                break

    def _read(self, options: ReadOptions) -> tuple[Columns, list[Survey]]:
        columns, inputs = Columns(), list[Source]()
        for each in self._sources:
            inputs += replace(each, options=options).by_sheet() if isinstance(each, InputFile) else [each]
        return columns, [Survey(each, columns) for each in inputs]

    def _try(self, needs: Sequence[_Need]) -> bool:
        """Adopt these options, unless they take more records away than they are meant to."""
        options = self.options
        for need in needs:
            value = (
                tuple(dict.fromkeys([*(options.skip or ()), need.value]))
                if need.option == "skip"
                else need.value
            )
            options = replace(options, **{need.option: value})
        if options == self.options:
            return False
        columns, surveys = self._read(options)
        if options.skip != self.options.skip and options.header == self.options.header:
            lost = sum(each.good for each in self.surveys) - sum(each.good for each in surveys)
            if lost > sum(need.records for need in needs):
                return False
        self.options, self.columns, self.surveys = options, columns, surveys
        for need in needs:
            self._reasons.setdefault(need.option, []).append(need.reason)
        return True

    def _needs(self) -> Iterator[_Need]:
        if self.options.header is None and all(map(_starts_with_record, self.surveys)):
            yield _Need("header", "none", "the first row is a record, so the fields are numbered")
        for survey in self.surveys:
            for warning in survey.reader.log.warnings:
                if warning.option and warning.option[0] == "quotes":
                    yield _Need(*warning.option, warning.message.removeprefix(f"{survey.name}: "))
                elif warning.option:
                    yield _Need("skip", _regex(warning.option[1]), "a row of totals", 1)
            if isinstance(survey.reader, Grid):
                yield from _odd_rows(survey, survey.reader.delimiter or "\t")
            elif survey.file and survey.file.format.name == "json" and not self.options.records:
                yield from _inner_records(survey)
            elif survey.file and survey.file.format.name == "lines" and not self.options.starts:
                yield from _continued_lines(survey)

    def block(self) -> str:
        lines = []
        for option in STATED_OPTIONS:
            if (value := getattr(self.options, option)) is not None:
                name = {"sheets": "sheet"}.get(option, option.replace("_", " "))
                reasons = "; ".join(dict.fromkeys(self._reasons.get(option, ())))
                lines.append(f"  {name}: {_written(option, value)}" + (f"  # {reasons}" if reasons else ""))
        return "\n".join(["file {", *lines, "}"]) if lines else ""


def _regex(literal: str) -> Pattern:
    return pattern_of(literal[1:-1])


def _written(option: str, value: Any) -> str:
    if isinstance(value, Pattern):
        return "/" + re.sub(r"(\\.)|/", lambda found: found[1] or r"\/", value.source) + f"/{value.flags}"
    if option == "records":
        return ".".join(map(written_name, value))
    if isinstance(value, tuple):
        return (
            ", ".join(text_literal(v) if isinstance(v, str) else _written(option, v) for v in value) or "none"
        )
    return text_literal(value) if option in ("delimiter", "encoding") else str(value)


def _cells(record: Record) -> list[str]:
    return [str(to_text(value)) for value in record.values()]


def _starts_with_record(survey: Survey) -> bool:
    reader = survey.reader
    return (
        isinstance(reader, Grid)
        and (
            reader.header_row <= 1
            or (isinstance(reader, DelimitedReader) and reader.header_row <= _LONGEST_PREAMBLE)
        )
        and looks_like_record(survey.headings, list(map(_cells, survey.first)))
    )


def _preambles(surveys: Sequence[Survey], first: Sequence[_Need]) -> list[_Need]:
    """With no header, only `skip` removes the rows above the first record."""
    needs = []
    for survey in surveys if first and first[0].option == "header" else ():
        if isinstance(reader := survey.reader, DelimitedReader):
            patterns = [
                _row_pattern(text, reader.dialect.delimiter) for text in reader.preamble if text.strip()
            ]
            needs += [_Need("skip", pattern, "the rows above the first record") for pattern in patterns]
    return needs


def _row_pattern(text: str, delimiter: str) -> Pattern:
    return _regex("/^#/" if text.startswith("#") else skip_pattern(text.rstrip("\r\n")[:200], delimiter))


def _odd_rows(survey: Survey, delimiter: str) -> Iterator[_Need]:
    comments = [text for text in survey.raw_rows if text.startswith("#")]
    if comments:
        yield _Need("skip", _regex("/^#/"), "comments")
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
        reason = "a row of totals" if _is_total(filled[0]) else "a footer"
        yield _Need("skip", _row_pattern(text, delimiter), reason, isinstance(row, dict))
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
    """Whether one of the last rows, whose cells with text are `filled`, is a remark or a total."""
    if not any(character.isalpha() for character in filled[0]):
        return False
    fewest = min(sum(map(bool, _cells(record))) for record in survey.first[: max(survey.good // 2, 2)])
    if isinstance(row, BadRecord):
        return len(filled) < fewest and (2 * len(filled) <= fewest or " " in filled[0] or ":" in filled[0])
    return len(filled) < fewest and (bool(_is_total(filled[0])) or (len(filled) == 1 and fewest > 2))


def _inner_records(survey: Survey) -> Iterator[_Need]:
    def lists_in(record: Record, holder: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
        for name, value in record.items():
            if isinstance(value, dict) and len(holder) < 3:
                yield from lists_in(value, (*holder, name))
            elif (
                isinstance(value, list)
                and len(value) > (len(record) > 1)
                and all(isinstance(v, dict) for v in value)
            ):
                yield (*holder, name)

    assert survey.file is not None
    if survey.good == 1 and not survey.bad and len(paths := list(lists_in(survey.first[0], ()))) == 1:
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
