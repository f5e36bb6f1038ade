"""The `file` block."""

from collections.abc import Sequence
from typing import Literal

from msgspec.structs import replace

from rulelang.checker import expressions, options
from rulelang.checker.context import Context
from rulelang.formats.options import LAST_HEADER_ROW, ReadOptions, delimiter_named, is_text_encoding
from rulelang.ir import expressions as ex
from rulelang.syntax import nodes
from rulelang.values.patterns import Pattern


def check_file_block(context: Context, blocks: Sequence[nodes.FileOptions]) -> ReadOptions | None:
    if not blocks:
        return None
    for other in blocks[1:]:
        context.report_duplicate(other.span, "a `file` block", blocks[0].span)
    given = options.Options(context, nodes.Body(blocks[0].span, blocks[0].options), "file", options.FILE)
    return read_options(context, given)


def read_options(context: Context, given: options.Options) -> ReadOptions:
    """What the options of a `file` block, or of a table's, say about the layout of the file."""
    starts = _patterns(context, given, "starts", "one regex, such as /^\\d{4}-/")
    if len(starts) > 1:
        given.refuse("starts", "one regex")
    skip = keeps_rest = None
    if option := given.given.get("skip"):
        if keeps_rest := option.values[-1].span.text == "none":
            given.given["skip"] = replace(option, values=option.values[:-1])
        skip = _patterns(context, given, "skip", "regexes, such as /^#/, or `none`")
    return ReadOptions(
        _delimiter(given),
        _encoding(given),
        _header(given),
        _sheets(given),
        given.word("quotes") if "quotes" in given.given else None,
        given.word("short rows") if "short rows" in given.given else None,
        skip,
        _records(given),
        starts[0] if starts else None,
        keeps_rest,
    )


def _is_word(given: options.Options, name: str, word: str) -> bool:
    return [value.span.text for value in given.given[name].values] == [word]


def _delimiter(given: options.Options) -> str | None:
    wanted = "one ASCII character other than a quote, or `tab`"
    word = given.single("delimiter", ("text", "word"), wanted)
    if word and not delimiter_named(word.text):
        given.refuse("delimiter", wanted)
    return delimiter_named(word.text) if word else None


def _encoding(given: options.Options) -> str | None:
    wanted = 'the name of an encoding, such as "cp1252"'
    word = given.single("encoding", ("text", "word"), wanted)
    if word and not is_text_encoding(word.text):
        given.refuse("encoding", wanted)
    return word.text if word else None


def _header(given: options.Options) -> int | Literal["none"] | None:
    wanted = f"the number of a row, from 1 to {LAST_HEADER_ROW:,}, or `none`"
    if not (word := given.single("header", ("number", "word"), wanted)):
        return None
    if word.text.isdigit() and len(word.text) < 9 and 0 < int(word.text) <= LAST_HEADER_ROW:
        return int(word.text)
    if word.text != "none":
        given.refuse("header", wanted)
    return "none"


def _sheets(given: options.Options) -> tuple[str, ...] | Literal["all"] | None:
    if "sheet" in given.given and _is_word(given, "sheet", "all"):
        return "all"
    values = given.several("sheet", ("text", "word", "field", "number"), "the names of sheets, or `all`")
    return tuple(dict.fromkeys(value.word.text for value in values)) or None


def _records(given: options.Options) -> tuple[str, ...] | None:
    wanted = "one path, such as `data.Records`"
    values = given.several("records", ("word", "field", "text"), wanted)
    if len(values) > 1:
        given.refuse("records", wanted)
    return (values[0].word.text, *values[0].steps) if values else None


def _patterns(context: Context, given: options.Options, name: str, wanted: str) -> tuple[Pattern, ...]:
    written = [value.expression for value in given.several(name, ("regex",), wanted) if value.expression]
    checked = [expressions.operand(context, regex) for regex in written]
    return tuple(each.value for each in checked if isinstance(each, ex.Const) and each.value)
