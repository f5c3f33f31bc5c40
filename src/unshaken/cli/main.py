"""The `unshaken` command."""

import sys
from typing import Any

import click

from unshaken.cli import process, terminal
from unshaken.cli.lazy_group import LazyGroup
from unshaken.core.version import __version__


class _Commands(LazyGroup):
    """Gives every command one way to fail."""

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        process.prepare()
        return super().__call__(*arguments, **options)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return self._invoke_or_fail(ctx)
        except KeyboardInterrupt:
            process.stop_unwinding()
            terminal.error("interrupted")
            sys.exit(terminal.INTERRUPTED)

    def _invoke_or_fail(self, ctx: click.Context) -> Any:
        try:
            with terminal.showing_warnings():
                return super().invoke(ctx)
        except (click.ClickException, click.Abort, click.exceptions.Exit, BrokenPipeError):
            raise
        except Exception as error:
            terminal.error(terminal.describe_failure(error))
            sys.exit(terminal.BAD_INPUT)


main = _Commands(
    name="unshaken",
    package="unshaken.cli",
    modules=(
        "check",
        "demo",
        "info",
        "watch",
        "replay",
        "faults",
        "shocks",
        "vision",
        "diagnose",
        "presence",
    ),
    help="Can these sensors be trusted? Start with `unshaken check LOG` or `unshaken demo`.",
    context_settings={"help_option_names": ["-h", "--help"]},
)
click.version_option(__version__, prog_name="unshaken")(main)
