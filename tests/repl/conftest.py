import io
import sys

import pytest

ORDERS = """\
id,amount,country,Paid Date
001,12.50,DE,2026-03-01
002,2500,US,2026-03-02
003,640,FR,
004,tbd,DE,2026-03-04
"""


@pytest.fixture
def repl(rulelang, folder, monkeypatch):
    """Pipes lines into the REPL, in a folder with orders.csv."""
    monkeypatch.setenv("COLUMNS", "80")
    (folder / "orders.csv").write_text(ORDERS)

    def run(*lines, arguments=("--data", "orders.csv"), files=None):
        typed = "".join(f"{line}\n" for line in lines).encode()
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(typed)))
        done = rulelang("repl", *arguments, files=files)
        done.out = done.out.removeprefix("orders.csv: 4 records, 4 fields\n")
        return done

    return run
