"""Random rules and records, small enough that most arms are taken and some records fail."""

from hypothesis import strategies as st

NOW = "2026-06-01T00:00:00Z"

_numbers = st.sampled_from(["a", "b", "1", "2.5", "a + b", "a * 2", "6 / a", "(if a > 1 then a else b)"])
_conditions = st.recursive(
    st.builds("{} {} {}".format, _numbers, st.sampled_from(["<", ">=", "==", "!="]), _numbers)
    | st.sampled_from(
        ['t == "x"', 't in ["x", "y"]', "t is empty", "a between 1 and 3", "(any n in ns where n > a)"]
    ),
    lambda inner: (
        st.builds("({} and {})".format, inner, inner)
        | st.builds("any of {{ {}, {} }}".format, inner, inner)
        | st.builds("not ({})".format, inner)
    ),
    max_leaves=3,
)
_endings = st.sampled_from(["to p", "to q", "to r", "discard", 'reject "no"'])


def _arms(action, otherwise):
    arms = st.lists(st.builds("when {} {}".format, _conditions, action), min_size=1, max_size=3)
    return st.builds("{} {}".format, arms.map(" ".join), st.just("") | otherwise.map("else {}".format))


_value_arms = _arms(_numbers.map("then {}".format), _numbers)
_spawn_options = st.sampled_from(["", "parent: keep", "unmatched: keep", "unmatched: error", "balance: 0"])
_simple = st.one_of(
    st.builds("set {} = {}".format, st.sampled_from(["a", "x", "y"]), _numbers),
    st.builds("require {}".format, _conditions),
    st.builds("case x {{ {} }}".format, _value_arms),
    st.builds("case all xs {{ {} }}".format, _value_arms),
    st.just('case y on t { when "x" then 1 when "y", "z" then 2 with x = b }'),
    st.just('split t by "-" into u, v { too few: continue }'),
    st.builds("spawn y from a, b {{ {} {} }}".format, _spawn_options, _value_arms),
    st.just("spawn x from each ns"),
)


def _with_routes(inner):
    block = st.builds("{{ {} {} }}".format, inner, st.just("") | _endings)
    ending = _endings | st.builds("{{ {} {} }}".format, _simple, _endings)
    return st.one_of(
        _arms(_endings | block, inner.map("{{ {} }}".format)).map("route {{ {} }}".format),
        st.builds("route all {{ when {} {} when {} {} }}".format, _conditions, ending, _conditions, ending),
        st.builds('stage "s" {{ on error discard {} }}'.format, inner),
    )


statements = st.lists(st.recursive(_simple, _with_routes, max_leaves=3), min_size=1, max_size=4)
programs = statements.map("\n".join)

_values = st.sampled_from([0, 1, 2, 3, "2", "2.50", 1.5, None, "abc"])
records = st.fixed_dictionaries(
    {"a": _values, "b": _values, "t": st.sampled_from(["x", "y", "x-y", None])},
    optional={"ns": st.lists(st.integers(0, 4), max_size=12)},
)
