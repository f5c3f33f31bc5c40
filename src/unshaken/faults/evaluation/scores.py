"""From what happened in the trials to figures. A figure that nothing supports is None."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from unshaken.core.findings import FAULT_KINDS, Forecast
from unshaken.faults.evaluation.trials import Repair, Trials, WearTrial
from unshaken.faults.results import WEAR_KINDS
from unshaken.scoring.events import EventScore, FalseAlarm, Outcome, ratio
from unshaken.scoring.forecasts import forecast_accuracy

MISSED, NO_FAULT = "missed", "no fault"


@dataclass(frozen=True)
class FaultScore(EventScore):
    """`right_kind` is among the found faults whose kind is known."""

    right_kind: float | None
    median_delay_s: float | None


@dataclass(frozen=True)
class ForecastScore:
    """`accuracy` is by kind of wear, and counts 0 for a trial without a forecast.

    The others are shares: of trials with a forecast for the worn sensor, of their intervals that
    hold the truth, of trials in which another sensor got one, and of healthy twins that got any.
    """

    trials: int
    accuracy: dict[str, float | None]
    made: float | None
    coverage: float | None
    wrong_sensor: float | None
    when_healthy: float | None


@dataclass(frozen=True)
class RepairScore:
    """How many times smaller repair made the mean error, over all faults and over those found."""

    error_cut: float | None
    error_cut_when_found: float | None
    share_left_empty: float | None


@dataclass(frozen=True)
class Alarm:
    """A false alarm in a log as it was given. It may be a real defect that nobody knew of."""

    source: str
    channel: str
    kind: str
    start_s: float
    end_s: float


@dataclass(frozen=True)
class Evaluation:
    """How well faults were found.

    `confusion[true][reported]` counts faults by kind, with `missed` and `no fault` besides.
    `false_alarms_per_hour` and `alarms` are from the `hours` of logs as they were given.
    """

    sources: tuple[str, ...]
    hours: float
    overall: FaultScore
    false_alarms_per_hour: float | None
    by_kind: dict[str, FaultScore]
    by_sensor: dict[str, FaultScore]
    confusion: dict[str, dict[str, int]]
    forecasts: ForecastScore | None
    repair: RepairScore | None
    alarms: tuple[Alarm, ...]
    assumptions: tuple[str, ...]


def summarize(
    trials: Trials, sources: Sequence[str] = (), assumptions: Sequence[str] = ()
) -> Evaluation:
    outcomes, false = trials.outcomes, trials.false_alarms
    marks = [*(outcome.truth for outcome in outcomes), *(f.alarm for f in false)]

    def part(key: str, value: str) -> FaultScore:
        return _fault_score(
            [outcome for outcome in outcomes if getattr(outcome.truth, key) == value],
            [f for f in false if getattr(f.alarm, key) == value],
        )

    kinds = sorted({mark.kind for mark in marks}, key=FAULT_KINDS.index)
    return Evaluation(
        sources=tuple(sources),
        hours=trials.hours,
        overall=_fault_score(outcomes, false),
        false_alarms_per_hour=ratio(sum(f.counts for _, f in trials.unprovoked), trials.hours),
        by_kind={kind: part("kind", kind) for kind in kinds},
        by_sensor={name: part("channel", name) for name in sorted({m.channel for m in marks})},
        confusion=_confusion(outcomes, false),
        forecasts=_forecast_score(trials.wear) if trials.wear else None,
        repair=_repair_score(trials.repairs) if trials.repairs else None,
        alarms=tuple(Alarm(source, **vars(f.alarm)) for source, f in trials.unprovoked),
        assumptions=tuple(assumptions),
    )


def _mean(values: Iterable[float]) -> float | None:
    listed = list(values)
    return ratio(sum(listed), len(listed))


def _fault_score(outcomes: Sequence[Outcome], false: Sequence[FalseAlarm]) -> FaultScore:
    named = (o for o in outcomes if o.found_as is not None and o.truth.kind != "unknown")
    delays = [outcome.delay_s for outcome in outcomes if outcome.delay_s is not None]
    return FaultScore(
        **vars(EventScore.of(outcomes, false)),
        right_kind=_mean(outcome.found_as == outcome.truth.kind for outcome in named),
        median_delay_s=float(np.median(delays)) if delays else None,
    )


def _confusion(
    outcomes: Sequence[Outcome], false: Sequence[FalseAlarm]
) -> dict[str, dict[str, int]]:
    counts = Counter((outcome.truth.kind, outcome.found_as or MISSED) for outcome in outcomes)
    for false_alarm in false:
        counts[NO_FAULT, false_alarm.alarm.kind] += false_alarm.counts
    rows = [kind for kind in (*FAULT_KINDS, NO_FAULT) if any(kind == true for true, _ in counts)]
    columns = [kind for kind in FAULT_KINDS if any(kind in pair for pair in counts)]
    return {true: {said: counts[true, said] for said in (*columns, MISSED)} for true in rows}


def _forecast_score(trials: Sequence[WearTrial]) -> ForecastScore:
    accuracy: dict[str, list[float]] = {kind: [] for kind in WEAR_KINDS}
    made: list[tuple[Forecast, float]] = []
    for trial in trials:
        truth, score = trial.truth, 0.0
        if own := next((f for f in trial.forecasts if f.channel == truth.channel), None):
            made.append((own, truth.fails_at_s))
            score = forecast_accuracy(
                own.fails_at_s, onset_s=truth.onset_s, fails_at_s=truth.fails_at_s
            )
        accuracy[truth.kind].append(score)
    return ForecastScore(
        trials=len(trials),
        accuracy={kind: _mean(scores) for kind, scores in accuracy.items()},
        made=len(made) / len(trials),
        coverage=_mean(
            f.earliest_s <= s <= f.latest_s for f, s in made if f.earliest_s < f.latest_s
        ),
        wrong_sensor=_mean(any(f.channel != t.truth.channel for f in t.forecasts) for t in trials),
        when_healthy=_mean(bool(trial.forecasts_when_healthy) for trial in trials),
    )


def _repair_score(repairs: Sequence[Repair]) -> RepairScore:
    def cut(chosen: Sequence[Repair]) -> float | None:
        return ratio(sum(r.before for r in chosen), sum(r.after for r in chosen))

    found = [repair for repair in repairs if repair.found]
    return RepairScore(cut(repairs), cut(found), _mean(r.share_left_empty for r in repairs))
