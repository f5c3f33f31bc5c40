"""`unshaken replay`: a recording, played as a stream."""

import math
import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from unshaken.cli import terminal
from unshaken.cli.broker import broker_options
from unshaken.cli.options import PATH
from unshaken.cli.reading import reading_keywords
from unshaken.core.wording import counted

if TYPE_CHECKING:
    from unshaken.live import Broker


def _speed(ctx: click.Context, param: click.Parameter, given: str) -> float:
    try:
        return math.inf if given.lower() == "max" else float(given.lower().removesuffix("x"))
    except ValueError:
        raise click.BadParameter(f"{given!r} is neither a number nor `max`") from None


@click.command("replay")
@click.argument("file", metavar="LOG", type=PATH)
@click.option(
    "--speed",
    default="1",
    callback=_speed,
    show_default=True,
    metavar="TIMES|max",
    help="How many times faster than it was recorded.",
)
@click.option("--positions", is_flag=True, help="Also play latitude and longitude.")
@click.option("--topic", metavar="TOPIC", help="Where to publish.  [default: unshaken/readings]")
@broker_options
@reading_keywords
@terminal.json_option
def command(
    file: Path,
    speed: float,
    positions: bool,
    topic: str | None,
    broker: "Broker | None",
    reading: dict[str, Any],
    as_json: bool,
) -> None:
    """Play a recording or a presence log into a pipe or a broker.

    \b
    unshaken replay drive.csv --speed 10 | unshaken watch
    """
    from unshaken.live import playing
    from unshaken.live.mqtt.connection import publish
    from unshaken.live.mqtt.topics import READINGS

    if broker is None and (topic or as_json):
        raise click.UsageError(f"{'--topic' if topic else '--json'} needs --broker")
    messages = playing.replay(
        playing.read_playable(file, **reading), speed=speed, positions=positions
    )
    # Ctrl-C is how a replay is meant to be cut short.
    with suppress(KeyboardInterrupt):
        if broker:
            topic = topic or READINGS
            count = publish(messages, broker, topic, on_note=terminal.note)
            said = f"Played {file} as {counted(count, 'message')} on {topic}"
            summary = {"source": file, "topic": topic, "messages": count}
            terminal.emit(summary, lambda: terminal.line(said), as_json=as_json)
            return
        if sys.stdout.isatty():
            terminal.note(f"To judge these lines: unshaken replay {file} | unshaken watch")
        for message in messages:
            click.echo(message)
