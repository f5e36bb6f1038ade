"""`rulelang lsp`."""

import click

from rulelang.cli import options


@click.command("lsp", epilog=options.example("rulelang lsp"))
@click.option("--stdio", is_flag=True, hidden=True, expose_value=False)  # many editors pass it
def command() -> None:
    """Serve an editor: diagnostics, completion, hover and more.

    An editor starts this, and speaks the Language Server Protocol on its standard input and output.
    """
    from rulelang.lsp.server import serve

    serve()
