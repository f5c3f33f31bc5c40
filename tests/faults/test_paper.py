from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats

from unshaken import faults
from unshaken.core.channel import Channel
from unshaken.core.errors import InputError
from unshaken.core.timebase import TimeBase
from unshaken.faults.injection import SensorScale, plant, plant_wear
from unshaken.faults.paper import PaperModel, fit, health
from unshaken.faults.paper.experiment import INPUTS, run_experiment
from unshaken.faults.paper.fault_models import HEALTHY, KINDS, break_sensor, inject_run
from unshaken.faults.paper.features import features
from unshaken.faults.paper.tuning import Examples, best_parameters, cross_validation_loss
from unshaken.faults.simulation import simulate_drive
from unshaken.models.file import load_model, save_model

WAVE = 50 + 40 * np.sin(np.arange(1000) / 70)
SCALE = SensorScale(0, 100)


def inputs(seed, seconds=300, **options):
    drive = simulate_drive(seconds, seed=seed, **options)
    return drive.with_channels(drive[name] for name in INPUTS)


def load(path, build=PaperModel.from_file):
    return load_model(path, build, job="faults", newest_version=1)


@pytest.fixture(scope="module")
def model():
    return fit([inputs(seed) for seed in range(6)], windows=4000)


@pytest.fixture(scope="module")
def broken():
    log, _ = plant(inputs(9), "drive torque", "erratic", start_s=20, end_s=26)
    return plant(log, "steering angle", "spike", start_s=22, end_s=25)[0]


def found_at(result, seconds):
    return {(f.channel, f.kind) for f in result.faults if f.start_s - 1 < seconds < f.end_s}


@given(st.integers(0, 999))
def test_features_follow_their_definitions(seed):
    x = np.random.default_rng(seed).normal(seed % 3, 2, 10)
    rms, sra, peak = np.sqrt(np.mean(x**2)), np.mean(np.sqrt(abs(x))) ** 2, abs(x).max()
    kurtosis = stats.kurtosis(x, fisher=False)
    factors = [peak / rms, peak / abs(x).mean(), peak / sra, rms / abs(x).mean(), kurtosis / rms**4]
    expected = [rms, sra, kurtosis, stats.skew(x), np.ptp(x), *factors]
    np.testing.assert_allclose(features(np.r_[x, 1, 2], span=10), [expected])


def test_flat_zero_and_missing_windows():
    flat, zero, missing, huge = features(np.repeat([0.3, 0, np.nan, 1e300], 10), span=1)
    np.testing.assert_allclose(flat, [0.3, 0.3, 0, 0, 0, 1, 1, 1, 1, 0])
    np.testing.assert_allclose(zero, [0, 0, 0, 0, 0, 1, 1, 1, 1, 0])
    assert np.isnan([missing, huge]).all()


@given(st.integers(0, 999), st.sampled_from(KINDS))
def test_the_five_fault_models(seed, kind):
    read, faulty = break_sensor(WAVE, kind, SCALE, np.random.default_rng(seed))
    error = read - WAVE
    assert faulty.any()
    assert not error[:250].any()
    if kind == "drift":
        np.testing.assert_allclose(np.diff(error[500:], 2), 0, atol=1e-9)
        assert (faulty == (np.abs(error) >= 20)).all()
        return
    assert not error[~faulty].any()
    assert not faulty[faulty.argmax() :].all()
    assert {
        "hard_over": np.ptp(read[faulty]) == 0 and read.max() >= 100,
        "erratic": 15 < error[faulty].std() < 25,
        "spike": error[faulty].min() >= 20,
        "stuck": not np.diff(read)[faulty[1:]].any(),
    }[kind]


def test_half_the_runs_have_faults_in_one_sensor_or_more():
    rng, run = np.random.default_rng(0), np.tile(WAVE, (3, 1))
    counts = [(inject_run(run, [SCALE] * 3, rng)[1] != HEALTHY).any(1).sum() for _ in range(400)]
    assert np.mean(np.equal(counts, 0)) == pytest.approx(0.5, abs=0.07)
    assert set(counts) == {0, 1, 2, 3}


def test_the_health_score_is_a_trailing_mean_of_logistics():
    distance = np.random.default_rng(0).normal(0, 3, 30)
    naive = [special.expit(distance[max(i - 4, 0) : i + 1]).mean() for i in range(30)]
    np.testing.assert_allclose(health.health_scores(distance), naive)


def test_prediction_starts_below_the_threshold_and_follows_a_line():
    falling = 0.9 - 0.01 * np.arange(35)
    assert health.windows_left(falling[:15]) is None
    assert health.windows_left(falling[:25]) == pytest.approx(16)
    assert health.first_prediction(falling) == pytest.approx(40)
    assert health.first_prediction(0.69 - 1e-4 * np.arange(200)) is None
    assert health.first_prediction(falling[::-1]) is None


