"""Findings on the terminal."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from unshaken.cli import terminal

if TYPE_CHECKING:
    from unshaken.core.findings import Fault, Forecast, NotEvaluated
    from unshaken.report.check.summary import Summary
    from unshaken.report.sentences import Clock

_MOST_SENSORS, _MOST_REASONS = 12, 5


def show_check(summary: "Summary") -> None:
    """Print one recording's verdict."""
    terminal.line(f"{summary.source}: {summary.facts}", "bold")
    terminal.line(summary.headline, f"bold {terminal.COLOURS[summary.tone]}")
    show_faults(summary.faults, summary.forecasts, summary.clock_at)
    for ride in summary.rides:
        terminal.line(ride)
    show_not_evaluated(summary.not_evaluated, summary.clock_at)


def show_faults(
    faults: "Sequence[Fault]", forecasts: "Sequence[Forecast]", clock_at: "Clock"
) -> None:
    """Print one line per troubled sensor, worst first; nothing if there is none."""
    from unshaken.report.sentences import kind_name, outlook, short_name, troubles

    entries = troubles(faults, clock_at)
    rows = [
        (t.worst.channel, kind_name(t.worst.kind), "; ".join(filter(None, (t.when, t.others))))
        for t in entries[:_MOST_SENSORS]
    ]
    rows += [(f.channel, f"wear ({kind_name(f.kind)})", outlook(f, clock_at)) for f in forecasts]
    if rows:
        terminal.table(
            ("channel", "worst", "when"), ((short_name(name), *rest) for name, *rest in rows)
        )
    if len(entries) > _MOST_SENSORS:
        terminal.line(f"  and {len(entries) - _MOST_SENSORS} more channels", "dim")


def show_not_evaluated(entries: "Sequence[NotEvaluated]", clock_at: "Clock") -> None:
    """Print what could not be judged, a line for each reason, those about the whole log first."""
    from unshaken.report.sentences import unjudged

    ordered = sorted(entries, key=lambda entry: entry.channel is not None)
    sentences = unjudged(ordered, clock_at, brief=True)
    if sentences:
        terminal.line("Not evaluated:", "dim")
    for sentence in sentences[:_MOST_REASONS]:
        terminal.line(f"  {sentence}", "dim")
    if len(sentences) > _MOST_REASONS:
        terminal.line(f"  and {len(sentences) - _MOST_REASONS} more; --json lists all", "dim")
