import importlib
import os
import pkgutil
import subprocess
import sys
from contextlib import closing, suppress
from dataclasses import dataclass

import pytest
from hypothesis import HealthCheck, settings

from rulelang import limits
from tests import postgres
from tests.columnar.compare import same_on_both
from tests.databases import PostgresDatabase, SqliteDatabase

# Seeded and quick by default. `HYPOTHESIS_PROFILE=long pytest` searches afresh, and for much longer.
_UNTIMED = {"deadline": None, "database": None, "suppress_health_check": list(HealthCheck)}
settings.register_profile("quick", derandomize=True, max_examples=100, **_UNTIMED)
settings.register_profile("long", derandomize=False, max_examples=5_000, **_UNTIMED)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "quick"))

# Hypothesis warns when the recursion limit changes in the middle of a test.
sys.setrecursionlimit(limits.FRAMES)


@pytest.fixture(scope="session", autouse=True)
def same_draws():
    """Hypothesis also draws constants of the loaded modules, which must not depend on what ran before."""
    package = importlib.import_module("rulelang")
    for module in pkgutil.walk_packages(package.__path__, "rulelang."):
        if not module.name.endswith("__main__"):
            with suppress(ImportError):  # it needs an extra
                importlib.import_module(module.name)


@pytest.fixture(autouse=True)
def faults_raise(monkeypatch):
    """A fault of the columnar engine or of prove's model fails the test, where a user gets an answer."""
    monkeypatch.setattr("rulelang.columnar.fallback.CAUGHT", ())
    monkeypatch.setattr("rulelang.analysis.prove.finder.CAUGHT", ())


@dataclass
class Done:
    status: int
    out: str
    err: str


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """An empty folder that is also the current one."""
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def rulelang(folder, capfdbinary):
    """Runs the command in `folder`, after writing `files` there. With `stdin`, it is a process of its own."""
    from rulelang.cli import group

    def run(*arguments, files=None, stdin=None):
        for name, content in (files or {}).items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        words = [str(argument) for argument in arguments]
        capfdbinary.readouterr()
        if stdin is None:
            with pytest.raises(SystemExit) as ending:
                group(words, prog_name="rulelang")
            status = ending.value.code
        else:
            data = stdin.encode() if isinstance(stdin, str) else stdin
            status = subprocess.run(
                [sys.executable, "-m", "rulelang", *words], input=data, timeout=120
            ).returncode
        out, err = (text.decode(errors="replace") for text in capfdbinary.readouterr())
        assert "Traceback (most recent call last)" not in err
        return Done(status, out, err)

    return run


@pytest.fixture(scope="session")
def needs():
    """`needs(found, "Java")` skips a test on a machine that lacks another program, but never in CI."""

    def check(found, what):
        if not found:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"this test needs {what}")
        return found

    return check


@pytest.fixture(scope="session")
def postgres_server(needs):
    needs(postgres.programs(), "PostgreSQL")
    with postgres.running_server("-c fsync=off") as server:
        yield server


@pytest.fixture
def pg(postgres_server):
    """An empty database of PostgreSQL."""
    with closing(PostgresDatabase(postgres_server)) as database:
        yield database


@pytest.fixture
def lite(folder):
    """The SQLite file shop.db, which is made by its first statement."""
    return SqliteDatabase("shop.db")


@pytest.fixture(params=["lite", "pg"])
def db(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def run(rulelang):
    """Runs rules over one input, which is written under `name` first."""

    def run(rules, name, data, *flags):
        return rulelang("run", "r.rules", name, *flags, files={"r.rules": rules, name: data})

    return run


@pytest.fixture
def both(rulelang):
    """Runs rules over the files that are named `in*`, on both engines, which must agree."""

    def run(rules, files, *flags):
        files = {"in.csv": files} if isinstance(files, str | bytes) else files
        inputs = dict.fromkeys(name.partition("/")[0] for name in files if name.startswith("in"))
        return same_on_both(rulelang, "r.rules", *inputs, *flags, files={"r.rules": rules, **files})

    return run


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr("rulelang.formats.streams.BLOCK_BYTES", 1_000)
