from dataclasses import replace

import numpy as np
import pytest

from tests.faults.default.logs import changed, drive, found, lively, log_of, moving_at, reasons
from unshaken import Channel, InputError, faults
from unshaken.core.plain import plain
from unshaken.models.file import load_model, save_model

LEFT, RIGHT = "wheel speed FL", "wheel speed FR"


def planted(log, channel, kind, size=0.2):
    start_s = moving_at(log)
    return faults.plant(log, channel, kind, start_s=start_s, end_s=start_s + 5, size=size, seed=1)


def test_the_summary_is_unspoilt_by_defects_and_names_the_dead_sensor(model):
    summary = model.summary()
    sensors = {sensor["name"]: sensor for sensor in summary["sensors"]}
    assert sensors[RIGHT]["range"] == pytest.approx(sensors[LEFT]["range"], abs=2)
    assert sensors[LEFT]["update_hz"] == pytest.approx(10)
    assert sensors[LEFT]["resolution"] == pytest.approx(1 / 32)
    assert sensors[LEFT]["vouched_by"][0].startswith("wheel speed")
    assert (list(summary["dead"]), list(summary["not_sensors"])) == (["drive torque"], ["gear"])


def test_a_healthy_drive_is_sound(model, healthy):
    result = faults.detect(healthy, model)
    assert (found(result), list(result.forecasts)) == ([], [])
    left = result.sensors[0]
    assert np.nanmin(left.health.values) > 0.8
    assert np.abs(left.expected.values - healthy[LEFT].values).mean() < 0.5


@pytest.mark.parametrize("kind", ["drift", "hard_over", "erratic", "spike", "stuck", "offset"])
def test_a_small_fault_is_blamed_on_its_sensor_alone(model, healthy, kind):
    broken, truth = planted(healthy, LEFT, kind, size=0.06)
    result = faults.detect(broken, model)
    assert found(result) == [(LEFT, kind)]
    health = result.sensors[0].health
    assert health.values[health.time.between(truth.start_s, truth.end_s)].min() <= 0.7


def test_a_gain_error_is_told_from_an_offset_where_the_value_moves(model, healthy):
    values, span = healthy["accel x"].values.copy(), healthy["accel x"].time
    values[span.between(moving_at(healthy) - 5, moving_at(healthy) + 10)] *= 1.6
    assert set(found(faults.detect(changed(healthy, "accel x", values), model))) == {
        ("accel x", "gain")
    }


def test_a_shape_with_no_name_is_unknown(model, healthy):
    values = healthy[LEFT].values.copy()
    values[2000:2080] += 15 * np.sin(np.arange(80) / 3)
    assert found(faults.detect(changed(healthy, LEFT, values), model)) == [(LEFT, "unknown")]


def test_two_sensors_that_vouch_for_each_other_can_fail_at_once(model, healthy):
    broken = planted(planted(healthy, LEFT, "offset")[0], RIGHT, "erratic")[0]
    assert {channel for channel, _ in found(faults.detect(broken, model))} == {LEFT, RIGHT}


@pytest.mark.parametrize("seed", [4, 5, 6])
def test_a_sensor_that_is_dead_throughout_is_stuck_and_its_twins_are_not_blamed(model, seed):
    healthy = drive(seed)
    result = faults.detect(changed(healthy, LEFT, np.zeros(4000)), model)
    assert set(found(result)) == {(LEFT, "stuck")}
    moving_s = (healthy[LEFT].values > 5).sum() / 10
    assert sum(fault.end_s - fault.start_s for fault in result.faults) > 0.9 * moving_s


def test_agreement_outside_the_learned_range_is_not_evaluated(model, healthy):
    faster = healthy.with_channels(
        replace(c, values=1.6 * c.values) if c.name.startswith("wheel") else c for c in healthy
    )
    result = faults.detect(faster, model)
    assert not [fault for fault in result.faults if fault.channel.startswith("wheel")]
    assert "outside the range" in reasons(result)[LEFT]


