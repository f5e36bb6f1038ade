"""The flags that several commands share."""

from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from typing import TYPE_CHECKING, Any, TypeVar

import click

from rulelang.checker.files import Files
from rulelang.formats import format_names, split_compression
from rulelang.runtime.compiled import CompiledRules, read_named, read_now
from rulelang.values.settings import Settings, setting_fault
from rulelang.wording import joined, listed

if TYPE_CHECKING:
    from rulelang.runtime.inputs import InputFile

_Command = TypeVar("_Command", bound=Callable[..., Any])
# The values of these flags, which a command takes as `**flags`.
Flags = Mapping[str, Any]

_DELIMITER_NAMES = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "pipe": "|", "space": " "}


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


def _delimiter(context: click.Context, option: click.Parameter, value: str | None) -> str | None:
    mark = _DELIMITER_NAMES.get(value or "", value)
    if mark is not None and (len(mark) != 1 or not mark.isascii() or mark in '"\r\n\0'):
        raise click.BadParameter("it takes one ASCII character other than a quote, or `tab`")
    return mark


def _encoding(context: click.Context, option: click.Parameter, value: str | None) -> str | None:
    if value is not None:
        from rulelang.formats.common.chunks import is_text_encoding

        if not is_text_encoding(value):
            raise click.BadParameter("it takes the name of an encoding, such as cp1252 or utf-16")
    return value


def format_name(context: click.Context, option: click.Parameter, value: str | None) -> str | None:
    if value is not None and split_compression(value := value.lower())[0] not in format_names():
        raise click.BadParameter(f"it takes {listed(format_names())}, with or without `.gz` or `.zst`")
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
    click.option("--currency", metavar="SIGN", callback=_setting, help="The one currency sign to pass over."),
)
now_flag = click.option("--now", metavar="MOMENT", help="The value of `now`, as in 2026-06-01T00:00:00Z.")
param_flag = click.option(
    "--param", "params", metavar="NAME=VALUE", multiple=True, callback=_params, help="The value of a param."
)
context_flags = _together(param_flag, now_flag, settings_flags)
input_flags = _together(
    click.option(
        "--from",
        "from_format",
        metavar="FORMAT",
        callback=format_name,
        help=f"{joined(format_names())}. By default from the extension; a pipe is jsonl.",
    ),
    click.option(
        "--delimiter", metavar="CHAR", callback=_delimiter, help="The CSV delimiter, if not , ; tab or |."
    ),
    click.option(
        "--encoding", metavar="NAME", callback=_encoding, help="The input's encoding, if not UTF-8."
    ),
    click.option(
        "--header-row", metavar="N", type=click.IntRange(1, 10**6), help="The header's row, from 1."
    ),
    click.option("--no-header", is_flag=True, help="There is no header: the fields are c1, c2, ..."),
    click.option("--sheet", metavar="NAME", help="The sheet of an xlsx input."),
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
    return Settings(*(flags.get(name) for name in Settings.__struct_fields__))


def now_of(flags: Flags, settings: Settings) -> datetime:
    try:
        return read_now(flags.get("now"), settings)
    except ValueError as error:
        raise click.BadParameter(str(error), param_hint="'--now'") from None


def load_rules(path: str, flags: Flags) -> CompiledRules:
    """Raises RulesError or FileError, which end the command."""
    files = Files()
    return CompiledRules(read_named(path, files), files, settings_of(flags), flags.get("params") or {})


def input_file(path: str, flags: Flags) -> "InputFile":
    from rulelang.formats.common.base import ReadOptions
    from rulelang.runtime.inputs import InputFile

    if flags["no_header"] and flags["header_row"]:
        raise click.UsageError("--no-header and --header-row cannot both hold")
    encoding = flags["encoding"] or "utf-8"
    saved = ReadOptions(
        flags["delimiter"], encoding, flags["header_row"], not flags["no_header"], flags["sheet"]
    )
    return InputFile.named(path, saved, flags["from_format"])
