import shutil

import pytest

from tests.docs.pages import MANUAL, PAGES, ROOT, anchors, links, page_name, read

each_page = pytest.mark.parametrize("page", PAGES, ids=page_name)


@each_page
def test_the_examples_do_what_the_page_says(page, folder, faults_of):
    shutil.copytree(ROOT / "examples", folder / "examples")
    if found := faults_of(read(page)):
        pytest.fail("\n".join(found), pytrace=False)


@each_page
def test_links_lead_somewhere(page):
    def leads_somewhere(link):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        return target.exists() and (not anchor or anchor in anchors(read(target)))

    assert [link for link in links(read(page)) if not leads_somewhere(link)] == []


def test_the_table_in_the_readme_lists_every_page():
    table = "\n".join(line for line in read(ROOT / "README.md").splitlines() if line.startswith("|"))
    assert {page_name(page) for page in MANUAL} - set(links(table)) == set()
