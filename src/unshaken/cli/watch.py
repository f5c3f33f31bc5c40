"""`unshaken watch`: readings in as they come, findings out as they are made."""

import os
import sys
from collections import Counter
from contextlib import AbstractContextManager, nullcontext, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from unshaken.cli import terminal
from unshaken.cli.broker import broker_options
from unshaken.cli.options import (
    PATH,
    axis_option,
    check_outputs,
    declared,
    grouped,
    model_option,
    out_option,
)
from unshaken.cli.presence.options import switching_options
from unshaken.cli.reading import OPTIONS
from unshaken.cli.serving import announce, serving_options
from unshaken.cli.settings import settings_option
from unshaken.cli.verdict import show_faults, show_not_evaluated
from unshaken.core.errors import InputError, UnshakenError
from unshaken.core.wording import counted, duration

if TYPE_CHECKING:
    from unshaken.live import Broker, Event, Summary, Watcher
    from unshaken.workflows.settings import Settings

# The thread that receives needs the interpreter several times a message. At Python's usual 5 ms
# a turn, it would leave a busy watch's messages to overflow the broker's own queue.
_SWITCH_S = 2e-4
_UNJUDGED = ("not_evaluated", "learning")
_AS_FOR_FILES = ("time_unit", "rate_hz", "units", "channels", "date_order", "decimal")


_reading_options = grouped(
    "reading",
    {
        "time": declared(
            "--time", "FIELD", "The time field, or `arrival` to ignore the senders' times."
        ),
        **{name: OPTIONS[name] for name in _AS_FOR_FILES},
        "lateness_s": declared(
            "--lateness", "S", "How far out of order a reading may be.  [default: 0.5]", type=float
        ),
        "tx": declared("--tx", "NODE", "The sender of radio readings that name none."),
    },
)
_topic_options = grouped(
    "topics",
    {
        "read": declared(
            "--topic",
            "FILTER",
            "What to read, such as 'rig/#'. Repeatable.  [default: unshaken/readings/#]",
            multiple=True,
        ),
        "name": declared("--name", "NAME", "Publish under unshaken/NAME.  [default: watch]"),
        "discovery": declared(
            "--discovery", "PREFIX|off", "Where Home Assistant looks.  [default: homeassistant]"
        ),
    },
)


@click.command("watch")
@model_option("faults fit")
@model_option("shocks fit", name="--shock-model")
@settings_option
@axis_option
@click.option(
    "--warm-up",
    type=click.FloatRange(0, min_open=True),
    metavar="S",
    help="Without a model, learn what is normal from this many seconds.  [default: 60]",
)
@click.option(
    "--site",
    type=PATH,
    metavar="FILE",
    help="A model from `presence learn`, or a site's TOML file to label a walk on.",
)
@switching_options
@out_option("Findings are appended here.", default="unshaken-findings.jsonl")
@click.option("--record", type=PATH, metavar="FILE.csv", help="Also save the readings as a log.")
@click.option("--no-page", is_flag=True, help="Serve no page.")
@serving_options(default_port=8471)
@broker_options
@_topic_options
@click.option("--stdin", is_flag=True, help="Read standard input, and only publish to the broker.")
@_reading_options
@terminal.json_option
def command(
    model: Path | None,
    shock_model: Path | None,
    settings: "Settings",
    axis: tuple[str, ...] | None,
    warm_up: float | None,
    site: Path | None,
    switching: dict[str, Any],
    out: Path,
    record: Path | None,
    no_page: bool,
    port: int,
    lan: bool,
    broker: "Broker | None",
    topics: dict[str, Any],
    stdin: bool,
    reading: dict[str, Any],
    as_json: bool,
) -> None:
    """Judge sensors and occupancy live, from MQTT or from lines on standard input.

    \b
    unshaken replay drive.csv --speed 10 | unshaken watch
    unshaken watch --broker rig.example --topic 'rig/#' --model rig.model
    """
    from unshaken import live, presence
    from unshaken.workflows.watching import WARM_UP_S

    if topics and not broker:
        raise click.UsageError("--topic, --name and --discovery need --broker")
    if switching and not site:
        raise click.UsageError("--on, --off and --hold need --site")
    reads_broker = broker is not None and not stdin
    if not reads_broker and _is_keyboard():
        raise click.UsageError(
            "name a broker with --broker, or pipe lines in: unshaken replay LOG | unshaken watch"
        )
    if reads_broker:
        sys.setswitchinterval(_SWITCH_S)
    check_outputs([out, record], [model, shock_model, site])
    if topics.get("discovery") == "off":
        topics["discovery"] = None
    watcher = live.Watcher(
        model,
        settings=settings,
        shock_model=shock_model,
        axis=axis,
        warm_up_s=warm_up or WARM_UP_S,
        site=site,
        switching=presence.Switching(**switching) if switching else None,
        reading=live.Reading(**reading),
        topics=live.Topics(**topics),
        out=out,
        record=record,
        on_event=lambda event: _print(event, as_json),
    )
    with nullcontext() if no_page else _page(watcher, port, lan):
        summary = watcher.run(broker if broker and reads_broker else sys.stdin, publish_to=broker)
    terminal.emit(summary, lambda: _show(summary), as_json=as_json, written=summary.written)
    if summary.errors:
        sys.exit(terminal.BAD_INPUT)


