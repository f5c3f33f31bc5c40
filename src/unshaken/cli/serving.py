"""The options of every command that serves a page, and how its address is shown."""

from typing import TYPE_CHECKING

import click

from unshaken.cli import terminal
from unshaken.cli.options import Option, stacked

if TYPE_CHECKING:
    from unshaken.web import LocalServer


def serving_options(default_port: int) -> Option:
    """Add `--port` and `--lan`, which the command passes on to `LocalServer`."""
    port = click.option(
        "--port",
        type=click.IntRange(0, 65535),
        default=default_port,
        show_default=True,
        metavar="N",
        help="The port of the page; 0 takes any free one.",
    )
    lan = click.option(
        "--lan", is_flag=True, help="Let other devices in, over HTTPS and with a secret link."
    )
    return stacked(port, lan)


def announce(server: "LocalServer") -> None:
    """Say on standard error where the page is. Other devices get a QR code too."""
    terminal.note(f"Open {server.url}")
    if server.token is None:
        return
    from unshaken.imaging.markers import qr_code

    modules = qr_code(server.url)
    # Two modules to a character, in fixed colours: a dark theme would invert the code.
    for upper, lower in zip(modules[::2], modules[1::2], strict=False):
        row = "".join(" ▄▀█"[2 * top + bottom] for top, bottom in zip(upper, lower, strict=True))
        click.secho(row, fg="black", bg="bright_white", err=True)
    for other in server.urls[1:]:
        terminal.note(f"or {other}")
    terminal.note("The browser warns of the certificate, which was made just now; go on past it.")
    terminal.note("Anyone on this network who has the link can use the page.")
