"""The commands that start with a colon, and the one way into a session."""

import os
import re
import shlex
from collections.abc import Callable

from msgspec import Struct

from rulelang.analysis.explain import Explained
from rulelang.analysis.sample import Sample, read_sample
from rulelang.checker.files import Files
from rulelang.diagnostics import Refused, RulesError
from rulelang.formats import format_of
from rulelang.formats.errors import FileError
from rulelang.formats.streams import STANDARD_STREAM
from rulelang.io.files.atomic_outputs import identity, write_whole
from rulelang.io.sources import NamedSource
from rulelang.repl import help, reports
from rulelang.repl.entries import command_in, parse_entry
from rulelang.repl.fields import field_lines
from rulelang.repl.session import NO_DATA_HINT, Session
from rulelang.repl.working_program import WorkingProgram
from rulelang.runtime.compiled import read_named
from rulelang.syntax import nodes
from rulelang.values.errors import EvalError
from rulelang.values.json_text import describe, parse_json
from rulelang.values.settings import Settings
from rulelang.wording import counted, nearest

_BARE = {"help": "help", "quit": "quit", "exit": "quit"}


_loads_file = re.compile(r"(?:load|open|read|data|import) +(.+)").fullmatch
_Do = Callable[[Session, str], None]


class Command(Struct, frozen=True):
    """A command of the REPL, such as `:run`."""

    argument: str  # as the help writes it; in square brackets if it may be left out
    text: str
    do: _Do


COMMANDS: dict[str, Command] = {}


def _command(name: str, argument: str = "") -> Callable[[_Do], _Do]:
    def declare(do: _Do) -> _Do:
        COMMANDS[name] = Command(argument, do.__doc__ or "", do)
        return do

    return declare


def enter(session: Session, text: str) -> None:
    """Answer one entry. No fault of the user's leaves here."""
    try:
        _answer(session, text.strip())
    except RulesError as error:
        session.screen.diagnostics(error.diagnostics)
    except Refused as error:
        session.screen.error(error.message, error.hint)


def _answer(session: Session, text: str) -> None:
    if text in _BARE and text not in dict(session.fields_type.fields):
        text = f":{_BARE[text]}"
    if (file := _loads_file(text)) and format_of(file[1].strip("\"'")):
        raise Refused("commands start with a colon", f"load records with `:data {file[1]}`")
    if file and file[1].endswith(".rules"):
        raise Refused("commands start with a colon", f"write `:load {file[1]}`")
    if command := command_in(text):
        _do(session, command["name"], command["argument"])
    elif not isinstance(tree := parse_entry(text), nodes.File):
        session.evaluate(text)
        if isinstance(tree, nodes.Comparison) and tree.operator.span.text == "=":
            session.screen.note("`=` compares; to write a field, start with `set`")
    elif tree.statements:
        session.add(tree)


def _do(session: Session, typed: str, argument: str) -> None:
    names = [typed] if typed in COMMANDS else [name for name in COMMANDS if name.startswith(typed)]
    if len(names) != 1:
        meant = " or ".join(
            f"`:{name}`" for name in (typed and names) or filter(None, [nearest(typed, COMMANDS)])
        )
        raise Refused(f"there is no command `:{typed}`", f"did you mean {meant}?" if meant else "see `:help`")
    name, command = names[0], COMMANDS[names[0]]
    if argument and not command.argument:
        raise Refused(f"`:{name}` takes nothing after it")
    if not argument and command.argument[:1].isupper():
        raise Refused(f"something is missing after `:{name}`", f"write `:{name} {command.argument}`")
    command.do(session, argument)


def _path(text: str) -> str:
    """A file's name needs no quotes, but may have them."""
    text = text.strip()
    path = text[1:-1] if text[:1] == text[-1:] in "\"'" else text
    if not path or "\0" in path:
        raise Refused("that is no name for a file")
    return os.path.expanduser(path)


@_command("data", "FILE")
def _data(session: Session, argument: str) -> None:
    """Load records. Flags such as --encoding may follow."""
    name, dashes, flags = (
        argument.partition(" --") if not os.path.exists(_path(argument)) else (argument, "", "")
    )
    try:
        words = shlex.split(dashes + flags)
    except ValueError:
        raise Refused("a quote in the flags never closes") from None
    load_data(session, session.name_file(_path(name), words))


def load_data(session: Session, file: NamedSource) -> None:
    """Raises FileError."""
    if file.path == STANDARD_STREAM:
        raise FileError("the REPL reads its entries from standard input", "name a file of data")
    session.open_data(file, session.working.program)
    assert session.data is not None
    data = session.data
    records = ("" if data.is_whole else "the first ") + counted(len(data.records), "record")
    session.screen.say(f"{data.name}: {records}, {counted(len(data.type.fields), 'field')}")
    for note in data.log.notes:
        session.screen.note(note)
    _check_against_data(session)


def _check_against_data(session: Session) -> None:
    try:
        if session.data:
            session.sample_run(session.working.program, session.data)
    except RulesError as error:
        session.screen.diagnostics(error.diagnostics)


@_command("load", "RULES")
def _load(session: Session, argument: str) -> None:
    """Make a rules file the working program."""
    load_rules(session, _path(argument))


