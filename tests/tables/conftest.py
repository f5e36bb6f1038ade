import csv
import io

import pytest

from rulelang import RulesError
from rulelang.checker.files import Files
from rulelang.runtime.compiled import CompiledRules
from rulelang.source import Source
from rulelang.values.settings import Settings


def table(*rows):
    csv.writer(text := io.StringIO(), lineterminator="\n").writerows(rows)
    return text.getvalue()


def loaded(rules, content, name="t.csv"):
    """Rules that find this table under this name, with no file on disk."""
    path = Files().absolute(name)
    files = Files({path: content.encode() if isinstance(content, str) else content})
    return CompiledRules(Source("r.rules", rules), files, Settings(), {})


def diagnostics(rules, content, name="t.csv"):
    try:
        return list(loaded(rules, content, name).warnings)
    except RulesError as error:
        return error.diagnostics


@pytest.fixture
def run(rulelang):
    """Runs rules with a table over CSV, which must succeed."""

    def run(rules, content, data, *flags, name="t.csv"):
        files = {"r.rules": rules, name: content, "in.csv": data}
        done = rulelang("run", "r.rules", "in.csv", *flags, files=files)
        assert done.status == 0, done.err
        return done

    return run
