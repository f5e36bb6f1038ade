"""The Pygments lexer, for the REPL and for any tool that highlights with Pygments."""

import re
from collections.abc import Iterator
from functools import cache
from typing import ClassVar

from pygments import token
from pygments.lexer import Lexer

TOKENS = {
    "comment": token.Comment.Single,
    "text": token.String,
    "regex": token.String.Regex,
    "number": token.Number,
    "constant": token.Keyword.Constant,
    "unit": token.Keyword.Pseudo,
    "keyword": token.Keyword,
    "operator": token.Operator.Word,
    "sign": token.Operator,
    "punctuation": token.Punctuation,
    "function": token.Name.Builtin,
    "type": token.Keyword.Type,
    "key": token.Name.Attribute,
    "name": token.Name,
}
_spaces = re.compile(r"\s+").match


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    # Python's `\w` lacks the combining marks that many scripts need.
    return re.compile(pattern.replace(r"\w", r"[^\s\x00-/:-@\[-^`{-\x7f]"))


class RulelangLexer(Lexer):
    """Highlights a rules file or a lone expression, finished or not."""

    name = "Rulelang"
    aliases: ClassVar[list[str]] = ["rulelang", "rules"]
    filenames: ClassVar[list[str]] = ["*.rules"]

    def get_tokens_unprocessed(self, text: str) -> Iterator[tuple[int, token._TokenType, str]]:
        # Pygments imports every plug-in to look for a lexer, and must not pay for the grammar then.
        from rulelang.ide.highlighting import ANYWHERE, COMMENT, DUE, STATEMENT

        offset = 0
        due = () if STATEMENT.match(text) else DUE["value"]
        while offset < len(text):
            if found := _spaces(text, offset):
                kind = token.Whitespace
            else:
                for rule in (*due, *ANYWHERE):
                    if found := _compiled(rule.pattern).match(text, offset):
                        break
                kind = TOKENS[rule.role] if found else token.Text
                if rule is not COMMENT:
                    due = DUE[rule.due] if rule.due else ()
            end = found.end() if found else offset + 1
            yield offset, kind, text[offset:end]
            offset = end
