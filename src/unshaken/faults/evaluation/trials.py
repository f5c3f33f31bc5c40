"""Putting a detector to the test, and keeping what happened."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from unshaken.core.errors import InputError
from unshaken.core.findings import Fault, FaultKind, Forecast
from unshaken.core.recording import Recording
from unshaken.faults.injection import Injected, SensorScale, inject, plant_wear
from unshaken.faults.injection.planting import usual_beat_s
from unshaken.faults.injection.shapes import DEFAULT_SIZE, INJECTABLE_KINDS
from unshaken.faults.results import WEAR_KINDS, FaultResult
from unshaken.scoring.events import FalseAlarm, Matching, Outcome, match

SLACK_BEATS = 10
# A gap or a bad clock is plain to see in the log itself, so reporting one is never a false alarm.
_SELF_EVIDENT = ("dropout", "timing")
# Wear takes this many beats from onset to failure, and the log stops this far into it.
_LIFE_BEATS, _LIFE_SEEN = (150, 1200), (0.25, 0.9)
_SOUND_SHARE = 0.3  # of the log, at least, comes before the onset
_HISTORY_BEATS = 4000  # at most, so that a trial's cost does not grow with the log


@dataclass(frozen=True)
class Plan:
    """What to plant; see `inject`. Each log is tried in `copies` differently broken copies."""

    sensors: Sequence[str] | None = None
    kinds: Sequence[FaultKind] = INJECTABLE_KINDS
    size: float = DEFAULT_SIZE
    at_once: int = 1
    pause_s: float | None = None
    copies: int = 3
    wear_trials: int = 30


@dataclass(frozen=True)
class Detector:
    """What is on trial. `repair` mends a recording, given what `detect` made of it."""

    detect: Callable[[Recording], FaultResult]
    repair: Callable[[Recording, FaultResult], Recording] | None = None


@dataclass(frozen=True)
class WearTrial:
    """A log that stops short of failure: what was forecast for it, and for its healthy twin."""

    truth: Forecast
    forecasts: Sequence[Forecast]
    forecasts_when_healthy: Sequence[Forecast]


@dataclass(frozen=True)
class Repair:
    """One planted fault's mean errors, as shares of the range, where repair left a value."""

    before: float
    after: float
    share_left_empty: float
    found: bool


