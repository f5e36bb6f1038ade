"""The flags that several commands share."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import datetime
from typing import TYPE_CHECKING, Any, TypeVar

import click
from msgspec.structs import replace

from rulelang.checker.files import Files, unused_table
from rulelang.formats import MODULES, split_compression
from rulelang.formats.databases.address import is_url
from rulelang.formats.errors import FileError
from rulelang.formats.options import LAST_HEADER_ROW, ReadOptions, delimiter_named, is_text_encoding
from rulelang.runtime.compiled import CompiledRules, read_named, read_now
from rulelang.values.errors import EvalError
from rulelang.values.json_text import describe
from rulelang.values.nulls import null_marks
from rulelang.values.patterns import FLAGS, Pattern, pattern_of
from rulelang.values.settings import Settings, setting_fault
from rulelang.wording import joined, listed

if TYPE_CHECKING:
    from rulelang.io.sources import NamedSource
    from rulelang.ir.statements import Program

_Command = TypeVar("_Command", bound=Callable[..., Any])
# The values of these flags, which a command takes as `**flags`.
Flags = Mapping[str, Any]


def _together(*options: Callable[[Any], Any]) -> Callable[[_Command], _Command]:
    def decorate(command: _Command) -> _Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def example(*lines: str) -> str:
    return "\b\nExample" + "s" * (len(lines) > 1) + ":" + "".join(f"\n  {line}" for line in lines)


def _setting(context: click.Context, option: click.Parameter, value: str | None) -> str | None:
    if value is not None and (wanted := setting_fault(option.name or "", value)):
        raise click.BadParameter(f"it takes {wanted}")
    return value


def _params(context: click.Context, option: click.Parameter, values: Sequence[str]) -> dict[str, str]:
    if bare := next((value for value in values if "=" not in value), None):
        raise click.BadParameter(f"write NAME=VALUE, as in {bare}=5")
    return dict(value.split("=", 1) for value in values if value)


def _tables(context: click.Context, option: click.Parameter, values: Sequence[str]) -> dict[str, str]:
    if any(not value.partition("=")[2] for value in values):
        raise click.BadParameter("write NAMED=OTHER, as in rates.csv=new-rates.csv")
    if any(is_url(value) and "://" in value.partition("=")[0] for value in values):
        raise click.BadParameter("write NAMED=OTHER, as in rates.csv=postgresql://host/shop#rates")
    return dict(value.split("=", 1) for value in values)


def _delimiter(context: click.Context, option: click.Parameter, value: str | None) -> str | None:
    if value is not None and delimiter_named(value) is None:
        raise click.BadParameter("it takes one ASCII character other than a quote, or `tab`")
    return value and delimiter_named(value)


def _encoding(context: click.Context, option: click.Parameter, value: str | None) -> str | None:
    if value is not None and not is_text_encoding(value):
        raise click.BadParameter("it takes the name of an encoding, such as cp1252 or utf-16")
    return value


def _regex(context: click.Context, option: click.Parameter, value: str | None) -> Pattern | None:
    """With its slashes and flags, as the rules write it, or bare."""
    if value is None:
        return None
    literal = re.fullmatch(f"(?s)/(.+)/([{FLAGS}]*)", value)
    try:
        return pattern_of(*literal.groups()) if literal else pattern_of(value)
    except EvalError as fault:
        raise click.BadParameter(describe(fault)) from None


def _skip(context: click.Context, option: click.Parameter, values: Sequence[str]) -> tuple[Any, ...] | None:
    return tuple(None if value == "none" else _regex(context, option, value) for value in values) or None


def format_name(context: click.Context, option: click.Parameter, value: str | None) -> str | None:
    if value is not None and split_compression(value := value.lower())[0] not in MODULES:
        raise click.BadParameter(f"it takes {listed(list(MODULES))}, with or without `.gz` or `.zst`")
    return value


settings_flags = _together(
    click.option(
        "--timezone", metavar="ZONE", callback=_setting, help="The zone of timestamps that have none."
    ),
    click.option(
        "--decimal", metavar="MARK", callback=_setting, help='The decimal mark of the data: "." or ",".'
    ),
    click.option(
        "--date-order", metavar="ORDER", callback=_setting, help="How to read 05/03/2026: dmy or mdy."
    ),
    click.option(
        "--repeated-hour",
        metavar="WHICH",
        callback=_setting,
        help="Which a local time is where the clock goes back: earlier or later.",
    ),
    click.option("--currency", metavar="SIGN", callback=_setting, help="The one currency sign to skip."),
    click.option(
        "--language", metavar="CODE", callback=_setting, help="The language of month names, as in es."
    ),
    click.option("--null", "nulls", metavar="TEXT", multiple=True, help="A text that stands for no value."),
)
now_flag = click.option("--now", metavar="MOMENT", help="The value of `now`, as in 2026-06-01T00:00:00Z.")
param_flag = click.option(
    "--param", "params", metavar="NAME=VALUE", multiple=True, callback=_params, help="The value of a param."
)


def table_flag(name: str, help: str) -> Callable[[_Command], _Command]:
    return click.option(f"--{name}", metavar="NAMED=OTHER", multiple=True, callback=_tables, help=help)


context_flags = _together(
    param_flag,
    now_flag,
    table_flag("table", "Read another file or table in the place of a rule table."),
    settings_flags,
)
query_flag = click.option("--query", metavar="SQL", help="Read the result of this SELECT from a database.")
input_flags = _together(
    query_flag,
    click.option(
        "--from",
        "from_format",
        metavar="FORMAT",
        callback=format_name,
        help=f"{joined(list(MODULES))}. By default from the extension; a pipe is jsonl.",
    ),
    click.option(
        "--delimiter", metavar="CHAR", callback=_delimiter, help="The CSV delimiter, if not , ; tab or |."
    ),
    click.option(
        "--encoding", metavar="NAME", callback=_encoding, help="The input's encoding, if not UTF-8."
    ),
    click.option(
        "--header-row", metavar="N", type=click.IntRange(1, LAST_HEADER_ROW), help="The header's row, from 1."
    ),
    click.option("--no-header", is_flag=True, help="There is no header: the fields are c1, c2, ..."),
    click.option("--sheet", metavar="NAME", multiple=True, help="A sheet of an xlsx input."),
    click.option("--all-sheets", is_flag=True, help="Read every visible sheet."),
    click.option(
        "--quotes",
        type=click.Choice(["double", "backslash", "none"]),
        help="How a quote is written in a quoted cell.",
    ),
    click.option(
        "--short-rows", type=click.Choice(["error", "pad"]), help="With pad, missing cells are null."
    ),
    click.option(
        "--skip", metavar="REGEX", multiple=True, callback=_skip, help="Leave out the rows that match."
    ),
    click.option("--records", metavar="PATH", help="Where a JSON document holds its records."),
    click.option(
        "--starts", metavar="REGEX", callback=_regex, help="What the first line of a record matches."
    ),
)
format_flag = click.option(
    "--format",
    "report_format",
    type=click.Choice(["text", "json"]),
    default="text",
    help="json is for programs.",
)
engine_flag = click.option(
    "--engine",
    type=click.Choice(["auto", "interpreter", "columnar"]),
    default="auto",
    help="The result is the same; auto takes the faster.",
)


def settings_of(flags: Flags) -> Settings:
    given = {name: flags.get(name) for name in Settings.__struct_fields__}
    return replace(Settings(**given), nulls=null_marks(flags.get("nulls") or None))


def now_of(flags: Flags, settings: Settings) -> datetime:
    try:
        return read_now(flags.get("now"), settings)
    except ValueError as error:
        raise click.BadParameter(str(error), param_hint="'--now'") from None


def load_rules(path: str, flags: Flags) -> CompiledRules:
    """Raises RulesError or FileError, which end the command."""
    files = Files(tables=flags.get("table"))
    return CompiledRules(read_named(path, files), files, settings_of(flags), flags.get("params") or {})


def refuse_unused_tables(files: Iterable[Files]) -> None:
    """A slip in the name of a table must not leave the old one in use. Raises FileError."""
    if fault := unused_table(list(files)):
        raise FileError(*fault)


def read_options(flags: Flags) -> ReadOptions:
    for first, second in (("no_header", "header_row"), ("all_sheets", "sheet")):
        if flags[first] and flags[second]:
            raise click.UsageError(f"--{first} and --{second} cannot both be given".replace("_", "-"))
    return ReadOptions(
        flags["delimiter"],
        flags["encoding"],
        "none" if flags["no_header"] else flags["header_row"],
        "all" if flags["all_sheets"] else flags["sheet"] or None,
        flags["quotes"],
        flags["short_rows"],
        flags["skip"] and tuple(filter(None, flags["skip"])),
        tuple(flags["records"].split(".")) if flags["records"] else None,
        flags["starts"],
        flags["skip"] and None in flags["skip"],
    )


def input_file(path: str, flags: Flags) -> "NamedSource":
    from rulelang.io.files.inputs import InputFile
    from rulelang.io.sources import database_named

    told = flags["from_format"]
    return database_named(path, told, flags["query"]) or InputFile.named(path, read_options(flags), told)


def input_files(
    paths: Iterable[str],
    flags: Flags,
    programs: Sequence["Program"],
    notes: list[str],
    is_output: Callable[[str], bool] = lambda _: False,
) -> list["NamedSource"]:
    """An input for each table and file, also those below a folder, and for each sheet that is named."""
    from rulelang.io.sources import for_rules, sources_named

    options, told, query = read_options(flags), flags["from_format"], flags["query"]
    named = [each for path in paths for each in sources_named(path, options, told, is_output, notes, query)]
    return for_rules(named, *programs)
