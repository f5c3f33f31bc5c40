"""From the sketches of a vehicle's drives to a trend for each sensor."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

import numpy as np

from unshaken.core.arrays import FloatArray
from unshaken.core.threads import one_thread_per_product
from unshaken.core.wording import counted
from unshaken.workflows.trends.blame import Account, Inquiry
from unshaken.workflows.trends.course import FEWEST_DRIVES, drives_left
from unshaken.workflows.trends.evidence import evidence
from unshaken.workflows.trends.health import Diary
from unshaken.workflows.trends.history import History, percentile
from unshaken.workflows.trends.results import Curves, Drift, Health, Step, Trend
from unshaken.workflows.trends.sketch import Sketch
from unshaken.workflows.trends.witnesses import by_model

# More would cost time and memory, and a drift is known no better than its drives agree.
_MOST_DRIVES, _MOST_SENSORS = 200, 256
_LONGEST_FORECAST_DAYS = 36_500
# In limits. A model that strays further from drive to drive does not know the zero.
_MOST_FROM_MODEL = 0.05


@dataclass(frozen=True)
class Drive:
    source: str
    started_at: datetime | None
    sketch: Sketch


def follow(drives: Iterable[Drive], count: int) -> list[Trend]:
    """Find drifts too slow for any one log in `count` drives of one vehicle, oldest first.

    Health counts every drive. Of many, an even choice is kept and compared for bias.
    """
    numbers = np.unique(np.linspace(1, count, min(count, _MOST_DRIVES)).round())
    compared: list[Drive] = []
    diaries: dict[str, Diary] = defaultdict(Diary)
    for number, drive in enumerate(drives, 1):
        place = len(compared)
        for name, entry in drive.sketch.sensors.items():
            diaries[name].add(entry, numbers[place])
        if number == numbers[place]:
            compared.append(drive)
    seen = Counter(name for drive in compared for name in drive.sketch.sensors)
    names = {name for name, times in seen.most_common(_MOST_SENSORS) if times >= FEWEST_DRIVES}
    health = {name: diary.health() for name, diary in diaries.items()}
    trends = _trends(names, _Calendar(compared, numbers), health) if names else {}
    return [trends.get(name) or _not_evaluated(name, health[name], names) for name in diaries]


class _Calendar:
    """Sensors age by use or by time, and only their course can tell which."""

    def __init__(self, drives: Sequence[Drive], numbers: FloatArray) -> None:
        self.drives, self.numbers = drives, numbers
        dates = [drive.started_at for drive in drives if drive.started_at]
        self._days_per_drive = 0.0
        self.clocks: FloatArray = numbers[None]
        if len(dates) == len(drives) and dates[0] < dates[-1]:
            days = np.array([(moment - dates[0]) / timedelta(days=1) for moment in dates])
            self._days_per_drive = days[-1] / np.ptp(numbers)
            self.clocks = np.stack([numbers, days / self._days_per_drive])

    def date_after(self, drives: float) -> str | None:
        last, days = self.drives[-1].started_at, drives * self._days_per_drive
        if not (last and self._days_per_drive):
            return None
        days = np.clip(days, -_LONGEST_FORECAST_DAYS, _LONGEST_FORECAST_DAYS)
        return (last + timedelta(days=days)).date().isoformat()


def _trends(names: set[str], calendar: _Calendar, health: Mapping[str, Health]) -> dict[str, Trend]:
    history = History.of([drive.sketch for drive in calendar.drives], names)
    with one_thread_per_product():
        accounts = Inquiry(history, calendar.clocks).accounts()
        changed = {sensor for sensor, account in accounts.items() if account.certainty}
        trends = [
            _trend(history, _zeroed(history, a, changed), calendar, health)
            for a in accounts.values()
        ]
    return {trend.channel: trend for trend in trends}


def _zeroed(history: History, account: Account, changed: set[int]) -> Account:
    """With its bias counted from the model's zero or the first drives', and at its worst."""
    witness, course = account.witness, account.course
    if not account.certainty:
        level = np.where(np.isfinite(course.fitted), percentile(witness.bias, 50), np.nan)
        course = replace(course, fitted=level, steps=(), onset=None)
    zero = first = course.fitted[np.isfinite(course.fitted)][0]
    if model := by_model(history, witness.sensor, changed):
        apart = witness.bias - model.bias
        usual = percentile(apart, 50)
        zero = usual if percentile(np.abs(apart - usual), 50) <= _MOST_FROM_MODEL else zero
    stretch = 1 if course.onset is None else account.nature.likeliest_stretch
    # What was there at first may be an offset, so only the change is taken to full scale.
    bias, fitted = (stretch * (a - first) + first - zero for a in (witness.bias, course.fitted))
    course = replace(
        course, fitted=fitted, grown=stretch * course.grown, scatter=stretch * course.scatter
    )
    return replace(account, witness=replace(witness, bias=bias), course=course)


def _trend(
    history: History, account: Account, calendar: _Calendar, health: Mapping[str, Health]
) -> Trend:
    witness, course, drives = account.witness, account.course, calendar.drives
    sensor = history.sensors[witness.sensor]
    fitted = course.fitted * sensor.limit

    def before(drive: int) -> float:
        return float(fitted[:drive][np.isfinite(fitted[:drive])][-1])

    steps = tuple(Step(drives[s].source, float(fitted[s]) - before(s)) for s in course.steps)
    drift = None
    if course.onset is not None:
        interval = drives_left(witness.bias, calendar.clocks, course, account.nature.draw)
        earliest, likeliest, latest = interval.tolist()
        left = likeliest, earliest, latest
        drift = Drift(drives[course.onset].source, *left, *map(calendar.date_after, left))
    return Trend(
        sensor.name,
        "drifting" if drift else "stepped" if steps else "steady",
        evidence(history, account, steps, calendar.numbers),
        health[sensor.name],
        sensor.unit,
        sensor.limit,
        before(len(drives)),
        witness.reference,
        tuple(history.sensors[rival].name for rival in account.rivals),
        steps,
        drift,
        Curves(calendar.numbers, witness.bias * sensor.limit, fitted),
    )


def _not_evaluated(name: str, health: Health, compared: set[str]) -> Trend:
    if name in compared:
        reason = "Nothing vouches for it closely enough to tell a drift from a route or a season."
    elif health.drives < FEWEST_DRIVES:
        reason = f"Judged in {counted(health.drives, 'drive')}; a trend needs {FEWEST_DRIVES}."
    else:
        reason = "Too seldom logged, beside this vehicle's other sensors."
    return Trend(name, "not_evaluated", reason, health)