def _is_keyboard() -> bool:
    """A serial port is a terminal too, but not the one that this command prints to."""
    screens = (stream.fileno() for stream in (sys.stdout, sys.stderr) if stream.isatty())
    return sys.stdin.isatty() and any(os.path.sameopenfile(0, screen) for screen in screens)


def _page(watcher: "Watcher", port: int, lan: bool) -> AbstractContextManager[object]:
    """Unless its options are given, the page is a courtesy that must not stop the watch."""
    source = click.get_current_context().get_parameter_source("port")
    is_default = source is ParameterSource.DEFAULT
    try:
        try:
            server = watcher.page(port=port, lan=lan)
        except InputError:
            if not is_default:
                raise
            server = watcher.page(port=0, lan=lan)
    except UnshakenError as error:
        if lan or not is_default:
            raise
        terminal.note(f"No page: {error}")
        return nullcontext()
    announce(server)
    return server


def _print(event: "Event", as_json: bool) -> None:
    # A reader that has gone away is no reason to stop watching.
    with suppress(OSError, SystemExit):
        if event.type == "error":
            terminal.error(event.text)
        elif event.text and (as_json or event.type == "note"):
            terminal.note(event.text)
        elif event.text:
            terminal.line(event.text, terminal.COLOURS.get(event.tone))


def _show(summary: "Summary") -> None:
    from unshaken.core.findings import NotEvaluated
    from unshaken.core.recording import Recording
    from unshaken.live.tally import TROUBLES, describe

    counts = summary.counts
    taken = f"{counted(counts['values'], 'value')} in {counted(counts['messages'], 'message')}"
    terminal.line()
    terminal.line(f"Watched {duration(summary.duration_s)}: {taken}", "bold")
    if summary.sensors:
        found = {"fault": len(summary.faults), "forecast": len(summary.forecasts)}
        found["shock"] = len(summary.shocks)
        is_judged = any(found.values()) or any(
            s.condition not in _UNJUDGED for s in summary.sensors
        )
        headline = ", ".join(counted(count, noun) for noun, count in found.items())
        terminal.line(headline if is_judged else "No sensor was judged", "bold")
        clock = Recording("", (), summary.started_at)
        show_faults(summary.faults, summary.forecasts, clock.clock_at)
        conditions = Counter(state.condition.replace("_", " ") for state in summary.sensors)
        at_last = ", ".join(f"{count:,} {word}" for word, count in conditions.most_common())
        terminal.line(f"Channels at the end: {at_last}")
        unjudged = (s for s in summary.sensors if s.condition in _UNJUDGED)
        show_not_evaluated([NotEvaluated(s.channel, s.reason) for s in unjudged], clock.clock_at)
    if summary.areas:
        occupied = [area.area for area in summary.areas if area.state == "on"]
        unavailable = sum(area.probability is None for area in summary.areas)
        unknown = f"; {counted(unavailable, 'area')} unavailable" if unavailable else ""
        terminal.line(f"Occupied at the end: {', '.join(occupied) or 'none'}{unknown}")
    if troubles := [describe(what, count) for what, count in counts.items() if what in TROUBLES]:
        terminal.line(f"On the way: {'; '.join(troubles)}")
