import numpy as np
import pytest

from tests.faults.default.logs import found, lively, log_of, reasons
from unshaken import Channel, InputError, Recording, faults
from unshaken.shocks.simulation import pothole


def test_a_healthy_drive_has_no_findings_and_every_channel_is_accounted_for():
    log = faults.simulate_drive(200, seed=1)
    result = faults.detect(log)
    assert found(result) == []
    assert list(result.forecasts) == []
    assert set(reasons(result)) == {"gear", "brake switch"}
    assert {review.channel for review in result.sensors} == set(log.names) - set(reasons(result))


@pytest.mark.parametrize("kind", ["stuck", "hard_over", "erratic", "spike", "drift"])
def test_each_kind_is_named_and_timed_with_figures_in_its_unit(kind):
    log = log_of(
        {"left": lively(), "right": lively() + lively(seed=1) / 20, "other": lively(seed=2)}
    )
    broken, truth = faults.plant(log, "left", kind, start_s=100, end_s=106, size=0.3, seed=2)
    (fault,) = faults.detect(broken).faults
    assert (fault.channel, fault.kind) == ("left", kind)
    assert fault.start_s == pytest.approx(truth.start_s, abs=2 if kind == "drift" else 0.35)
    assert fault.end_s == pytest.approx(truth.end_s, abs=0.35)
    assert " V" in fault.evidence


def test_a_coarse_sensor_at_rest_is_not_stuck():
    warming = np.round(np.r_[np.linspace(20, 90, 1200), np.full(1800, 90)])
    result = faults.detect(log_of({"coolant": warming, "other": lively()}))
    assert found(result) == []
    assert len(result.sensors) == 2


def test_values_held_between_polls_are_not_stuck_but_a_real_freeze_is():
    polled = lively(1500)
    assert found(faults.detect(log_of({"rpm": np.repeat(polled, 10)}))) == []
    polled[700:760] = polled[700]
    (fault,) = faults.detect(log_of({"rpm": np.repeat(polled, 10)})).faults
    assert (fault.kind, fault.start_s, fault.end_s) == ("stuck", 700, 759)


def test_a_channel_that_is_mostly_missing_is_judged_on_its_readings():
    values = lively(20_000)
    values[np.random.default_rng(0).random(len(values)) < 0.9] = np.nan
    assert found(faults.detect(log_of({"sparse": values}))) == []
    values[9000:9600] = values[9000:9600] * 0 + 0.25
    (fault,) = faults.detect(log_of({"sparse": values})).faults
    assert (fault.kind, fault.start_s) == ("stuck", pytest.approx(900, abs=3))


@pytest.mark.parametrize("blank", [np.nan, np.inf, -9999])
def test_missing_readings_are_a_dropout_and_no_spike(blank):
    values = lively()
    values[1000:1020] = blank
    (fault,) = faults.detect(log_of({"a": values})).faults
    assert (fault.kind, fault.start_s, fault.end_s) == ("dropout", 100, pytest.approx(101.9))


@pytest.mark.parametrize(("shift_s", "kind"), [(-0.1, "timing"), (-90, "timing"), (50, "dropout")])
def test_a_fault_of_the_clock_is_one_finding_and_the_rest_is_still_judged(shift_s, kind):
    seconds, values = np.arange(3000) / 10, lively()
    seconds[1000:] = np.round(seconds[1000:] + shift_s, 1)
    seconds[999] = 99.9
    values[2500] += 6
    clock, spike = faults.detect(log_of({"a": values, "b": lively(seed=1)}, seconds=seconds)).faults
    assert (clock.channel, clock.kind, clock.affected) == ("time", kind, ("a", "b"))
    assert (spike.channel, spike.kind, spike.start_s) == ("a", "spike", seconds[2500])


@pytest.mark.parametrize("stray_s", [4e6, -1000])
def test_one_corrupt_stamp_is_a_timing_fault_and_no_gap(stray_s):
    seconds = np.arange(3000) / 10
    seconds[1000] = stray_s
    (fault,) = faults.detect(log_of({"a": lively()}, seconds=seconds)).faults
    assert (fault.kind, fault.start_s, fault.end_s) == ("timing", 99.9, 100.1)


def test_hiss_on_a_lone_smooth_sensor_is_erratic():
    values = lively(1000)
    values[550:650] += np.random.default_rng(1).normal(0, 2, 100)
    assert set(found(faults.detect(log_of({"a": values})))) == {("a", "erratic")}


def test_a_fast_sensor_may_climb_steeply_again_and_again():
    log = faults.simulate_drive(900, seed=4)
    assert found(faults.detect(log.with_channels([log["drive torque"]]))) == []


@pytest.mark.parametrize("late", [0, 9])
def test_a_fast_sensor_that_leaps_away_and_back_is_found_wherever_in_a_tick(late):
    values, starts = lively(60_000, noise=0.002), range(11_000 + late, 20_000, 1000)
    for start in starts:
        values[start : start + 200] += 2
    result = faults.detect(log_of({"a": values}, rate_hz=100))
    assert [f.start_s for f in result.faults] == pytest.approx(np.divide(starts, 100), abs=0.2)


def test_jitter_is_no_fault():
    seconds = np.cumsum(np.random.default_rng(0).uniform(0.05, 0.15, 3000))
    assert found(faults.detect(log_of({"a": np.sin(seconds / 3)}, seconds=seconds))) == []