def load_rules(session: Session, path: str) -> None:
    """Raises RulesError or FileError."""
    source = read_named(path, Files(), "load data with `:data` or --data")
    working = WorkingProgram(source, session.working.settings, f":load {path}", session.working.files.tables)
    session.params(working.program)
    session.history.append(working)
    session.own_files.append(path)
    session.screen.diagnostics(working.warnings)
    session.screen.say(f"{path}: {counted(len(working.source.text.splitlines()), 'line')}")
    session.fit_data(working.program)
    _check_against_data(session)


@_command("record", "[N | {json}]")
def _record(session: Session, argument: str) -> None:
    """Choose the current record, by its number or as JSON."""
    if argument.startswith("{"):
        try:
            session.current = Sample("", [parse_json(argument)])
        except EvalError as fault:
            raise Refused(describe(fault), 'write names in quotes, as in `:record {"amount": 5}`') from None
    elif argument:
        session.current = _numbered(session, argument, "`:record` takes a number from 1, or a JSON object")
    _need_records(session)
    session.screen.lines(field_lines(session, briefly=True))


def _numbered(session: Session, argument: str, usage: str) -> Sample:
    digits = argument.replace(",", "")
    if not (digits.isdecimal() and len(digits) < 16 and (number := int(digits))):
        raise Refused(usage)
    if not (session.data and session.file):
        raise Refused("there is no data", NO_DATA_HINT)
    data = session.data
    if number <= len(data.records):
        return data.only(number)
    if data.is_whole:
        raise Refused(f"{data.name} has only {counted(len(data.records), 'record')}")
    if not (far := read_sample(session.file, session.working.program, number, 1)).records:
        raise Refused(f"{data.name} ends before record {number:,}")
    return far


def _need_records(session: Session) -> Sample:
    if session.records is None:
        raise Refused("there are no records", NO_DATA_HINT)
    return session.records


@_command("fields")
def _fields(session: Session, argument: str) -> None:
    """List the fields, with their types and current values."""
    if not (lines := list(field_lines(session))):
        raise Refused("there are no fields yet", NO_DATA_HINT)
    session.screen.lines(lines)


@_command("type", "EXPR")
def _type(session: Session, argument: str) -> None:
    """Show the type of an expression."""
    if isinstance(parse_entry(argument), nodes.File):
        raise Refused("only an expression has a type")
    session.screen.say(str(session.working.evaluating(argument).expression.type))


@_command("run")
def _run(session: Session, argument: str) -> None:
    """Run the working program, and show each port."""
    run = session.sample_run(session.working.program, _need_records(session))
    session.screen.lines(reports.destinations(run, session.screen.width))


@_command("explain", "[N]")
def _explain(session: Session, argument: str) -> None:
    """Show why the current record, or record N, goes where it does."""
    _need_records(session)
    sample = _numbered(session, argument, "`:explain` takes a number from 1") if argument else session.current
    run = session.sample_run(session.working.program, sample)
    explained = Explained(
        session.working.program, next(run.records()), run.new_context(), run.inputs[0].headings, sample.first
    )
    session.screen.show(
        explained.styled(f"Record {sample.first:,} of {sample.name}" if sample.name else "The record")
    )


@_command("list")
def _list(session: Session, argument: str) -> None:
    """Show the working program."""
    if session.working.source.text.strip():
        session.screen.rules(session.working.source.text)
    else:
        session.screen.say("there are no statements yet")


@_command("undo")
def _undo(session: Session, argument: str) -> None:
    """Take back the last statement or `:load`."""
    if len(session.history) == 1:
        raise Refused("there is nothing to undo")
    session.screen.say(f"took back `{session.history.pop().origin}`")


@_command("save", "FILE")
def _save(session: Session, argument: str) -> None:
    """Write the working program, formatted. --force replaces another file."""
    forced = argument.endswith(" --force")
    path = _path(argument.removesuffix(" --force"))
    working = session.working
    if not working.source.text.strip():
        raise Refused("there are no statements yet")
    if path == STANDARD_STREAM or os.path.isdir(path):
        raise Refused(f"{path} is no name for a file", "write one such as `:save orders.rules`")
    if identity(path) and identity(path) not in map(identity, session.own_files) and not forced:
        raise Refused(f"{path} exists", f"to replace it, write `:save {path} --force`")
    in_use = [*working.files.read_so_far, *([session.file.path] if session.file else [])]
    write_whole(path, working.saved_as(path).encode(), in_use)
    session.own_files.append(path)
    session.screen.say(f"saved {path}")
    if working.settings != Settings():
        session.screen.note(
            "the settings that flags gave are not in the file, so a run needs those flags too"
        )


@_command("help", "[NAME]")
def _help(session: Session, argument: str) -> None:
    """Show this, or what a function, operator or statement does."""
    usages = {f":{name} {command.argument}".strip(): command.text for name, command in COMMANDS.items()}
    session.screen.lines(help.about(argument, usages, session.screen.width))


@_command("quit")
def _quit(session: Session, argument: str) -> None:
    """Leave. So does Ctrl-D."""
    session.has_ended = True
