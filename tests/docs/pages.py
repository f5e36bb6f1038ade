"""The pages of the manual, as code blocks, links and anchors."""

import re
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
MANUAL = sorted((ROOT / "docs").glob("*.md"))
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("examples/*.md"), *MANUAL])

_MARKDOWN = MarkdownIt("commonmark").enable("table")


@dataclass(frozen=True)
class Block:
    language: str
    file_name: str
    text: str
    line: int


def page_name(page):
    return page.relative_to(ROOT).as_posix()


def read(page):
    return page.read_text(encoding="utf-8")


def blocks(markdown):
    for token in _MARKDOWN.parse(markdown):
        if token.type == "fence":
            language, _, file_name = token.info.strip().partition(" ")
            yield Block(language, file_name, token.content, token.map[0] + 1)


def links(markdown):
    """The targets of the links and pictures that stay inside the project."""
    for token in _MARKDOWN.parse(markdown):
        if token.type == "html_block":
            yield from re.findall(r'<img src="(?!\w+:)([^"]+)"', token.content)
        for part in token.children or ():
            target = part.attrs.get("href") or part.attrs.get("src")
            if target and not re.match(r"\w+:", target):
                yield _MARKDOWN.normalizeLinkText(target)


def anchors(markdown):
    """The anchors that GitHub gives the headings."""
    tokens = _MARKDOWN.parse(markdown)
    found = []
    for opening, heading in pairwise(tokens):
        if opening.type == "heading_open":
            words = "".join(part.content for part in heading.children)
            found.append(re.sub(r"[^\w -]", "", words.lower()).replace(" ", "-"))
    return {*found, *(f"{name}-{n}" for name in found for n in range(1, found.count(name)))}
