"""The `--settings` option."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from unshaken.cli.options import PATH, note_input

if TYPE_CHECKING:
    from unshaken.workflows.settings import Settings


def _load(ctx: click.Context, param: click.Parameter, path: Path | None) -> "Settings":
    from unshaken.workflows.settings import Settings

    if path is None:
        return Settings()
    note_input(ctx, path)
    return Settings.load(path)


# The command receives a `Settings`, which is empty when the option is not given.
settings_option = click.option(
    "--settings",
    type=PATH,
    callback=_load,
    metavar="FILE.toml",
    help="Channels to ignore or scale, their limits, and findings that are already known.",
)
