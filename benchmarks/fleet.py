"""How well trends find a drift that is planted across real drives, and how often they cry wolf.

    python -m benchmarks.fleet --data DATA

DATA/faults holds kit_obd (20 drives of a Seat Leon, July to March), kia_soul_can (6 drives, each
cut into four here) and lro_water (three river probes, cut into weeks).
"""

import argparse
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import chain, pairwise, starmap
from pathlib import Path

import numpy as np

import unshaken
from benchmarks.timing import print_table
from unshaken import Recording, faults
from unshaken.workflows.trends.following import Drive, follow
from unshaken.workflows.trends.results import Trend
from unshaken.workflows.trends.sketch import Sketch

# How far a planted drift has come by the last drive, in limits.
SIZES = (0.25, 0.5, 1.0)
KIA_SIGNALS = (
    *("Steering_wheel_angle", "Master_cylinder_pressure", "Engine_torque", "Engine_speed"),
    *("Wheel_velocity*", "Acceleration_speed*", "Throttle_position_signal", "Fuel_consumption"),
)
REPEATS, NEW_DRIVES = 5, 4
WEEK_S = 7 * 86400
Change = Callable[[np.ndarray, int], np.ndarray]


@dataclass
class Vehicle:
    name: str
    recordings: list[Recording]
    dates: Sequence[datetime | None]
    model: faults.FaultModel | None = None

    def __post_init__(self) -> None:
        self.results = [unshaken.check(recording, self.model) for recording in self.recordings]
        self.sketches = [Sketch.of(r, has_model=self.model is not None) for r in self.results]
        limits: dict[str, list[float]] = {}
        for review in (review for result in self.results for review in result.sensors):
            limits.setdefault(review.channel, []).append(review.limit)
        self.limits = {name: np.percentile(v, 75, method="nearest") for name, v in limits.items()}

    def trends(self, changes: Mapping[str, Change]) -> list[Trend]:
        """Without a model, a lasting error is learned away in each log, so none is checked anew."""
        sketches = []
        for index, result in enumerate(self.results):
            changed = result.recording.with_channels(
                replace(c, values=changes[c.name](c.values, index)) if c.name in changes else c
                for c in result.recording
            )
            anew = unshaken.check(changed, self.model) if self.model else None
            sketch = Sketch.of(anew or replace(result, recording=changed), has_model=bool(anew))
            sketches.append(sketch)
        return followed(sketches, self.dates)


def followed(sketches: Sequence[Sketch], dates: Sequence[datetime | None]) -> list[Trend]:
    drives = (Drive(str(i), dates[i], sketch) for i, sketch in enumerate(sketches))
    return follow(drives, len(sketches))


def cut(recording: Recording, count: int) -> list[Recording]:
    edges = np.linspace(recording.start_s, recording.end_s, count + 1)
    return [recording.crop(start_s, end_s) for start_s, end_s in pairwise(edges)]


def cars(data: Path, *, with_models: bool) -> Iterator[Vehicle]:
    files = sorted((data / "faults" / "kit_obd").glob("*.csv.gz"))
    seat = [unshaken.read(file) for file in files]
    dates = [datetime.fromisoformat(file.name[:10]) for file in files]
    files = sorted((data / "faults" / "kia_soul_can").glob("*.csv"))
    kia = [unshaken.read(file, channels=KIA_SIGNALS, rate_hz=1) for file in files]
    pieces = [piece for drive in kia for piece in cut(drive, 4)]
    yield Vehicle("Seat", seat, dates)
    yield Vehicle("Kia", pieces, [None] * len(pieces))
    if with_models:
        yield Vehicle("Seat, model", seat[3:], dates[3:], faults.fit(seat[:3]))
        yield Vehicle("Kia, model", pieces[8:], [None] * len(pieces[8:]), faults.fit(kia[:2]))


def rivers(data: Path) -> Iterator[Vehicle]:
    """The technicians' corrected series, in which seasons are all that drifts."""
    for file in sorted((data / "faults" / "lro_water").glob("*.csv.gz")):
        year = unshaken.read(file, channels="*_cor")
        weeks = cut(year, int(year.duration_s / WEEK_S))
        yield Vehicle(file.name, weeks, [None] * len(weeks))


def healthy_histories(vehicle: Vehicle) -> Iterator[list[Sketch]]:
    """Stretches of eight drives or more, as driven."""
    count = len(vehicle.sketches)
    for first in range(0, count - 7, 3):
        yield from (vehicle.sketches[first:stop] for stop in range(count, first + 7, -3))