def test_missing_extra_and_converted_channels_are_named(model, healthy):
    broken, _ = planted(healthy, LEFT, "offset")
    log = changed(broken, LEFT, broken[LEFT].values / 3.6, unit="m/s")
    log = changed(log, "drive torque", unit="lbf ft")
    extra = Channel("oil", lively(4000), "bar", log[LEFT].time)
    result = faults.detect(log.with_channels([*(c for c in log if c.name != RIGHT), extra]), model)
    assert found(result) == [(LEFT, "offset")]
    assert reasons(result)[RIGHT] == "in the model, but not in this log"
    assert reasons(result)["oil"] == "not in the model"
    assert "lbf ft" in reasons(result)["drive torque"]
    assert result.assumptions == (f"{LEFT} was converted from m/s to the model's km/h.",)
    assert np.median(np.abs(result.sensors[0].expected.values - log[LEFT].values)) < 0.2


def test_a_log_at_another_rate_is_judged_without_the_model(model):
    result = faults.detect(drive(5, seconds=60, rate_hz=100), model)
    assert len(result.sensors) == len(result.assumptions) == 5
    assert "100 Hz but was learned at 10 Hz" in result.assumptions[0]


def test_a_log_of_another_machine_is_refused(model):
    with pytest.raises(InputError, match="none of the model's sensors"):
        faults.detect(log_of({"a": lively()}), model)


@pytest.mark.parametrize("kind", ["drift", "erratic", "spike"])
def test_wear_is_forecast_for_its_sensor_alone(model, healthy, kind):
    worn, truth = faults.plant_wear(healthy, LEFT, kind, onset_s=250, fails_at_s=500, seed=1)
    result = faults.detect(worn, model)
    (made,) = result.forecasts
    assert (made.channel, made.kind) == (LEFT, kind)
    assert made.fails_at_s == pytest.approx(truth.fails_at_s, abs=60)
    assert made.earliest_s <= made.fails_at_s <= made.latest_s
    assert result.sensors[0].health.values[-1] < 0.6


def test_a_tighter_limit_is_reached_sooner(model, healthy):
    usual = faults.detect(healthy, model).sensors[0].limit
    drift = usual * np.maximum(healthy[LEFT].time.seconds - 250, 0) / 400
    worn = changed(healthy, LEFT, healthy[LEFT].values + drift)
    for limits in (
        faults.SensorLimits(limit=usual / 2),
        faults.SensorLimits(range=(0, 2.5 * usual)),
    ):
        (made,) = faults.detect(worn, model, limits={LEFT: limits}).forecasts
        assert made.fails_at_s == pytest.approx(450, abs=10)


@pytest.mark.parametrize("kind", ["drift", "hard_over", "erratic", "spike", "stuck", "dropout"])
def test_repair_cuts_the_error_fivefold_and_flags_what_it_touched(model, healthy, kind):
    broken, truth = planted(healthy, LEFT, kind)
    mended = faults.repair(broken, model)
    during, true = healthy[LEFT].time.between(truth.start_s, truth.end_s), healthy[LEFT].values
    before = np.abs(np.nan_to_num(broken[LEFT].values) - true)[during].mean()
    assert np.abs(mended[LEFT].values - true)[during].mean() < before / 5
    untouched = mended[f"{LEFT} repair flag"].values == 0
    np.testing.assert_array_equal(mended[LEFT].values[untouched], broken[LEFT].values[untouched])
    np.testing.assert_array_equal(mended[RIGHT].values, healthy[RIGHT].values)


def test_repair_leaves_a_gap_where_nothing_vouches():
    values = lively()
    values[1000:1100] = values[1000]
    mended = faults.repair(log_of({"a": values}))
    np.testing.assert_array_equal(
        np.flatnonzero(np.isnan(mended["a"].values)), np.arange(1000, 1100)
    )
    np.testing.assert_array_equal(mended["a repair flag"].values, 2 * np.isnan(mended["a"].values))


