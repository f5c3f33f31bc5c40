"""What a watch has to tell, as a sentence and as a record."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, Literal

from unshaken.core.findings import Fault, Forecast, Shock
from unshaken.core.plain import plain, to_json
from unshaken.core.wording import amount
from unshaken.report.check.summary import clocks_of
from unshaken.report.sentences import Clock, Tone, kind_name, moment, outlook, stretch, tone_of
from unshaken.workflows.watching import Alert, News, SensorState

FORMAT_VERSION = 1
EventType = Literal["fault", "forecast", "shock", "health", "occupancy", "counts", "note", "error"]
CONDITION_TONES: dict[str, Tone] = {
    "sound": "good",
    "suspect": "warn",
    "wearing": "warn",
    "silent": "warn",
    "faulty": "bad",
}


def utc_now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")


@dataclass(frozen=True)
class Event:
    """`text` is for a person, and is empty where a change is only for programs."""

    type: EventType
    text: str = ""
    tone: Tone = "unknown"
    details: Mapping[str, Any] = field(default_factory=dict)

    def record(self, run: str) -> bytes:
        """One line of JSON. `run` is when the watch began, within which a fault's id is unique."""
        head = {"format_version": FORMAT_VERSION, "type": self.type, "run": run, "at": utc_now()}
        return to_json(head | dict(self.details) | {"text": self.text}).encode()


@dataclass(frozen=True)
class AreaState:
    """`state` is `on`, `off` or `unavailable`, in which case there is no probability."""

    area: str
    state: str = "unavailable"
    probability: float | None = None


@dataclass(frozen=True)
class Standing:
    """How things are now."""

    sensors: tuple[SensorState, ...] = ()
    areas: tuple[AreaState, ...] = ()
    faulty_links: tuple[str, ...] = ()
    counts: Mapping[str, int] = field(default_factory=dict)


def with_clocks(finding: Fault | Forecast | Shock, clock_at: Clock) -> dict[str, Any]:
    """A finding with the keys that `check` gives it."""
    row = plain(finding)
    return row | clocks_of(row, clock_at)


def of_news(news: News, clock_at: Clock) -> Iterator[Event]:
    for alert in news.alerts:
        yield of_alert(alert, clock_at)
    for forecast in news.forecasts:
        text = (
            f"{forecast.channel}: wear ({kind_name(forecast.kind)}), {outlook(forecast, clock_at)}"
        )
        yield Event("forecast", text, "warn", {"stage": "made"} | with_clocks(forecast, clock_at))
    for forecast in news.lifted:
        text = f"{forecast.channel}: no longer forecast to fail"
        yield Event("forecast", text, "good", {"stage": "lifted"} | with_clocks(forecast, clock_at))
    for shock in news.shocks:
        size, when = amount(abs(shock.peak), shock.unit), moment(shock.peak_s, clock_at)
        text = f"{shock.channel}: shock of {size} at {when}"
        yield Event("shock", text, details=with_clocks(shock, clock_at))


def of_alert(alert: Alert, clock_at: Clock) -> Event:
    fault, kind = alert.fault, kind_name(alert.fault.kind)
    since = moment(fault.start_s, clock_at)
    words = {
        "early": f"{kind} suspected since {since}",
        "withdrawn": f"no {kind} at {since} after all",
        "opened": f"{kind} since {since}",
        "closed": f"{kind} {stretch(fault.start_s, fault.end_s, clock_at)}. {fault.evidence}",
    }[alert.stage]
    tone = tone_of(fault) if alert.stage in ("opened", "closed") else "unknown"
    details = {"id": alert.id, "stage": alert.stage} | with_clocks(fault, clock_at)
    return Event("fault", f"{fault.channel}: {words}".strip(), tone, details)


def of_sensor(state: SensorState) -> Event:
    return Event("health", details=plain(state))


def of_area(state: AreaState, time_s: float, when: str) -> Event:
    words = {"on": "occupied", "off": "empty"}.get(state.state, state.state)
    tone: Tone = "warn" if state.probability is None else "unknown"
    text = f"{state.area}: {words} at {when}"
    return Event("occupancy", text, tone, plain(state) | {"time_s": time_s})
