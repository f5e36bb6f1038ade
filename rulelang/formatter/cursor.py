"""The token cursor, which copies tokens to a page, each with the comments that stand before it."""

from collections import deque

from rulelang.formatter.page import SPACE, TIGHT, Comment, Page
from rulelang.syntax import nodes
from rulelang.syntax.lexer import OPTION_TOKENS, Token


class TokenCursor:
    """The tokens and comments of a file that have not been printed yet."""

    def __init__(self, tree: nodes.File, tokens: list[Token], page: Page) -> None:
        self._text = tree.span.source.text
        self._tokens = deque(tokens)
        self._comments = deque(tree.comments)
        self._page = page
        self._end = 0  # of the last token or comment

    def peek(self, before: int) -> Token | None:
        """The next token, if it starts before this offset."""
        return self._tokens[0] if self._tokens and self._tokens[0].span.start < before else None

    def first_brace(self, start: int) -> int:
        """The offset of the first opening brace from this one on."""
        return next(each.span.start for each in self._tokens if each.text == "{" and each.span.start >= start)

    def copy(self) -> None:
        token, page = self._tokens.popleft(), self._page
        text = token.text + ":" if token.type in OPTION_TOKENS else token.span.text
        if text in (".", ":") and page.gap is SPACE:
            page.gap = TIGHT
        self._add(text, token.span.start)
        self._end = token.span.end
        if text == ".":
            page.gap = TIGHT

    def comma(self, keep: bool) -> None:
        """Pass a comma, if one is next. Comments before it wait for the token after it."""
        if self._tokens and self._tokens[0].text == ",":
            comma = self._tokens.popleft().span
            if not self._comments or self._comments[0].start > comma.start:
                self._end = comma.end
            if keep:
                self._page.gap = TIGHT
                self._page.add(",")

    def finish(self) -> None:
        """Copy the comments that follow the last token."""
        self._add("", len(self._text))

    def _add(self, text: str, start: int) -> None:
        comments = []
        while self._comments and self._comments[0].start < start:
            span = self._comments.popleft()
            line_ends = self._line_ends(span.start)
            comments.append(Comment(span.text.rstrip(), self._end > 0 and line_ends == 0, line_ends > 1))
            self._end = span.end
        self._page.add(text, comments, self._line_ends(start) > 1)

    def _line_ends(self, start: int) -> int:
        return self._text.count("\n", self._end, start)
