"""A command group that loads each command only when it is asked for."""

from collections.abc import Sequence
from importlib import import_module
from typing import Any

import click

_LONGEST_SUMMARY = 200


class LazyGroup(click.Group):
    """Each of `modules` is a module of `package` with a `command`. `--help` keeps their order."""

    def __init__(self, *, package: str, modules: Sequence[str], **settings: Any) -> None:
        super().__init__(**settings)
        self._package, self._modules = package, modules

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self._modules)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self._modules:
            return None
        return self._load(cmd_name)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """Wrap each command's first sentence, which click would cut off at the line's end."""
        summaries = (self._load(n).get_short_help_str(_LONGEST_SUMMARY) for n in self._modules)
        with formatter.section("Commands"):
            formatter.write_dl(list(zip(self._modules, summaries, strict=True)))

    def _load(self, name: str) -> click.Command:
        return import_module(f"{self._package}.{name}").command