@dataclass
class Trials:
    """All that happened. `unprovoked` are the false alarms, by log, in `hours` of logs as given."""

    outcomes: list[Outcome] = field(default_factory=list)
    false_alarms: list[FalseAlarm] = field(default_factory=list)
    unprovoked: list[tuple[str, FalseAlarm]] = field(default_factory=list)
    hours: float = 0.0
    wear: list[WearTrial] = field(default_factory=list)
    repairs: list[Repair] = field(default_factory=list)

    def try_labelled(
        self, detector: Detector, log: Recording, labels: Sequence[Fault], slack_s: float
    ) -> None:
        matching = self._match(labels, detector.detect(log), slack_s)
        self._note_unprovoked(log, matching)

    def try_untouched(self, detector: Detector, log: Recording, slack_s: float) -> None:
        self._note_unprovoked(log, _matching((), detector.detect(log), slack_s))

    def try_broken(
        self,
        detector: Detector,
        log: Recording,
        scales: Mapping[str, SensorScale],
        plan: Plan,
        slack_s: float,
        rng: np.random.Generator,
    ) -> None:
        for seed in rng.integers(2**31, size=plan.copies):
            broken = inject(
                log,
                kinds=plan.kinds,
                size=plan.size,
                at_once=plan.at_once,
                pause_s=plan.pause_s,
                seed=int(seed),
                scales=scales,
            )
            result = detector.detect(broken.recording)
            outcomes = self._match(broken.faults, result, slack_s).outcomes
            if detector.repair is not None:
                mended = detector.repair(broken.recording, result)
                self.repairs += _repairs(outcomes, log, broken, mended, scales)

    def try_wear(
        self,
        detector: Detector,
        log: Recording,
        scales: Mapping[str, SensorScale],
        rng: np.random.Generator,
    ) -> None:
        """Wear one sensor, by each kind in turn. A short log, or a gap, yields no trial."""
        name = str(rng.choice([name for name in scales if name in log]))
        shortest_s, longest_s = np.array(_LIFE_BEATS) * scales[name].beat_s
        longest_s = min(longest_s, (1 - _SOUND_SHARE) * log.duration_s)
        if longest_s < shortest_s:
            return
        life_s = float(np.exp(rng.uniform(np.log(shortest_s), np.log(longest_s))))
        onset_s = rng.uniform(log.start_s + _SOUND_SHARE * log.duration_s, log.end_s - life_s)
        clock = log[name].require_time()
        if clock.index(onset_s) == clock.index(onset_s + _LIFE_SEEN[0] * life_s):
            return
        healthy = log.crop(
            onset_s - _HISTORY_BEATS * scales[name].beat_s,
            onset_s + life_s * rng.uniform(*_LIFE_SEEN),
        )
        worn, truth = plant_wear(
            healthy,
            name,
            WEAR_KINDS[len(self.wear) % len(WEAR_KINDS)],
            onset_s=onset_s,
            fails_at_s=onset_s + life_s,
            seed=int(rng.integers(2**31)),
            scale=scales[name],
        )
        made, needless = (detector.detect(twin).forecasts for twin in (worn, healthy))
        self.wear.append(WearTrial(truth, made, needless))

    def _match(self, truth: Sequence[Fault], result: FaultResult, slack_s: float) -> Matching:
        matching = _matching(truth, result, slack_s)
        self.outcomes += matching.outcomes
        self.false_alarms += matching.false_alarms
        return matching

    def _note_unprovoked(self, log: Recording, matching: Matching) -> None:
        self.unprovoked += ((log.source, alarm) for alarm in matching.false_alarms)
        # Counted in samples, so that a night between two drives in one file is not logged time.
        logged_s = max(base.count / (base.rate_hz or np.inf) for base in log.time_bases)
        self.hours += min(logged_s, log.duration_s) / 3600


def default_slack_s(log: Recording, scales: Mapping[str, SensorScale]) -> float:
    if not any(name in log for name in scales):
        raise InputError(f"{log.source}: no analogue sensor to evaluate")
    return SLACK_BEATS * usual_beat_s(log, scales)


def _matching(truth: Sequence[Fault], result: FaultResult, slack_s: float) -> Matching:
    def counts(found: Fault) -> bool:
        return found.kind not in _SELF_EVIDENT or any(
            found.channel == true.channel
            and true.kind in (*_SELF_EVIDENT, "unknown")
            and true.start_s - slack_s <= found.start_s <= found.end_s <= true.end_s + slack_s
            for true in truth
        )

    return match(truth, [found for found in result.faults if counts(found)], slack_s=slack_s)


def _repairs(
    outcomes: Sequence[Outcome],
    log: Recording,
    broken: Injected,
    mended: Recording,
    scales: Mapping[str, SensorScale],
) -> list[Repair]:
    repairs = []
    for outcome in outcomes:
        name = outcome.truth.channel
        part = log[name].require_time().between(outcome.truth.start_s, outcome.truth.end_s)
        before, after = (
            np.abs(copy[name].values[part] - log[name].values[part]) / scales[name].span
            for copy in (broken.recording, mended)
        )
        read = np.isfinite(before)
        if outcome.truth.kind != "dropout" and read.any():
            kept = read & np.isfinite(after)
            was, now = (float(error[kept].sum() / read.sum()) for error in (before, after))
            empty = float(1 - kept.sum() / read.sum())
            repairs.append(Repair(was, now, empty, outcome.found_as is not None))
    return repairs
