"""`unshaken diagnose serve`: the phone app."""

from contextlib import suppress
from pathlib import Path

import click

from unshaken.cli import terminal
from unshaken.cli.options import PATH
from unshaken.cli.serving import announce, serving_options


@click.command("serve")
@click.argument("folder", metavar="[DIR]", type=PATH, default="machines")
@serving_options(default_port=8470)
@terminal.json_option
def command(folder: Path, port: int, lan: bool, as_json: bool) -> None:
    """Serve the phone app. Add --lan to open it from a phone, by QR code.

    Machines, their examples and past diagnoses are kept in DIR (default: machines).
    """
    from unshaken.phone import phone_server

    server = phone_server(folder, port=port, lan=lan)

    def show() -> None:
        announce(server)
        if not lan:
            terminal.note("For a phone, start again with --lan.")

    terminal.emit({"url": server.url, "folder": folder}, show, as_json=as_json)
    # Ctrl-C is how a server is meant to end.
    with suppress(KeyboardInterrupt):
        server.run()
