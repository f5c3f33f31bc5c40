"""The options that mean the same in every command, and what commands build their own from."""

import functools
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import click

from unshaken.core.errors import InputError
from unshaken.core.files import refuse_to_replace

Command = Callable[..., None]
Option = Callable[[Command], Command]
# An option's flag and the settings that click takes for it.
Declaration = tuple[str, dict[str, Any]]
PATH = click.Path(path_type=Path)

seed_option = click.option(
    "--seed",
    type=click.IntRange(0),
    default=0,
    show_default=True,
    metavar="N",
    help="The same seed gives the same result.",
)
# The command receives the names, or None to have the channels found.
axis_option = click.option(
    "--axis",
    multiple=True,
    callback=lambda ctx, param, names: names or None,
    metavar="CHANNEL",
    help="The accelerometer's vertical channel, or its three axes. Repeatable.",
)
report_option = click.option("--report", type=PATH, metavar="FILE", help="Also write an HTML page.")


def method_option(paper: str, *, default: str | None = "default") -> Option:
    """`--method`, where `paper` says in a few words what the job's paper does."""
    choices = click.Choice(["default", "paper"], case_sensitive=False)
    return click.option("--method", type=choices, default=default, help=f"`paper` is {paper}.")


def model_option(made_by: str, *, name: str = "--model") -> Option:
    """An optional model file, which the command `made_by` writes."""
    return click.option(name, type=PATH, metavar="FILE", help=f"A model from `{made_by}`.")


def out_option(what: str, *, metavar: str = "FILE", **settings: Any) -> Option:
    """`--out`, with a sentence on `what` is written there. The `settings` are click's."""
    return click.option(
        "--out", type=PATH, metavar=metavar, help=what, show_default=True, **settings
    )


def stacked(*options: Option) -> Option:
    """Several options as one decorator. `--help` lists them in the order given."""

    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def declared(flag: str, metavar: str, text: str, **settings: Any) -> Declaration:
    """One of the options of `grouped`."""
    return flag, {"metavar": metavar, "help": text, **settings}


def grouped(name: str, options: dict[str, Declaration]) -> Option:
    """Options that a command receives as one dictionary, `name`, of those that were given."""

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def with_group(**given: Any) -> None:
            values = {key: given.pop(key) for key in options}
            group = {key: value for key, value in values.items() if value not in (None, (), {})}
            command(**given, **{name: group})

        for key, (flag, settings) in reversed(options.items()):
            click.option(flag, key, **settings)(with_group)
        return with_group

    return decorate


def check_outputs(outputs: Iterable[Path | None], inputs: Iterable[Path | None]) -> None:
    """Refuse, before any work, outputs that cannot be written or would replace an input or
    each other. The files that the command's options name, such as settings, are inputs too.
    """
    named = [path for path in outputs if path]
    read = [path for path in inputs if path] + _option_inputs()
    for number, path in enumerate(named):
        refuse_to_replace(path, read)
        if path.resolve() in (other.resolve() for other in named[:number]):
            raise InputError(f"{path} is named for two outputs; name two files")


def note_input(ctx: click.Context, path: Path) -> None:
    """Tell `check_outputs` of a file that an option reads and the command never sees."""
    ctx.meta.setdefault(__name__, []).append(path)


def _option_inputs() -> list[Path]:
    ctx = click.get_current_context(silent=True)
    return ctx.meta.get(__name__, []) if ctx else []
