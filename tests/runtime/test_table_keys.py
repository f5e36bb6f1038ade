from tests.helpers import summary


def test_a_key_that_differs_only_in_its_spaces_is_a_near_miss(both):
    found = ["Web      Order", "Acme\xa0Ltd", "AB12", "Acme Ltd\u200b"]
    files = {
        "in.csv": "\n".join(["p", *found, "Other Ltd"]),
        "t.csv": "p,v\nWeb Order,a\nAcme Ltd,b\nAB 12,c\n",
    }
    both('case v using "t.csv" { keys: p  value: v }', files)
    assert {each["found"] for each in summary()["tables"][0]["near_misses"]} == set(found)
