from editors.web.generate_types import PATH, typescript


def test_the_types_of_the_page_are_fresh():
    assert PATH.read_text(encoding="utf-8") == typescript(), "run `python editors/web/generate_types.py`"
