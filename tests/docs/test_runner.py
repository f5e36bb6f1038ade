"""The runner must be able to fail, or the pages' passing means nothing."""

import pytest

from tests.docs.pages import anchors, links


def fenced(info, text):
    return f"```{info}\n{text}\n```\n\n"


@pytest.mark.parametrize(
    "page",
    [
        fenced("csv data/a.csv", "x\n1") + fenced("console", "$ cat data/a.csv\nx\n1"),
        fenced("console", "$ printf 'a\\nb\\nc\\n'\na\n...\nc\n..."),
        fenced("console", "$ echo a; echo b >&2; exit 3\na\nb\n$ echo $?\n3"),
        fenced("console", "$ echo a \\\n  b\na b"),
        fenced("pycon", ">>> x = 2") + fenced("pycon", ">>> x + 1\n3"),
        fenced("rules", "set a = 1"),
        fenced("sh", "exit 1"),
    ],
)
def test_a_true_page_passes(page, faults_of):
    assert faults_of(page) == []


@pytest.mark.parametrize(
    ("page", "said"),
    [
        (fenced("console", "$ echo a\nb"), "it printed\na"),
        (fenced("console", "$ echo a"), "it printed\na"),
        (fenced("console", "$ echo a\n...\nb"), "it printed\na"),
        (fenced("console", "echo a"), "must start with"),
        (fenced("pycon", ">>> 1 + 1\n3"), "Got:"),
        (fenced("pycon", "1 + 1"), "no `>>>`"),
        (fenced("rules", "set a = nope(1)"), "unknown-function"),
        (fenced("json", "{}"), "needs a file name"),
        (fenced("", "anything"), "needs a file name"),
    ],
)
def test_a_false_page_fails(page, said, faults_of):
    [fault] = faults_of(page)
    assert said in fault


def test_anchors_are_those_of_github():
    page = "# `case ... on`, twice\n## Run\n## Run\n" + fenced("sh", "# a comment")
    assert anchors(page) == {"case--on-twice", "run", "run-1"}


def test_links_are_found_in_tables_and_pictures():
    page = "| a |\n|---|\n| [b](b.md#c) |\n\n![d](d.png) [e](https://example.com) `[f](f.md)`"
    assert list(links(page + '\n\n<img src="g.png" width="600">')) == ["b.md#c", "d.png", "g.png"]
