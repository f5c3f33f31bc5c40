"""`unshaken diagnose markers`: the sheets by which the phone finds its place."""

from pathlib import Path

import click

from unshaken.cli import terminal
from unshaken.cli.options import check_outputs, out_option


@click.command("markers")
@out_option("The page to print.", default="markers.html")
@click.option(
    "--set",
    "marker_set",
    type=int,
    default=1,
    show_default=True,
    metavar="N",
    help="Each machine has its own set; the app numbers them from 1.",
)
@terminal.json_option
def command(out: Path, marker_set: int, as_json: bool) -> None:
    """Write four sheets of markers, one for each side of a machine, to print at true size."""
    from unshaken.core.files import write_text
    from unshaken.phone.floor import TAG_MM
    from unshaken.phone.sheets import sheets_page

    check_outputs([out], [])
    write_text(out, sheets_page(marker_set))
    terminal.emit(
        {"page": out, "set": marker_set, "tag_mm": TAG_MM},
        lambda: terminal.line(f"Open {out} and print it at 100%: each tag is {TAG_MM} mm wide."),
        as_json=as_json,
    )
