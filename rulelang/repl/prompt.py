"""The REPL in a terminal, on prompt-toolkit."""

from collections.abc import Iterable, Iterator
from contextlib import suppress

from platformdirs import user_state_path
from prompt_toolkit import PromptSession, print_formatted_text
from prompt_toolkit.buffer import CompletionState
from prompt_toolkit.completion import CompleteEvent, Completer, Completion, PathCompleter
from prompt_toolkit.document import Document
from prompt_toolkit.formatted_text import FormattedText, StyleAndTextTuples
from prompt_toolkit.history import FileHistory, History, InMemoryHistory
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.lexers import DynamicLexer, Lexer, PygmentsLexer
from prompt_toolkit.styles import Style

from rulelang.diagnostics import printable
from rulelang.formats.databases.address import scrubbed
from rulelang.ide.brackets import open_brackets
from rulelang.ide.hover_docs import documented_words
from rulelang.ide.pygments_lexer import RulelangLexer
from rulelang.repl.commands import COMMANDS, enter
from rulelang.repl.completion import suggestions_for
from rulelang.repl.entries import command_in, entries, is_unfinished, is_whole
from rulelang.repl.screen import Screen
from rulelang.repl.session import Session
from rulelang.syntax.words import CLOSERS

_INDENT = "  "
_LEXER = PygmentsLexer(RulelangLexer)
# Text is in the terminal's own colours, which suit its background.
_STYLE = Style.from_dict(
    {
        "prompt": "ansigreen bold",
        "margin": "ansiblue",
        "bottom-toolbar": "noreverse ansibrightblack",
        "completion-menu": "bg:#3b4252 #e5e9f0",
        "completion-menu.completion.current": "noreverse bg:#88c0d0 #2e3440",
        "completion-menu.meta.completion": "bg:#3b4252 #9aa5b8",
        "completion-menu.meta.completion.current": "bg:#88c0d0 #2e3440",
        "scrollbar.background": "bg:#3b4252",
        "scrollbar.button": "bg:#616e88",
        "pygments.keyword": "ansimagenta",
        "pygments.keyword.constant": "ansicyan",
        "pygments.keyword.type": "ansicyan",
        "pygments.operator.word": "ansimagenta",
        "pygments.name.builtin": "ansiblue",
        "pygments.name.attribute": "ansiyellow",
        "pygments.literal.string": "ansigreen",
        "pygments.literal.string.regex": "ansired",
        "pygments.literal.number": "ansicyan",
        "pygments.comment": "ansibrightblack italic",
    }
)


class TerminalScreen(Screen):
    """The screen of an interactive session."""

    def rules(self, text: str) -> None:
        document = Document("\n".join(printable(line.expandtabs(2)) for line in text.rstrip().split("\n")))
        highlighted, margin = _LEXER.lex_document(document), len(str(document.line_count)) + 2
        pieces: StyleAndTextTuples = []
        for line in range(document.line_count):
            pieces += [("class:margin", f"{line + 1:>{margin}}  "), *highlighted(line), ("", "\n")]
        print_formatted_text(
            FormattedText(pieces), style=_STYLE, include_default_pygments_style=False, end=""
        )


class _Completer(Completer):
    """The adapter from our completion to prompt-toolkit's."""

    def __init__(self, session: Session) -> None:
        self._session = session

    def get_completions(self, document: Document, complete_event: CompleteEvent) -> Iterable[Completion]:
        before = document.text_before_cursor
        command = command_in(before)
        if command is None:
            return self._in_rules(document.text, len(before), complete_event, statements=True)
        if command.end("name") == len(before):
            return (
                Completion(name, -len(command["name"]), display_meta=each.text)
                for name, each in COMMANDS.items()
                if name.startswith(command["name"])
            )
        argument, takes = command["argument"], getattr(COMMANDS.get(command["name"]), "argument", "")
        if takes in ("FILE", "RULES"):
            return PathCompleter(expanduser=True).get_completions(Document(argument), complete_event)
        if takes == "EXPR":
            return self._in_rules(argument, len(argument), complete_event, statements=False)
        names = documented_words() if command["name"] == "help" else []
        return (Completion(name, -len(argument)) for name in names if name.startswith(argument))

    def _in_rules(
        self, text: str, offset: int, event: CompleteEvent, statements: bool
    ) -> Iterator[Completion]:
        # Unasked, a menu opens only within a word.
        last = text[offset - 1 : offset]
        if event.completion_requested or last.isalnum() or last in ("_", ".", "`"):
            length, found = suggestions_for(self._session, text, offset, statements)
            for each in found:
                yield Completion(each.text, -length, display_meta=each.detail or each.kind)