def test_two_sensors_at_once_are_isolated_and_identified(model, broken):
    result = model.detect(broken)
    assert found_at(result, 23) == {("drive torque", "erratic"), ("steering angle", "spike")}
    soundness = result.sensors[0].health
    assert soundness.values[soundness.time.between(21, 25)].max() < 0.2
    assert np.median(soundness.values) > 0.8
    elsewhere = sum(f.end_s - f.start_s for f in result.faults if not 19 < f.start_s < 27)
    assert elsewhere < 0.05 * broken.duration_s


def test_a_wearing_sensor_gets_a_forecast_beyond_the_end(model):
    worn, _ = plant_wear(inputs(9), "drive torque", "erratic", onset_s=200, fails_at_s=215)
    ends = np.arange(201, 208, 0.25)
    made = [(end, f) for end in ends for f in model.detect(worn.crop(190, end)).forecasts]
    assert any(forecast.channel == "drive torque" for _, forecast in made)
    assert all(end - 0.1 < forecast.fails_at_s < end + 11 for end, forecast in made)


def test_a_saved_model_gives_the_same_findings(model, broken, tmp_path):
    model.save(tmp_path / "model")
    assert load(tmp_path / "model").detect(broken).faults == model.detect(broken).faults
    assert load(tmp_path / "model").summary() == model.summary()


def test_a_stored_model_opens_whole_and_judges_as_it_did(tmp_path):
    """The file is never made again: every later release must read it."""
    first = Path(__file__).with_name("stored") / "paper-1.model"
    model = faults.load(first)
    model.save(tmp_path / "copy")
    stored, copy = (load(path, lambda file: file) for path in (first, tmp_path / "copy"))
    assert stored.settings.items() <= copy.settings.items()
    np.testing.assert_equal(dict(copy.arrays), dict(stored.arrays))
    log, _ = plant(inputs(9, seconds=60), "drive torque", "erratic", start_s=20, end_s=26)
    found = faults.detect(log, model).faults
    assert {(fault.channel, fault.kind) for fault in found} == {("drive torque", "erratic")}
    assert (found[0].start_s, found[-1].end_s, len(found)) == pytest.approx((20.1, 25.39, 14))


def test_a_model_whose_parts_do_not_fit_is_damaged(model, tmp_path):
    model.save(tmp_path / "model")
    file = load(tmp_path / "model", lambda file: file)
    fewer = file.settings | {"sensors": file.settings["sensors"][:2]}
    save_model(tmp_path / "model", replace(file, settings=fewer))
    with pytest.raises(InputError, match="damaged"):
        load(tmp_path / "model")


def test_other_units_rates_and_channels(model, broken):
    angle = broken["steering angle"]
    faster = TimeBase.uniform(2 * len(angle), rate_hz=200)
    radians = Channel(angle.name, np.repeat(np.radians(angle.values), 2), "rad", faster)
    extra = replace(angle, name="extra")
    result = model.detect(broken.with_channels([broken["drive torque"], radians, extra]))
    assert found_at(result, 23) == found_at(model.detect(broken), 23)
    assert {entry.channel for entry in result.not_evaluated} == {"extra", "brake pressure"}
    with pytest.raises(InputError, match="learned in deg"):
        model.detect(broken.with_channels([replace(angle, unit="V")]))
    with pytest.raises(InputError, match="none of the model's sensors"):
        model.detect(broken.with_channels([extra]))


def test_missing_readings_and_tiny_logs_are_not_evaluated(model):
    log, _ = plant(inputs(9, 60), "brake pressure", "dropout", start_s=10, end_s=20, seed=1)
    (gap,) = model.detect(log).not_evaluated
    assert (gap.channel, round(gap.start_s), round(gap.end_s)) == ("brake pressure", 10, 20)
    tiny = model.detect(log.crop(0, 0.05))
    assert (len(tiny.sensors), len(tiny.not_evaluated)) == (0, 3)
    with pytest.raises(InputError, match="longer logs"):
        fit([inputs(0, 100, rate_hz=1)])


def test_tuning_finds_a_kernel_that_the_default_misses():
    points = np.random.default_rng(0).uniform(0, 4, (200, 2))
    board = Examples(points, points.astype(int).sum(axis=1) % 2, np.arange(200))
    tuned = cross_validation_loss(board, **best_parameters(board, seed=0))
    assert tuned < 0.7 * cross_validation_loss(board)


def test_a_small_experiment_beats_never_raising_an_alarm():
    figures = run_experiment(noise=False, points=300_000, tune=False, windows=3000, degradations=20)
    assert figures.detection > figures.detection_from_outputs > figures.always_healthy
    assert figures.isolation > figures.always_healthy_isolation
    assert figures.identification > 0.8
    assert figures.detected["hard_over"] > figures.detected["drift"]
    assert figures.prediction["erratic"] > 0.3