@pytest.mark.parametrize(("chunk_s", "shared_clock"), [(0.7, True), (33, True), (9, False)])
def test_a_stream_gives_the_batch_answer(model, healthy, chunk_s, shared_clock):
    log = faults.inject(healthy, seed=2).recording
    log, _ = faults.plant_wear(log, RIGHT, "drift", onset_s=300, fails_at_s=460)
    if not shared_clock:
        log = log.with_channels(replace(c, time=replace(c.time)) for c in log)
    monitor, announced = faults.Monitor(model, traces=True), []
    for start_s in np.arange(0, 400, chunk_s):
        new = monitor.update(log.crop(start_s - 0.05, start_s + chunk_s - 0.05))
        assert all(start_s - fault.start_s <= monitor.look_ahead_s for fault in new)
        announced += new
    provisional, live, batch = monitor.provisional(), monitor.finish(), faults.detect(log, model)
    assert announced
    assert provisional
    assert found(live) == found(batch)
    for streamed, whole in zip(
        [*live.faults, *live.forecasts], [*batch.faults, *batch.forecasts], strict=True
    ):
        assert plain(streamed) | {"affected": 0} == pytest.approx(plain(whole) | {"affected": 0})
    np.testing.assert_allclose(live.sensors[0].expected.values, batch.sensors[0].expected.values)


def test_a_saved_model_judges_as_before(model, healthy, tmp_path):
    model.save(tmp_path / "car.model")
    again, broken = faults.load(tmp_path / "car.model"), faults.inject(healthy, seed=3).recording
    assert plain(again.summary()) == plain(model.summary())
    assert faults.detect(broken, again).faults == faults.detect(broken, model).faults


@pytest.mark.parametrize(
    ("names", "damage"),
    [
        ("0/0/neighbours", lambda a: a + 99),
        ("0/1/first", lambda a: a[:, 1:]),
        ("0/usual", lambda a: a * np.nan),
        ("0/0/ridge", lambda a: a * 0),
        ("0/0/first 0/0/second 0/0/last 0/0/mean 0/0/covariance", lambda a: a[:0]),
    ],
)
def test_a_damaged_model_is_refused(model, tmp_path, names, damage):
    path = tmp_path / "car.model"
    model.save(path)
    file = load_model(path, lambda file: file, job="faults", newest_version=1)
    damaged = {name: damage(file.arrays[name]) for name in names.split()}
    save_model(path, replace(file, arrays={**file.arrays, **damaged}))
    with pytest.raises(InputError, match="damaged"):
        faults.load(path)


@pytest.mark.parametrize(
    ("logs", "options", "message"),
    [
        ([], {}, "at least one"),
        ([log_of({"a": lively(50)})], {}, "too little"),
        ([log_of({"a": np.ones(500)})], {}, "analogue"),
        ([log_of({"a": lively()}), log_of({"a": lively()}, unit="bar")], {}, "one unit"),
        ([log_of({"a": lively()})], {"tune": True}, "paper"),
        ([log_of({"a": lively()})], {"false_alarms_per_hour": 0}, "positive"),
    ],
)
def test_fit_says_why_it_cannot_learn(logs, options, message):
    with pytest.raises(InputError, match=message):
        faults.fit(logs, **options)


def test_an_error_that_may_come_with_another_season_is_not_evaluated():
    def rig(seed, air=20, creep=0):
        load, noise = lively(900, seed), lively(900, seed + 9, noise=1) / 100
        flow = 2 * load + noise + np.interp(np.arange(900), [300, 420, 421], [0, creep, 0])
        return log_of(
            {"load": load, "flow": flow, "twin": load - noise, "air": air + lively(900, seed + 5)}
        )

    summer = faults.fit([rig(seed) for seed in range(3)])
    assert found(faults.detect(rig(3, creep=2), summer)) == [("flow", "drift")]
    winter = faults.detect(rig(3, air=17, creep=2), summer)
    assert found(winter) == []
    assert "outside the range" in reasons(winter)["flow"]
