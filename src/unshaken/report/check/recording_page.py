"""One recording's `report.html`."""

from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from unshaken.core.findings import Fault, Forecast
from unshaken.core.recording import Recording
from unshaken.report import sentences
from unshaken.report.check.cards import Cards
from unshaken.report.check.health_map import health_map
from unshaken.report.check.summary import Summary
from unshaken.report.page import render_page
from unshaken.workflows.check import Accepted, CheckResult

_MOST_ACCEPTED = 200


def recording_page(result: CheckResult, summary: Summary) -> str:
    """The page, whose size does not grow with the recording or the number of findings."""
    recording, cards = result.recording, Cards(result)
    faults, forecasts, shocks = cards.faults(), cards.forecasts(), cards.shocks()
    signals, health = cards.signals(), cards.health()
    anchors = {card.finding: card.anchor for card in (*faults, *forecasts, *shocks)}
    return render_page(
        "check.html",
        name=Path(result.source).name or result.source,
        result=result,
        summary=summary,
        troubles=sentences.troubles(result.faults, summary.clock_at),
        anchors=anchors,
        strips=health_map(result, anchors),
        faults=faults,
        forecasts=forecasts,
        shocks=shocks,
        signals=signals,
        health=health,
        accepted=[_accepted(entry, summary) for entry in result.accepted[:_MOST_ACCEPTED]],
        unjudged=sentences.unjudged(summary.not_evaluated, summary.clock_at),
        data={**_timeline(recording), "traces": cards.traces.packed()},
    )


def _accepted(entry: Accepted, summary: Summary) -> str:
    finding = entry.finding
    if isinstance(finding, Forecast):
        what = f"wear, {sentences.outlook(finding, summary.clock_at)}"
    else:
        kind = sentences.kind_name(finding.kind) if isinstance(finding, Fault) else "shock"
        what = f"{kind} {sentences.stretch(finding.start_s, finding.end_s, summary.clock_at)}"
    return f"{finding.channel}: {what}. {entry.reason}".strip()


def _timeline(recording: Recording) -> dict[str, Any]:
    """The span, and the log's own wall clock written as if it were UTC, whoever reads the page."""
    started, clock_ms = recording.started_at, None
    if started is not None:
        moment = (
            started if isinstance(started, datetime) else datetime.combine(datetime.min, started)
        )
        clock_ms = moment.replace(tzinfo=UTC).timestamp() * 1000
    return {
        "span": (recording.start_s, recording.end_s),
        "clock_ms": clock_ms,
        "has_date": isinstance(started, datetime),
    }
