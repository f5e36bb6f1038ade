import pytest

RULES = """
to o
total t from o by k, j { s = sum(a)  n = count()  lo = min(a)  hi = max(a) }
port o { unique: id }
"""


@pytest.mark.parametrize(("least", "terms"), [(0, 1 << 24), (1 << 18, 1 << 24), (50, 300)])
def test_groups_that_grow_over_many_batches_are_the_interpreters(
    both, small_batches, monkeypatch, least, terms
):
    monkeypatch.setattr("rulelang.columnar.groups._LEAST_TO_JOIN", least)
    monkeypatch.setattr("rulelang.columnar.groups._MOST_TERMS", terms)
    odd = {700: "1.125", 701: "", 1_200: "1e-35", 1_500: "x"}  # another scale, a null, a fallback, an error
    rows = [
        f"{n % 1_900},k{n * n % 97 + n // 500},{n % 2 or ''},{odd.get(n, f'{n % 31}.5')}\n"
        for n in range(2_000)
    ]
    done = both(RULES, "id,k,j,a\n" + "".join(rows))
    assert "2,000 records read" in done.err