def sorted_histories(vehicle: Vehicle) -> Iterator[list[Sketch]]:
    """All drives, sorted by each sensor's mean in turn: a route or season that goes one way."""
    for name in vehicle.limits:
        means = [np.nanmean(recording[name].values) for recording in vehicle.recordings]
        yield [vehicle.sketches[drive] for drive in np.argsort(means)]


def false_trends(name: str, histories: Iterable[list[Sketch]]) -> tuple[object, ...]:
    runs = [followed(history, [None] * len(history)) for history in histories]
    statuses = [trend.status for trends in runs for trend in trends]
    judged = len(statuses) - statuses.count("not_evaluated")
    counts = (f"{statuses.count(status)} of {judged}" for status in ("drifting", "stepped"))
    return name, len(runs), f"{judged / len(statuses):.0%}", *counts


def ramp(vehicle: Vehicle, random: np.random.Generator) -> tuple[np.ndarray, float]:
    """From 0 to 1, by drive or by date, and the usual drives that it takes."""
    count = len(vehicle.recordings)
    ages = np.arange(count, dtype=float)
    if vehicle.dates[0] and random.random() < 0.5:
        ages = np.array([(date - vehicle.dates[0]).days for date in vehicle.dates], float)
        ages *= (count - 1) / ages[-1]
    since = np.maximum(ages - ages[random.integers(count // 2)], 0)
    return since / since[-1], since[-1]


def erring(error: np.ndarray, full_scale: float | None) -> Change:
    """Adds each drive's `error`: to all readings, or in proportion up to `full_scale`."""
    return lambda values, drive: values + error[drive] * (values / full_scale if full_scale else 1)


def planted(vehicle: Vehicle, kind: str, size: float) -> tuple[object, ...]:
    """Each sensor that is followed when healthy is made to drift in turn."""
    random = np.random.default_rng(0)
    healthy = followed(vehicle.sketches, vehicle.dates)
    names = [trend.channel for trend in healthy if trend.status != "not_evaluated"]
    cases = names * (1 if vehicle.model else REPEATS)
    found = right = wrong = 0
    errors, covered = [], []
    for name in cases:
        shape, length = ramp(vehicle, random)
        if kind == "replaced":
            shape = np.r_[shape[NEW_DRIVES:] - shape[NEW_DRIVES], np.zeros(NEW_DRIVES)]
        error = shape * size * vehicle.limits[name] * random.choice([-1, 1])
        readings = np.concatenate([recording[name].values for recording in vehicle.recordings])
        full_scale = np.nanpercentile(np.abs(readings), 99) if kind == "gain" else None
        trends = vehicle.trends({name: erring(error, full_scale)})
        wanted = "stepped" if kind == "replaced" else "drifting"
        hits = [t for t in trends if t.status == wanted and name in (t.channel, *t.or_else)]
        own = [trend for trend in hits if trend.channel == name]
        found, right = found + bool(hits), right + bool(own)
        wrong += any(t.drift and t.channel != name and t not in hits for t in trends)
        if own and (drift := own[0].drift):
            life = length / size
            errors.append(abs(length + drift.drives_left - life) / life)
            covered.append(drift.earliest_drives <= life - length <= drift.latest_drives)
    forecasts = (f"{np.mean(errors):.0%}", f"{np.mean(covered):.0%}") if errors else ("", "")
    shares = (f"{count / len(cases):.0%}" for count in (found, right, wrong))
    return vehicle.name, kind, f"{size:.0%}", len(cases), *shares, *forecasts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--no-models", action="store_true", help="They take most of the time.")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", unshaken.UnshakenWarning)
    vehicles = list(cars(arguments.data, with_models=not arguments.no_models))
    header = "healthy", "histories", "sensors followed", "false drifts", "false steps"
    healthy = [(vehicle.name, healthy_histories(vehicle)) for vehicle in vehicles]
    healthy += [(f"{vehicle.name}, sorted", sorted_histories(vehicle)) for vehicle in vehicles]
    healthy += [("rivers", chain(*map(healthy_histories, rivers(arguments.data))))]
    print_table(header, starmap(false_trends, healthy))
    trials = [("offset", size) for size in SIZES] + [
        ("gain", 0.5),
        ("gain", 1.0),
        ("replaced", 0.5),
    ]
    header = (
        "vehicle",
        "planted",
        "of the limit",
        "cases",
        "found",
        "right sensor",
        "another blamed",
    )
    print_table(
        (*header, "forecast error", "80% interval holds"),
        (
            planted(vehicle, kind, size)
            for vehicle in vehicles
            for kind, size in (trials[:3] if vehicle.model else trials)
        ),
    )


if __name__ == "__main__":
    main()
