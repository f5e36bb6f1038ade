"""`rulelang serve`."""

import os
from typing import Any

import click

from rulelang.cli import options, terminal
from rulelang.diagnostics import Refused, styled_warning
from rulelang.formats.databases.address import file_of
from rulelang.web.guard import LOOPBACK, Guard

_TOKEN = "RULELANG_TOKEN"


@click.command(
    "serve",
    epilog=options.example(
        "rulelang serve orders.rules", "rulelang serve rules/ --workers 4 --log decisions.jsonl"
    ),
)
@click.argument("rules", nargs=-1, required=True)
@click.option("--host", metavar="ADDRESS", default=LOOPBACK, help=f"Any but {LOOPBACK} needs {_TOKEN}.")
@click.option("--port", type=click.IntRange(0, 65535), metavar="N", default=8458, help="By default 8458.")
@click.option(
    "--workers", type=click.IntRange(1), metavar="N", default=1, help="Processes, to use more cores."
)
@click.option("--log", metavar="FILE", help="Add a line of JSON to this file for each decision.")
@options.context_flags
def command(
    rules: tuple[str, ...], host: str, port: int, workers: int, log: str | None, **flags: Any
) -> None:
    """Answer requests for decisions over HTTP.

    RULES are files, or folders that hold .rules files. POST a JSON record to /v1/NAME. A file that changes is
    taken up if it checks and its tests pass. With RULELANG_TOKEN set, a request needs that bearer token.
    """
    from rulelang.service.catalog import Catalog
    from rulelang.service.decision_log import DecisionLog
    from rulelang.service.server import Setup, serve
    from rulelang.service.versions import Context, ignored_work
    from rulelang.web.listener import address_of, listen

    token = _token(host)
    catalog = Catalog(
        rules, Context(options.settings_of(flags), flags["params"], flags["now"], flags["table"])
    )
    for version in catalog.versions:
        terminal.show_diagnostics(version.compiled.warnings)
        if warning := ignored_work(version.program):
            terminal.tell(styled_warning(warning))
    if log:
        if any(
            os.path.realpath(log) == os.path.realpath(file_of(path))
            for each in catalog.entries.values()
            for path in each.stamps
        ):
            raise Refused(f"the log would be added to {log}, which the rules need", "choose another name")
        DecisionLog(log).close()
    listener = listen(host, port)
    terminal.show_text(address_of(listener))
    guard = Guard(host, listener.getsockname()[1], token)
    serve(Setup(catalog, listener, guard, log, terminal.show_note), workers)


def _token(host: str) -> str | None:
    token, hint = os.environ.get(_TOKEN), "set it to a long secret, as from `openssl rand -hex 32`"
    if token is None and host != LOOPBACK:
        raise Refused(f"on any address but {LOOPBACK}, the service needs a token in {_TOKEN}", hint)
    if token is not None and not token.strip():
        raise Refused(f"{_TOKEN} is set, but empty", hint)
    return token and token.strip()
