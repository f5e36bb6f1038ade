"""`rulelang ui`."""

import os
import secrets
import threading
import webbrowser
from contextlib import suppress

import click

from rulelang.cli import options, terminal
from rulelang.diagnostics import Refused
from rulelang.formats import is_data
from rulelang.formats.errors import FileError


@click.command(
    "ui",
    epilog=options.example("rulelang ui --data orders.csv", "rulelang ui orders.rules --data orders.csv"),
)
@click.argument("rules", required=False, default="")
@click.option("--data", metavar="FILE", default="", help="The records to build the rules on.")
@options.query_flag
@click.option(
    "--port", type=click.IntRange(0, 65535), metavar="N", help="The port to listen on, on this machine."
)
@click.option("--no-browser", is_flag=True, help="Only print the address.")
def command(rules: str, data: str, query: str | None, port: int | None, no_browser: bool) -> None:
    """Build rules by pointing and dragging, in a browser.

    Given only data, it starts from the rules that `init` writes. Given nothing, it offers the files of
    this folder. Ctrl-C ends it.
    """
    from rulelang.io.sources import database_named
    from rulelang.ui import server
    from rulelang.ui.api import Api
    from rulelang.web.listener import address_of

    if not (server.STATIC / "main.js").exists():
        raise Refused(
            "the visual editor's page was not built when rulelang was installed",
            "install it again with the npm registry in reach; `pip install -v` shows what failed",
        )
    if rules and is_data(rules):
        raise FileError(f"{rules} is data, and a rules file belongs here", f"write `--data {rules}`")
    if database := database_named(data, None, query):
        database.open().close()
    elif data and not os.path.exists(data):
        raise FileError(f"cannot read {data}: no such file or directory")
    listener, token = server.listen(port), secrets.token_urlsafe(24)
    address = f"{address_of(listener)}/?token={token}"
    terminal.show_text(address)
    terminal.show_note("the visual editor is at that address; Ctrl-C ends it")
    if not no_browser:
        threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()
    with suppress(KeyboardInterrupt):
        server.serve(Api(rules, str(database.address) if database else data, database), listener, token)
