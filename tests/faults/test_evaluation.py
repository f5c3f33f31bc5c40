from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from unshaken import faults
from unshaken.core.arrays import runs
from unshaken.core.errors import InputError, UnshakenWarning
from unshaken.core.findings import Fault, Findings, Forecast
from unshaken.faults.evaluation import Plan, evaluate, labelled_faults
from unshaken.faults.evaluation.scores import summarize
from unshaken.faults.evaluation.trials import Detector, Trials, WearTrial
from unshaken.faults.injection import sensor_scales
from unshaken.faults.results import FaultResult
from unshaken.faults.simulation import simulate_drive

OFFSETS = Plan(kinds=["offset"], copies=2, wear_trials=0)


@pytest.fixture(scope="module")
def drive():
    return simulate_drive(600, rate_hz=10)


def result_of(log, found=()):
    return FaultResult(log.source, Findings(Fault, found), Findings(Forecast), ())


def oracle(healthy, late=0):
    """Sees every changed sample, `late` samples after it began, and calls it an offset."""

    def detect(log):
        found = [
            Fault(c.name, "offset", *c.time.at([first + late, stop - 1]), 1.0)
            for c in log
            for first, stop in runs(c.values != healthy[c.name].values)
        ]
        return result_of(log, found)

    return detect


def tried(detector, drive, plan=OFFSETS):
    trials = Trials()
    trials.try_untouched(detector, drive, 1)
    trials.try_broken(detector, drive, sensor_scales([drive]), plan, 1, np.random.default_rng(0))
    return summarize(trials)


def test_an_oracle_is_perfect_but_for_its_delay(drive):
    result = tried(Detector(oracle(drive, late=2)), drive)
    assert result.overall.events > 30
    assert (result.overall.f1, result.overall.right_kind, result.false_alarms_per_hour) == (1, 1, 0)
    assert result.overall.median_delay_s == pytest.approx(0.2)
    assert sum(score.events for score in result.by_sensor.values()) == result.overall.events


def test_wrong_kinds_show_in_the_confusion_matrix(drive):
    result = tried(Detector(oracle(drive)), drive, replace(OFFSETS, kinds=["offset", "hard_over"]))
    rails, offsets = (result.by_kind[kind].events for kind in ("hard_over", "offset"))
    assert result.confusion["hard_over"] == {"hard_over": 0, "offset": rails, "missed": 0}
    assert result.overall.right_kind == offsets / (rails + offsets)


def test_always_on_scores_nothing(drive):
    always = [Fault(name, "offset", 0, 599.9, 1.0) for name in drive.names]
    result = tried(Detector(lambda log: result_of(log, always)), drive)
    assert result.overall.f1 == 0
    assert result.false_alarms_per_hour == pytest.approx(len(drive) * 20 * 6, rel=0.001)
    assert len(result.alarms) == len(drive)


def test_gaps_are_no_false_alarms_and_no_way_to_find_other_faults(drive):
    def gaps(log):
        found = [replace(fault, kind="dropout") for fault in oracle(drive)(log).faults]
        return result_of(log, [*found, Fault("time", "timing", 5, 5, 1.0)])

    missed = tried(Detector(gaps), drive).overall
    assert (missed.found, missed.false_alarms) == (0, 0)
    assert tried(Detector(gaps), drive, replace(OFFSETS, kinds=["dropout"])).overall.f1 == 1


def test_the_error_cut_is_measured_where_repair_left_a_value(drive):
    def repair(log, result):
        def mended(channel):
            true = drive[channel.name].values
            values = true + (channel.values - true) / 8
            values[::2] = np.nan
            return replace(channel, values=values)

        return log.with_channels(map(mended, log))

    score = tried(Detector(oracle(drive), repair), drive).repair
    assert score.error_cut == score.error_cut_when_found == pytest.approx(8)
    assert score.share_left_empty == pytest.approx(0.5, abs=0.02)


