"""Many logs on the terminal."""

from collections import defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING

from unshaken.cli import terminal
from unshaken.cli.verdict import show_check

if TYPE_CHECKING:
    from unshaken.fleet import FleetResult

_MOST_VERDICTS, _MOST_RANKED = 20, 10


def show_fleet(fleet: "FleetResult") -> None:
    """Print the verdict of each of a few logs, or a ranking of many, and then the trends."""
    from unshaken.report.check.summary import overall_headline

    if not fleet.entries:
        return
    if len(fleet.entries) <= _MOST_VERDICTS:
        for summary in fleet.summaries():
            show_check(summary)
            terminal.line()
    terminal.line(overall_headline(entry.verdict for entry in fleet.entries), "bold")
    if len(fleet.entries) > _MOST_VERDICTS:
        _show_worst(fleet)
    _show_trends(fleet)
    _show_vehicles(fleet)
    if fleet.reused:
        terminal.line(f"{fleet.reused:,} unchanged since an earlier run.", "dim")
    if fleet.report:
        terminal.line(f"Report: {fleet.report}")


def _show_worst(fleet: "FleetResult") -> None:
    troubled = sorted((e for e in fleet.entries if e.verdict != "sound"), key=lambda e: e.urgency)
    _ranking(("worst recordings", "verdict"), [(e.source, e.headline) for e in troubled])


def _show_trends(fleet: "FleetResult") -> None:
    from unshaken.report.fleet import sentences

    terminal.line(sentences.trends_headline(fleet.vehicles), "bold")
    rows = [
        (
            vehicle.name,
            sentences.suspects(trend),
            sentences.bias_text(trend),
            sentences.drift_outlook(trend.drift)
            if trend.drift
            else f"stepped before {trend.steps[-1].source}",
        )
        for vehicle, trend in sentences.worst_sensors(fleet.vehicles)
        if trend.status in ("drifting", "stepped")
    ]
    _ranking(("vehicle", "sensor", "bias", "outlook"), rows)


def _show_vehicles(fleet: "FleetResult") -> None:
    from unshaken.report.fleet.sentences import judged_with
    from unshaken.report.sentences import listing

    alike = defaultdict(list)
    for vehicle in fleet.vehicles:
        alike[f"judged with {judged_with(vehicle)}; ordered by {vehicle.ordered_by}"].append(
            vehicle
        )
    lines = [f"{listing([v.name for v in some])}: {how}" for how, some in alike.items()]
    doubts = [f"{vehicle.name}: {note}" for vehicle in fleet.vehicles for note in vehicle.notes]
    for texts in (lines, doubts):
        for text in texts[:_MOST_RANKED]:
            terminal.line(text, "dim")
        _show_rest(len(texts))


def _ranking(header: tuple[str, ...], rows: Sequence[Sequence[str]]) -> None:
    if rows:
        terminal.table(header, rows[:_MOST_RANKED])
    _show_rest(len(rows))


def _show_rest(count: int) -> None:
    if count > _MOST_RANKED:
        terminal.line(f"  and {count - _MOST_RANKED:,} more; the report and --json list all", "dim")