def test_a_short_burst_of_clipping_in_a_long_calm_log_is_found():
    values = np.random.default_rng(0).normal(0, 0.05, 100_000)
    values[60_000:60_400] += 3 * np.hanning(400) * np.sin(np.arange(400) / 6)
    (fault,) = faults.detect(log_of({"accel": values.clip(-2, 2)}, rate_hz=500)).faults
    assert fault.kind == "clipping"
    assert 120 < fault.start_s < fault.end_s < 120.8


@pytest.mark.parametrize("rate_hz", [1, 100, 10_000])
def test_the_same_signal_gives_the_same_finding_at_any_rate(rate_hz):
    values = lively(600 * rate_hz)
    values[300 * rate_hz : 340 * rate_hz] = values[300 * rate_hz]
    (fault,) = faults.detect(log_of({"a": values}, rate_hz=rate_hz)).faults
    assert fault.kind == "stuck"
    assert (fault.start_s, fault.end_s) == pytest.approx((300, 340 - 1 / rate_hz))


def test_sensors_at_mixed_rates_on_their_own_clocks_are_each_judged():
    fast, slow = lively(60_000), lively(600, noise=0.005)
    fast[12_345] += 3
    slow[400:440] = slow[400]
    channels = Channel.uniform("fast", fast, rate_hz=100), Channel.uniform("slow", slow, rate_hz=1)
    result = faults.detect(Recording("log", channels))
    assert found(result) == [("fast", "spike"), ("slow", "stuck")]
    assert result.faults[0].start_s == result.faults[0].end_s == pytest.approx(123.45)
    assert result.sensors[1].vouched_by == ("fast",)


def test_a_freeze_is_followed_to_its_end_however_long():
    values = lively(12_000)
    values[2000:6500] = values[2000]
    (fault,) = faults.detect(log_of({"a": values})).faults
    assert (fault.kind, fault.start_s, fault.end_s) == ("stuck", 200, pytest.approx(649.9))


def test_a_pothole_is_no_spike_but_a_glitch_is():
    rng = np.random.default_rng(0)
    values = 9.81 + np.convolve(rng.normal(0, 0.2, 30_000), np.hanning(7), "same")
    jolt = pothole(200, peak=12)
    values[8000 : 8000 + len(jolt)] += jolt
    values[20_000] += 12
    (fault,) = faults.detect(log_of({"accel z": values}, rate_hz=200)).faults
    assert (fault.kind, fault.start_s) == ("spike", 100)


def test_a_wild_last_reading_is_a_spike():
    values = lively()
    values[-1] = -12
    assert found(faults.detect(log_of({"a": values}))) == [("a", "spike")]


def test_a_change_that_the_sensors_agree_on_is_no_fault():
    load = lively() / 4
    load[1500:1560] += 3
    rng = np.random.default_rng(1)
    columns = {
        name: gain * load + rng.normal(0, 0.01, 3000)
        for name, gain in zip("abc", (1, 2, -1), strict=True)
    }
    assert found(faults.detect(log_of(columns))) == []


def test_what_is_not_an_analogue_sensor_is_left_alone():
    rows, rng = np.arange(3000.0), np.random.default_rng(0)
    columns = {
        "a": np.repeat(rng.integers(0, 7, 60), 50),
        "b": np.repeat(rng.integers(0, 2, 100), 30),
        "c": rows % 256,
        "d": 1.7e9 + rows / 10,
        "e": (40 * lively() + rows) % 360,
        "f": np.full(3000, 5.0),
        "g": np.full(3000, np.nan),
        "message id": rng.integers(0, 2048, 3000),
        "speed setpoint": np.repeat(rng.random(30), 100),
        "latitude": 48 + lively() / 100,
    }
    result = faults.detect(log_of(columns, unit=None))
    assert (found(result), result.sensors) == ([], ())
    words = "state state counter counter wraps constant readings id setpoint position"
    for name, word in zip(columns, words.split(), strict=True):
        assert word in reasons(result)[name]


@pytest.mark.parametrize("count", [2, 19, 20, 21, 45, 130])
def test_a_very_short_log_is_judged_or_said_not_to_be(count):
    result = faults.detect(log_of({"a": lively(1000)[:count], "b": lively(1000, seed=1)[:count]}))
    assert found(result) == []
    assert len(result.sensors) == (2 if count >= 20 else 0)
    assert len(result.not_evaluated) == 2 - len(result.sensors)


def test_a_log_with_no_time_asks_for_the_rate():
    with pytest.raises(InputError, match="--rate"):
        faults.detect(Recording("log", (Channel("a", lively()),)))


def test_a_switch_on_a_timer_helps_to_predict_the_sensors():
    is_on = np.arange(3000) // 100 % 2
    log = log_of({"inlet": lively(), "outlet": 2 * lively() + is_on, "pump": is_on})
    outlet = faults.detect(log).sensors[1]
    assert outlet.vouched_by == ("inlet", "pump")
    assert np.nanmedian(np.abs(outlet.expected.values - log["outlet"].values)) < 0.1


@pytest.mark.parametrize("pause", [slice(0, 300), slice(1000, 1200)])
def test_a_total_may_idle_but_is_stuck_if_it_has_to_catch_up(pause):
    flow = np.abs(lively() + 3)
    total = np.cumsum(flow) / 10
    flow[pause] = 0
    assert found(faults.detect(log_of({"fuel used": np.cumsum(flow).round(1) / 10}))) == []
    total[1000:1200] = total[1000]
    assert found(faults.detect(log_of({"fuel used": total.round(2)}))) == [("fuel used", "stuck")]
