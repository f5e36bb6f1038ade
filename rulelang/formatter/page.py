"""A pretty-printer, which fits words to the width of a page. It knows nothing of the language.

Between two words is a gap, which belongs to the innermost group that holds both. A group stays on one
line if it fits there and holds no comment or HARD gap. Otherwise its gaps break, each to its own depth
below the line on which the group began. Widths come from running totals, so the time is linear.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from enum import Enum, auto
from itertools import accumulate, groupby

from msgspec import Struct

WIDTH = 100
INDENT = "  "


class Break(Enum):
    """When a gap becomes a line break."""

    NEVER = auto()  # but for a comment
    WITH_GROUP = auto()
    IF_FULL = auto()  # as in a paragraph
    IF_HANGING = auto()  # only to leave a line that is deeper than the group's first
    HARD = auto()


class Gap(Struct, frozen=True):
    """The space between two words, and how it may break."""

    breaks: Break = Break.NEVER
    depth: int = 1
    flat: str = " "
    ending: str = ""  # what ends the line, if it breaks here
    closes: bool = False  # before a closing bracket: comments here belong to the inside
    blank_first: bool = False  # whether an empty line is kept straight after the word before
    blank_later: bool = False  # and after a comment on a line of its own


SPACE = Gap()
TIGHT = Gap(flat="")


class Comment(Struct, frozen=True):
    """A comment, with what stood before it in the source."""

    text: str
    after_code: bool
    after_blank: bool


class _Group(Struct, gc=False):
    """A run of words that fits on one line, or breaks as a whole."""

    start: int
    end: int = 0
    forced: bool = False
    broken: bool = False
    depth: int = 0


class _Word(Struct, gc=False):
    """A token's text, with what may stand before it."""

    text: str
    gap: Gap
    owner: _Group
    opens: list[_Group]  # the groups that begin with this word, outermost first
    comments: Sequence[Comment]
    after_blank: bool


class _Line(Struct, gc=False):
    """A line of the output."""

    depth: int
    parts: list[str]
    comment: str = ""


class Page:
    """The document being printed: words, gaps and nested groups."""

    def __init__(self) -> None:
        self.gap = SPACE  # the one before the next word
        self._words: list[_Word] = []
        self._open = [_Group(-1, broken=True)]
        self._opening: list[_Group] = []

    def add(self, text: str, comments: Sequence[Comment] = (), after_blank: bool = False) -> None:
        """The next word, with the comments that stand before it."""
        owner = self._open[-1 - len(self._opening)]
        owner.forced |= bool(comments) or self.gap.breaks is Break.HARD
        self._words.append(_Word(text, self.gap, owner, self._opening, comments, after_blank))
        self.gap, self._opening = SPACE, []

    @contextmanager
    def group(self) -> Iterator[None]:
        """A group of the words that are added meanwhile, which must be at least one."""
        group = _Group(len(self._words))
        self._open.append(group)
        self._opening.append(group)
        yield
        self._open.pop()
        group.end = len(self._words)
        self._open[-1].forced |= group.forced

    def render(self) -> str:
        words = self._words
        widths = _Widths(words)
        lines = [_Line(0, [])]
        column = 0
        for index, word in enumerate(words):
            line = lines[-1]
            next_end = word.opens[0].end if word.opens else index + 1
            if _breaks(word, line, column + len(word.gap.flat) + widths.between(index, next_end)):
                line = _new_line(lines, word)
                column = len(INDENT) * line.depth
            elif word.gap.flat:
                line.parts.append(word.gap.flat)
                column += len(word.gap.flat)
            for group in word.opens:
                group.depth = line.depth
                group.broken = group.forced or column + widths.between(index, group.end) > WIDTH
            line.parts.append(word.text)
            column += len(word.text)
        text = "\n".join(_with_comments(lines)).strip("\n")
        return text and text + "\n"


class _Widths:
    """Prefix sums of the words' widths."""

    def __init__(self, words: list[_Word]) -> None:
        self._words = words
        self._totals = [0, *accumulate(len(word.gap.flat) + len(word.text) for word in words)]
        # For each word, the total at the first place from there on where a line could end.
        self._stops = list(self._totals)
        for index in reversed(range(len(words))):
            word = words[index]
            if word.gap.breaks in (Break.NEVER, Break.IF_HANGING) and not word.comments:
                self._stops[index] = self._stops[index + 1]
            else:
                self._stops[index] += len(word.gap.ending)

    def between(self, start: int, end: int) -> int:
        """The width of these words on one line, with those after them that cannot leave it."""
        return self._stops[end] - self._totals[start] - len(self._words[start].gap.flat)


def _breaks(word: _Word, line: _Line, column_after: int) -> bool:
    group, breaks = word.owner, word.gap.breaks
    if word.comments or breaks is Break.HARD:
        return True
    if breaks is Break.NEVER or not group.broken:
        return False
    if breaks is Break.IF_HANGING:
        return line.depth > group.depth
    if breaks is Break.IF_FULL:  # beside comments, each item keeps a line of its own
        return group.forced or column_after > WIDTH
    # A closing bracket is not left alone on its line: `} to review`.
    return not (line.depth == group.depth and line.parts in (["}"], ["]"], [")"]) and word.gap.depth)


def _new_line(lines: list[_Line], word: _Word) -> _Line:
    gap = word.gap
    depth, keeps_blank = word.owner.depth + gap.depth, gap.blank_first
    lines[-1].parts.append(gap.ending)
    for index, comment in enumerate(word.comments):
        if comment.after_code and index == 0:
            lines[-1].comment = comment.text
            continue
        if comment.after_blank and keeps_blank:
            lines.append(_Line(0, []))
        lines.append(_Line(depth + gap.closes, [comment.text]))
        keeps_blank = gap.blank_later
    if word.after_blank and keeps_blank and not gap.closes:
        lines.append(_Line(0, []))
    lines.append(_Line(depth, []))
    return lines[-1]


def _with_comments(lines: list[_Line]) -> Iterator[str]:
    """Comments at the ends of neighbouring lines start in one column, if they all fit there."""
    for commented, neighbours in groupby(lines, lambda line: bool(line.comment)):
        run = [(INDENT * line.depth + "".join(line.parts), line.comment) for line in neighbours]
        if not commented:
            yield from (code for code, _ in run)
            continue
        column = max(len(code) for code, _ in run)
        fits = all(column + 2 + len(comment) <= WIDTH for _, comment in run)
        yield from (f"{code.ljust(column if fits else 0)}  {comment}" for code, comment in run)
