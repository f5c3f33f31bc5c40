"""A check's result in a few sentences, without its signals."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime, time
from typing import Any

from unshaken.core.findings import Fault, Forecast, NotEvaluated
from unshaken.core.plain import plain
from unshaken.core.recording import Recording
from unshaken.core.wording import amount, counted, duration, number
from unshaken.report.sentences import Clock, Tone, moment
from unshaken.shocks.results import Vibration
from unshaken.workflows.check import CheckResult, Verdict

# From worst to best.
TONES: dict[Verdict, Tone] = {
    "faulty": "bad",
    "wearing": "warn",
    "not_evaluated": "unknown",
    "incomplete": "warn",
    "sound": "good",
}
_UNVOUCHED = "no other sensor can vouch, so a slow drift or a lasting offset would not show"


@dataclass(frozen=True)
class Summary:
    """Small enough to keep for each of many files. `document` is the recording's JSON."""

    source: str
    verdict: Verdict
    headline: str
    facts: str
    rides: tuple[str, ...]
    faults: tuple[Fault, ...]
    forecasts: tuple[Forecast, ...]
    not_evaluated: tuple[NotEvaluated, ...]
    clock_at: Clock
    document: dict[str, Any]

    @property
    def tone(self) -> Tone:
        return TONES[self.verdict]

    @classmethod
    def of(cls, result: CheckResult) -> "Summary":
        clock_at = result.recording.with_channels(()).clock_at
        document = _document(result, clock_at)
        return cls(
            result.source,
            result.verdict,
            document["headline"],
            _facts(result.recording),
            tuple(_ride(vibration, result, clock_at) for vibration in result.vibration),
            tuple(result.faults),
            tuple(result.forecasts),
            _not_evaluated(document),
            clock_at,
            document,
        )

    @classmethod
    def restored(cls, document: dict[str, Any], facts: str, rides: Sequence[str]) -> "Summary":
        """From a summary's `document` and the two things that it lacks."""
        return cls(
            document["source"],
            document["verdict"],
            document["headline"],
            facts,
            tuple(rides),
            tuple(Fault(**_untimed(row)) for row in document["faults"]),
            tuple(Forecast(**_untimed(row)) for row in document["forecasts"]),
            _not_evaluated(document),
            Recording(document["source"], (), read_clock(document["started_at"])).clock_at,
            document,
        )


def clocks_of(row: dict[str, Any], clock_at: Clock) -> dict[str, str | None]:
    """The wall clock at each of a finding's times, under the keys that its JSON has for them."""
    times = (key for key in ("start", "end", "peak", "fails_at") if f"{key}_s" in row)
    return {f"{key}_clock": clock_at(row[f"{key}_s"]) for key in times}


def read_clock(text: str | None) -> datetime | time | None:
    """What `Recording.clock_at` wrote."""
    if text is None:
        return None
    return datetime.fromisoformat(text) if " " in text else time.fromisoformat(text)


def overall_headline(verdicts: Iterable[Verdict]) -> str:
    """`5 recordings: 1 faulty, 1 not evaluated, 3 sound`."""
    counts = Counter(verdicts)
    tally = (f"{counts[v]:,} {v.replace('_', ' ')}" for v in TONES if counts[v])
    return f"{counted(counts.total(), 'recording')}: {', '.join(tally)}"


def _headline(result: CheckResult) -> str:
    faulty = {fault.channel for fault in result.faults if fault.misreads}
    sensors = counted(len(faulty | {sensor.channel for sensor in result.sensors}), "sensor")
    match result.verdict:
        case "faulty":
            return f"{len(faulty)} of {sensors} misbehaved"
        case "wearing":
            wearing = len({forecast.channel for forecast in result.forecasts})
            return f"{wearing} of {sensors} {'is' if wearing == 1 else 'are'} wearing out"
        case "not_evaluated":
            return "No channel could be judged as a sensor"
        case "incomplete":
            kinds = {fault.kind for fault in result.faults}
            flaws = (("dropout", "gaps"), ("timing", "timing faults"))
            found = " and ".join(flaw for kind, flaw in flaws if kind in kinds)
            return f"No wrong readings found in {sensors}, but the log has {found}"
        case "sound":
            known = any(isinstance(entry.finding, Fault) for entry in result.accepted)
            return f"No {'new ' * known}faults found in {sensors}"


def _facts(recording: Recording) -> str:
    if not recording.channels:
        return "positions only"
    facts = [duration(recording.duration_s), counted(len(recording), "channel")]
    if started := recording.clock_at(recording.start_s):
        facts.append(f"from {started.partition('.')[0]}")
    return ", ".join(facts)


def _ride(vibration: Vibration, result: CheckResult, clock_at: Clock) -> str:
    level = f"vibration {amount(vibration.rms, vibration.unit)} RMS"
    if vibration.grms is not None and vibration.unit != "g":
        level += f" ({number(vibration.grms)} g)"
    shocks = [shock for shock in result.shocks if shock.channel == vibration.channel]
    if not shocks:
        return f"{vibration.channel}: no shocks; {level}"
    worst = max(shocks, key=lambda shock: abs(shock.peak))
    return (
        f"{vibration.channel}: {counted(len(shocks), 'shock')}, the strongest "
        f"{amount(abs(worst.peak), worst.unit)} at {moment(worst.peak_s, clock_at)}; {level}"
    )


def _not_evaluated(document: dict[str, Any]) -> tuple[NotEvaluated, ...]:
    alone = (sensor["channel"] for sensor in document["sensors"] if not sensor["vouched_by"])
    listed = (NotEvaluated(**entry) for entry in document["not_evaluated"])
    return *listed, *(NotEvaluated(name, _UNVOUCHED) for name in alone)


def _untimed(row: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in row.items() if not key.endswith("_clock")}


def _document(result: CheckResult, clock_at: Clock) -> dict[str, Any]:
    document = {
        "source": result.source,
        "verdict": result.verdict,
        "headline": _headline(result),
        "started_at": clock_at(0),
        "duration_s": result.recording.duration_s,
        **plain(result),
    }
    for row in (*document["faults"], *document["forecasts"], *document["shocks"]):
        row |= clocks_of(row, clock_at)
    return document