def _keys() -> KeyBindings:
    keys = KeyBindings()

    @keys.add("enter")
    def finish_line(event: KeyPressEvent) -> None:
        buffer = event.current_buffer
        if buffer.complete_state and buffer.complete_state.current_completion:
            buffer.complete_state = None
        elif is_unfinished(buffer.text):
            buffer.insert_text("\n" + _INDENT * len(open_brackets(buffer.document.text_before_cursor)))
        else:
            buffer.text = buffer.text.encode(errors="replace").decode()  # the history takes only UTF-8
            buffer.validate_and_handle()

    @keys.add("tab")
    def complete(event: KeyPressEvent) -> None:
        """The stock binding drops a Tab that comes while the menu is still being worked out."""
        buffer = event.current_buffer
        if buffer.complete_state and len(buffer.complete_state.completions) > 1:
            buffer.complete_next()
            return
        buffer.complete_state = None
        asked = CompleteEvent(completion_requested=True)
        found = list(buffer.completer.get_completions(buffer.document, asked))
        if len(found) == 1:
            buffer.apply_completion(found[0])
        elif found:
            buffer.complete_state = CompletionState(buffer.document, found)
            buffer.go_to_completion(0 if found[0].start_position else None)

    def close_bracket(event: KeyPressEvent) -> None:
        buffer = event.current_buffer
        line = buffer.document.current_line_before_cursor
        buffer.insert_text(event.data)
        if line.isspace():
            depth = len(open_brackets(buffer.document.text_before_cursor))
            buffer.delete_before_cursor(len(line) + 1)
            buffer.insert_text(_INDENT * depth + event.data)

    for closer in CLOSERS.values():
        keys.add(closer)(close_bracket)
    return keys


class _SavedHistory(FileHistory):
    """A history whose file gets no password of a database."""

    def store_string(self, string: str) -> None:
        super().store_string(scrubbed(string))


def _history() -> History:
    with suppress(OSError, RuntimeError):
        path = user_state_path("rulelang", ensure_exists=True) / "history"
        path.touch(mode=0o600)  # entries may hold records
        path.open("ab").close()
        return _SavedHistory(path)
    return InMemoryHistory()


def _status(session: Session) -> str:
    if session.records is None:
        return "no data: try :data FILE"
    return (
        "a typed record"
        if session.is_typed_record
        else printable(f"{session.record_name} of {session.current.name}")
    )


def converse(session: Session) -> None:
    def lexer() -> Lexer | None:
        command = command_in(prompt.default_buffer.text)
        return _LEXER if command is None or command["name"] in ("type", "record") else None

    prompt: PromptSession[str] = PromptSession(
        [("class:prompt", "> ")],
        multiline=True,
        prompt_continuation=[("class:prompt", ". ")],
        lexer=DynamicLexer(lexer),
        style=_STYLE,
        include_default_pygments_style=False,
        completer=_Completer(session),
        complete_in_thread=True,
        key_bindings=_keys(),
        history=_history(),
        bottom_toolbar=lambda: _status(session),
        reserve_space_for_menu=6,
    )
    while not session.has_ended:
        try:
            text = prompt.prompt()
        except KeyboardInterrupt:
            continue
        except EOFError:
            return
        _answer(session, text)


def _answer(session: Session, text: str) -> None:
    try:
        for entry in [text] if is_whole(text) else entries(text.split("\n")):  # a paste may hold several
            if not session.has_ended:
                enter(session, entry)
    except KeyboardInterrupt:
        session.screen.tell([("", "\ninterrupted")])
    except Exception as error:  # the working program exists nowhere else
        session.screen.error(f"rulelang itself has a fault: {error!r}", "your rules are as they were")
    if text.strip() and not session.has_ended:
        session.screen.say("")
