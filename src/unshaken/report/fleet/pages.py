"""The fleet's page, and one for each vehicle. No page grows with the number of logs."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from unshaken.report.check.folder import RECORDINGS, REPORT, unique_name
from unshaken.report.check.summary import TONES, overall_headline
from unshaken.report.fleet import curves, sentences
from unshaken.report.fleet.entries import Entry
from unshaken.report.page import write_page
from unshaken.report.sentences import Tone
from unshaken.workflows.trends.results import Status, Vehicle

_VEHICLES = "vehicles"
_RECORDINGS_A_PAGE = 500
_MOST_CHANGED, _MOST_SENSORS, _MOST_CHARTED, _MOST_ERRORS = 20, 300, 100, 200
_STATUS_TONES: dict[Status, Tone] = {
    "drifting": "bad",
    "accepted": "unknown",
    "stepped": "warn",
    "steady": "good",
    "not_evaluated": "unknown",
}


@dataclass(frozen=True)
class _Listed:
    """A vehicle with its recordings, worst first."""

    vehicle: Vehicle
    entries: Sequence[Entry]

    @property
    def faulty(self) -> int:
        return sum(entry.verdict == "faulty" for entry in self.entries)

    @property
    def urgency(self) -> tuple[int, float, tuple[int, ...]]:
        faulty_share = self.faulty / len(self.entries)
        return -len(self.vehicle.drifting), -faulty_share, self.entries[0].urgency


def write_fleet_pages(
    folder: Path,
    vehicles: Sequence[Vehicle],
    entries: Sequence[Entry],
    owners: Mapping[str, str],
    errors: Sequence[Mapping[str, str]],
) -> Path:
    """Return the fleet page's path. `owners` names the vehicle of each source."""
    ranked = sorted(entries, key=lambda entry: entry.urgency)
    owned, failed = defaultdict(list), defaultdict(list)
    for entry in ranked:
        owned[owners[entry.source]].append(entry)
    for error in errors:
        failed[owners[error["source"]]].append(error)
    fleet = sorted((_Listed(v, owned[v.name]) for v in vehicles), key=lambda one: one.urgency)
    for one in fleet:
        name = one.vehicle.name
        # A lone vehicle's first page is the fleet page.
        for number in range(1 + (len(fleet) == 1), _pages(one.entries) + 1):
            page = _page([one], one.entries, failed[name], number)
            write_page(folder / _vehicle_link(name, number), "fleet.html", root="../", **page)
    write_page(folder / REPORT, "fleet.html", root="", **_page(fleet, ranked, errors, 1))
    return folder / REPORT


def _page(
    fleet: Sequence[_Listed],
    entries: Sequence[Entry],
    errors: Sequence[Mapping[str, str]],
    number: int,
) -> dict[str, Any]:
    vehicles = [one.vehicle for one in fleet]
    sensors = sentences.worst_sensors(vehicles)
    changed = [pair for pair in sensors if pair[1].drift or pair[1].steps]
    lone = vehicles[0] if len(vehicles) == 1 else None
    first = (number - 1) * _RECORDINGS_A_PAGE
    has_more = lone and number < _pages(entries)
    return {
        "fleet": fleet,
        "lone": lone,
        "number": number,
        "tone": _tone(vehicles, entries[0], bool(errors)),
        "headline": overall_headline(entry.verdict for entry in entries),
        "trends_headline": sentences.trends_headline(vehicles),
        "changed": _Cut.of(changed, _MOST_CHANGED),
        "sensors": _Cut.of(sensors, _MOST_SENSORS),
        "charted": _Cut.of(sensors if lone else (), _MOST_CHARTED),
        "recordings": _Cut.of(entries[first:], _RECORDINGS_A_PAGE),
        "next_page": _vehicle_link(lone.name, number + 1) if lone and has_more else None,
        "failed": len(errors),
        "errors": _Cut.of(list(dict.fromkeys(error["error"] for error in errors)), _MOST_ERRORS),
        "tones": TONES | _STATUS_TONES,
        "words": sentences,
        "curves": curves,
        "vehicle_link": _vehicle_link,
        "recording_link": lambda source: f"{RECORDINGS}/{unique_name(source)}.html",
    }


@dataclass(frozen=True)
class _Cut:
    """The first of a list, and how many `more` it has."""

    shown: Sequence[Any]
    more: int

    @classmethod
    def of(cls, items: Sequence[Any], most: int) -> "_Cut":
        return cls(items[:most], max(len(items) - most, 0))


def _pages(entries: Sequence[Entry]) -> int:
    return -(-len(entries) // _RECORDINGS_A_PAGE)


def _vehicle_link(name: str, number: int = 1) -> str:
    return f"{_VEHICLES}/{unique_name(name)}{f'-{number}' * (number > 1)}.html"


def _tone(vehicles: Sequence[Vehicle], worst: Entry, has_errors: bool) -> Tone:
    tone = TONES[worst.verdict]
    is_clouded = has_errors or any(vehicle.drifting for vehicle in vehicles)
    return "warn" if is_clouded and tone != "bad" else tone