def test_forecast_figures():
    truth = Forecast("a", "drift", 300, 300, 300, onset_s=100, wear=0.5)
    near, stray = replace(truth, fails_at_s=260, earliest_s=250), replace(truth, channel="b")
    wear = [WearTrial(truth, [near, stray], []), WearTrial(truth, [], [stray])]
    score = summarize(Trials(wear=wear)).forecasts
    assert score.accuracy == {"drift": 0.4, "erratic": None, "spike": None}
    assert (score.made, score.coverage) == (0.5, 1)
    assert summarize(Trials(wear=[WearTrial(truth, [truth], [])])).forecasts.coverage is None
    assert (score.wrong_sensor, score.when_healthy) == (0.5, 0.5)


def test_wear_trials_stop_before_the_failure(drive):
    trials, ends, rng = Trials(), [], np.random.default_rng(0)
    detector = Detector(lambda log: ends.append(log.end_s) or result_of(log))
    for _ in range(6):
        trials.try_wear(detector, drive, sensor_scales([drive]), rng)
    assert [trial.truth.kind for trial in trials.wear] == ["drift", "erratic", "spike"] * 2
    for trial, end_s in zip(trials.wear, ends[::2], strict=True):
        assert trial.truth.onset_s < end_s < trial.truth.fails_at_s


def test_no_model_judges_a_log_that_it_was_fitted_to(monkeypatch):
    logs, judged = [simulate_drive(200, rate_hz=10, seed=seed) for seed in range(5)], set()

    def detect(log, fitted_to):
        assert len(fitted_to) >= 3
        assert log.source not in fitted_to
        judged.add(log.source)
        return result_of(log)

    monkeypatch.setattr(faults, "fit", lambda logs, **_: [log.source for log in logs])
    monkeypatch.setattr(faults, "detect", detect)
    result = evaluate(logs, fit="default", plan=replace(OFFSETS, wear_trials=7))
    assert judged == set(result.sources)
    assert result.forecasts.trials == 7


def test_impossible_requests_are_refused(drive):
    with pytest.raises(InputError, match="two logs"):
        evaluate([drive], fit="default")
    with pytest.raises(InputError, match="not healthy"):
        evaluate([drive, drive], fit="default", labels=[[], []])
    with pytest.raises(InputError, match="too short"):
        evaluate([drive.crop(20, 26)])


def labels(*rows):
    return pl.DataFrame(rows, ["source", "channel", "kind", "start_s", "end_s"], orient="row")


def test_labels_as_people_type_them(drive):
    logs = [replace(drive, source=name) for name in ("may/a.csv", "june/a.csv", "june/b.csv")]
    table = labels(
        ("June\\A.csv", "Yaw Rate [deg/s] ", "Hard-Over", 1.0, 2.0),
        ("b", "accel z", None, 590.0, 700.0),
        ("b.csv", "accel z", "Spikes", 3.0, 3.0),
    )
    assert labelled_faults(table, logs) == [
        [],
        [Fault("yaw rate", "hard_over", 1, 2, 1)],
        [Fault("accel z", "unknown", 590, drive.end_s, 1), Fault("accel z", "spike", 3, 3, 1)],
    ]
    with pytest.raises(InputError, match="add its folder"):
        labelled_faults(labels(("a.csv", "accel z", "drift", 1.0, 2.0)), logs)
    with pytest.raises(InputError, match="`source` column"):
        labelled_faults(table.drop("source"), logs)


def test_labels_that_do_not_fit_are_named(drive):
    good, stray = (None, "accel z", "drift", 1.0, 2.0), (None, "oil", "drift", 1.0, 2.0)
    with pytest.warns(UnshakenWarning, match="left out 1 of 2.*no channel 'oil'"):
        assert len(labelled_faults(labels(good, stray), [drive])[0]) == 1
    with pytest.raises(InputError, match="has nothing at"):
        labelled_faults(labels((None, "accel z", "drift", 1.7e9, 1.8e9)), [drive])
    with pytest.raises(InputError, match="not after"):
        labelled_faults(labels((None, "accel z", "drift", 5.0, 2.0)), [drive])
