"""`unshaken shocks synthesize`: a shaker signal like a ride, or from a standard."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from unshaken.cli import terminal
from unshaken.cli.batch import logs_in
from unshaken.cli.options import PATH, check_outputs, out_option, seed_option
from unshaken.cli.reading import Reader, reading_options
from unshaken.cli.shocks.options import Pooling, ride_options

if TYPE_CHECKING:
    from unshaken.shocks.synthesis.results import ShakerSignal


@click.command("synthesize")
@click.argument("files", metavar="[LOG]...", nargs=-1, type=PATH)
@out_option("The signal to write: .csv, .wav, .uff or .parquet.", required=True)
@click.option(
    "--seconds",
    type=float,
    metavar="S",
    help="The signal's length.  [default: the ride's time in motion, divided by --compress]",
)
@click.option(
    "--standard",
    metavar="NAME",
    help="Follow a profile instead of a ride: astm-low, astm-medium, astm-high, mil-vertical, "
    "mil-transverse or mil-longitudinal. These are second-hand transcriptions.",
)
@seed_option
@click.option(
    "--compress",
    type=float,
    metavar="FACTOR",
    default=1.0,
    help="Raise the level, so that the signal does the fatigue damage of FACTOR times its length.",
)
@click.option("--max-acceleration", type=float, metavar="G", help="The shaker's peak under load.")
@click.option("--max-velocity", type=float, metavar="M/S", help="The shaker's peak velocity.")
@click.option("--max-stroke", type=float, metavar="MM", help="Its stroke, peak to peak.")
@click.option(
    "--out-rate", type=float, metavar="HZ", help="The signal's sample rate.  [default: the ride's]"
)
@ride_options("The signal's band, in hertz.  [default: 0.5 to half the rate, or the standard's]")
@reading_options
@terminal.json_option
def command(
    files: tuple[Path, ...],
    out: Path,
    standard: str | None,
    max_acceleration: float | None,
    max_velocity: float | None,
    max_stroke: float | None,
    out_rate: float | None,
    report: Path | None,
    pooling: Pooling,
    read: Reader,
    as_json: bool,
    **settings: Any,
) -> None:
    """Make a shaker signal like a ride, or from a standard.

    The signal is new, but has the ride's spectrum, level changes and shocks. It starts and ends
    at rest. If it exceeds a limit given, nothing is written and the --band that fits is named.
    """
    from unshaken import report as pages
    from unshaken import shocks
    from unshaken.core.plain import plain
    from unshaken.formats import require_writable
    from unshaken.report.shaker.signal_file import is_wav, write_signal

    if bool(files) == bool(standard):
        raise click.UsageError("give either the recordings of a ride or --standard NAME")
    if standard and pooling != Pooling():
        raise click.UsageError("--axis, --model, --standstill and --no-idling need a ride")
    logs, limits = logs_in(files), shocks.ShakerLimits(max_acceleration, max_velocity, max_stroke)
    require_writable(out)
    check_outputs([out, report], [*logs, pooling.model])
    with terminal.progress() as progress:
        progress("finding shocks", 0.0)
        source = standard or pooling.ride_of(map(read, logs))
        if is_wav(out) and out_rate is None and not isinstance(source, str):
            # WAV holds only whole rates, which a phone's never is.
            out_rate = round(source.rate_hz)
        signal = shocks.synthesize(
            source, limits=limits, rate_hz=out_rate, progress=progress, **settings
        )
        full_scale = write_signal(signal, out, progress=progress)
    if report:
        pages.write_signal_page(signal, report, full_scale=full_scale)
    document = plain(signal) | {"out": out, "full_scale": full_scale, "report": report}
    terminal.emit(
        document, lambda: _show(signal, out, full_scale), as_json=as_json, written=[out, report]
    )


def _show(signal: "ShakerSignal", out: Path, full_scale: float | None) -> None:
    from unshaken.report.shaker import sentences

    terminal.line(f"{out}: {sentences.signal_headline(signal)}", "bold")
    names, values = zip(*sentences.signal_figures(signal), strict=True)
    terminal.table(names, [values])
    terminal.line(sentences.agreement_sentence(signal))
    if full_scale:
        terminal.line(sentences.scale_sentence(full_scale, signal.unit))
    for sentence in signal.assumptions:
        terminal.line(sentence, "dim")
