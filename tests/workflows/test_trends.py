from dataclasses import replace
from datetime import datetime, timedelta

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.fleets import van_columns
from unshaken.workflows.trends.course import course_of, drives_left
from unshaken.workflows.trends.following import Drive, follow
from unshaken.workflows.trends.history import percentile
from unshaken.workflows.trends.sketch import ROWS, SensorSketch, Sketch

LIMITS = {"wheel": 20.0, "pedal": 14.0, "flow": 12.0, "air": 0.5}
DRIVES = 30


def sketch(seed, only=("wheel", "pedal", "flow", "air"), **options):
    table = van_columns(seed, readings=ROWS, **options)
    sensors, levels = {}, []
    for header, values in table.items():
        if header.startswith(only):
            name, unit = header[:-1].split(" [")
            sensors[name] = SensorSketch(unit, LIMITS[name.split()[0]], 1.0, False, None, ())
            levels.append(values)
    return Sketch(sensors, np.column_stack(levels))


def trends(sketches, dates=None):
    drives = (Drive(f"d{i}", dates and dates[i], s) for i, s in enumerate(sketches))
    return {trend.channel: trend for trend in follow(drives, len(sketches))}


def changed(found):
    return {name: t.status for name, t in found.items() if t.status in ("drifting", "stepped")}


def with_bias(name, bias, **options):
    return [sketch(i, errors={name: lambda _, b=b: b}, **options) for i, b in enumerate(bias)]


@pytest.mark.parametrize("name", ["wheel B", "flow"])
@pytest.mark.parametrize("sign", [1, -1])
def test_a_drift_is_forecast_and_spares_the_sensors_that_it_helps_to_predict(name, sign):
    limit = LIMITS[name.split()[0]]
    found = trends(with_bias(name, sign * limit / 40 * np.maximum(np.arange(DRIVES) - 9, 0)))
    ((blamed, trend),) = ((n, t) for n, t in found.items() if n in changed(found))
    if name == "flow":  # only the pedal tells what the flow should be, and the other way round
        assert {blamed, *trend.or_else} == {"flow", "pedal"}
    else:
        assert (blamed, trend.or_else, trend.drift.since) == (name, (), "d9")
        assert trend.bias == pytest.approx(sign * limit / 2, rel=0.02)
        assert trend.drift.drives_left == pytest.approx(20, abs=0.5)


def test_of_two_sensors_that_only_have_each_other_both_are_named():
    found = trends(with_bias("wheel A", np.arange(DRIVES) / 3, only=("wheel A", "wheel B")))
    (trend,) = (t for t in found.values() if t.drift)
    assert {trend.channel, *trend.or_else} == {"wheel A", "wheel B"}


def test_two_drifts_at_once_are_both_found():
    def errors(i):
        return {"wheel A": lambda _: i / 3, "wheel C": lambda _: -max(i - 10, 0) / 2}

    found = trends([sketch(i, errors=errors(i)) for i in range(DRIVES)])
    assert changed(found) == {"wheel A": "drifting", "wheel C": "drifting"}


def test_a_drift_does_not_pass_a_step_on_to_a_third_sensor():
    def errors(i):
        return {"wheel A": lambda _: 6 * (i >= 20), "wheel C": lambda v: v * i / 250}

    found = trends([sketch(i, only=("wheel",), errors=errors(i)) for i in range(DRIVES)])
    assert changed(found) == {"wheel A": "stepped", "wheel C": "drifting"}


def test_a_growing_gain_counts_at_full_scale():
    sketches = [sketch(i, errors={"wheel C": lambda v, i=i: v * i / 300}) for i in range(DRIVES)]
    found = trends(sketches)
    assert changed(found) == {"wheel C": "drifting"}
    assert found["wheel C"].bias == pytest.approx(117 * 29 / 300, rel=0.1)
    drift = found["wheel C"].drift
    assert drift.earliest_drives < 300 * 20 / 117 - 29 < drift.latest_drives


def test_a_drift_seen_at_one_level_only_gets_an_interval_for_offset_and_for_gain():
    sketches = with_bias("wheel A", np.arange(DRIVES) / 3, only=("wheel A",))
    for i, one in enumerate(sketches):
        one.sensors["wheel A"] = replace(one.sensors["wheel A"], model_bias=i / 3)
        one.levels[:] = np.r_[np.linspace(50, 70, ROWS - 10), np.linspace(100, 125, 10)][:, None]
    trend = trends(sketches)["wheel A"]
    assert trend.drift.earliest_drives < 6  # as a gain, it is twice as large at full scale
    assert trend.drift.latest_drives == pytest.approx(31, abs=1)
    assert "offset and for one of gain" in trend.evidence


def resting(floor, seed):
    """A flow that idles at `floor` for a fifth of the drive, and otherwise follows the pedal."""
    one = sketch(seed, only=("pedal", "flow"))
    one.levels[:, 1] = 0.9 * one.levels[:, 0]
    idle = one.levels[:, 0] < np.percentile(one.levels[:, 0], 20)
    one.levels[idle, 1] = floor
    return one


def test_a_step_of_the_lowest_value_that_the_neighbours_deny_is_none():
    assert not changed(trends([resting(3.0 * (i >= 15), i) for i in range(DRIVES)]))


def test_a_sensor_that_is_known_only_at_rest_says_that_a_gain_may_not_show():
    flows = (resting(0, i) for i in range(DRIVES))
    trend = trends([Sketch({"flow": s.sensors["flow"]}, s.levels[:, 1:]) for s in flows])["flow"]
    assert (trend.status, "gain may not show" in trend.evidence) == ("steady", True)


def test_a_quantity_that_hardly_moves_has_no_stop():
    sketches = [sketch(i, only=("flow",)) for i in range(DRIVES)]
    for i, one in enumerate(sketches):
        one.levels[:] = 10 + i / 5 + one.levels / 100
    assert trends(sketches)["flow"].status == "not_evaluated"


def test_nothing_is_followed_where_the_other_quantities_never_come_back():
    sketches = with_bias("wheel A", np.arange(DRIVES) / 3, only=("wheel A", "wheel B", "pedal"))
    for i, one in enumerate(sketches):
        one.levels[:, 2] += 5 * i
    assert {trend.status for trend in trends(sketches).values()} == {"not_evaluated"}


def test_seasons_and_routes_raise_no_trend():
    random = np.random.default_rng(0)
    weather = np.linspace(-5, 30, DRIVES) + random.normal(0, 2, DRIVES)
    found = trends([sketch(i, weather=weather[i], load=i - 15.0) for i in range(DRIVES)])
    assert not changed(found)
    assert "with the season" in found["flow"].evidence
    assert np.ptp(found["flow"].curves.bias) > LIMITS["flow"] / 2
    assert found["air temperature"].status == "not_evaluated"


def test_a_replaced_sensor_is_a_step_and_only_a_later_drift_is_forecast():
    worn = np.arange(15) * 0.8
    trend = trends(with_bias("wheel A", [*worn, *np.zeros(10)]))["wheel A"]
    assert (trend.status, trend.drift) == ("stepped", None)
    assert [(s.source, round(s.size)) for s in trend.steps] == [("d15", -11)]
    again = trends(with_bias("wheel A", [*worn, *np.arange(11) * 0.5]))["wheel A"]
    assert (again.status, len(again.steps)) == ("drifting", 1)
    assert again.drift.drives_left == pytest.approx(30, abs=2)


@pytest.mark.parametrize("odd", [0, 12, DRIVES - 1])
def test_one_odd_drive_is_no_trend(odd):
    assert not changed(trends(with_bias("wheel A", 12.0 * (np.arange(DRIVES) == odd))))


def test_a_drift_by_the_calendar_is_not_a_step_over_the_holidays():
    days = np.r_[np.arange(12), 60 + np.arange(12)]
    dates = [datetime(2024, 1, 1) + timedelta(days=int(day)) for day in days]
    trend = trends(with_bias("wheel A", days / 5), dates)["wheel A"]
    assert (trend.status, trend.steps) == ("drifting", ())
    assert trend.drift.earliest_on <= "2024-04-10" <= trend.drift.latest_on  # day 100


def test_a_model_knows_the_bias_that_was_there_before_the_first_drive():
    sketches = with_bias("wheel A", 5 + np.arange(DRIVES) / 4)
    for i, one in enumerate(sketches):
        one.sensors["wheel A"] = replace(one.sensors["wheel A"], model_bias=5 + i / 4)
    trend = trends(sketches)["wheel A"]
    assert trend.bias == pytest.approx(12.25, abs=0.1)
    assert trend.drift.drives_left == pytest.approx(31, abs=1)


def test_other_units_missing_sensors_and_codes_change_nothing():
    sketches = [sketch(i) for i in range(DRIVES)]
    for one in sketches[:10]:
        one.sensors["wheel A"] = replace(one.sensors["wheel A"], unit="m/s", limit=20 / 3.6)
        one.levels[:, 0] /= 3.6
    sketches[14] = sketch(14, only=("flow",))
    sketches[15] = Sketch({}, np.empty((ROWS, 0)))
    for one in sketches[20:]:
        one.levels[::9, 1] = -9999
        one.levels[:, 2] = np.nan
    found = trends([Sketch.from_document(one.document()) for one in sketches])
    assert not changed(found)
    assert found["wheel A"].status == "steady"


def test_few_drives_are_not_called_steady():
    found = trends([sketch(i) for i in range(5)])
    assert {trend.status for trend in found.values()} == {"not_evaluated"}
    assert "a trend needs 6" in found["flow"].evidence


def test_of_many_drives_few_are_compared_but_all_count_for_health():
    sketches = with_bias("wheel A", np.arange(700) / 70, only=("wheel",))
    sketches[351].sensors["wheel B"] = SensorSketch("km/h", 20.0, 0.2, True, None, ())
    found = trends(sketches)
    assert len(found["wheel A"].curves.bias) == 200
    assert found["wheel A"].drift.drives_left == pytest.approx(701, rel=0.02)
    health = found["wheel B"].health
    assert (health.drives, health.faulty_drives, health.curve[1].min()) == (700, 1, 0.2)


def test_the_interval_holds_about_four_times_in_five_and_noise_is_no_drift():
    random, drives, held = np.random.default_rng(1), np.arange(40.0), []
    for _ in range(150):
        onset, noise = random.integers(25), random.normal(0, 0.04, 40)
        assert not course_of(noise, drives[None]).changes
        bias = noise + 0.5 * np.maximum(drives - onset, 0) / (39 - onset)
        course = course_of(bias, drives[None])
        course = replace(course, fitted=course.fitted - np.nanmin(course.fitted))
        earliest, _, latest = drives_left(bias, drives[None], course)
        held.append(earliest <= 39 - onset <= latest)
    assert 0.72 < np.mean(held) < 0.95


@given(st.integers(0, 10**6), st.integers(1, 14))
def test_no_history_is_too_odd(seed, count):
    random, sketches = np.random.default_rng(seed), []
    for drive in range(count):
        one = sketch(drive, errors={"wheel A": lambda _, drive=drive: drive * (seed % 5)})
        for name, column in zip(one.sensors, one.levels.T, strict=True):
            if random.random() < seed % 7 / 7:
                column[: random.choice([9, 250, ROWS])] = random.choice([np.nan, np.inf, 0, 1e38])
                limit, bias = random.choice([None, 1e-12, 5.0]), random.choice([None, 0.0, 1e30])
                one.sensors[name] = SensorSketch("g", limit, None, True, bias, ("flow", "gone"))
        sketches.append(one)
    days = np.sort(random.integers(0, 3, count)) * 9000
    found = trends(sketches, [datetime(1990, 1, 1) + timedelta(int(day)) for day in days])
    assert len(found) == 6
    for trend in found.values():
        drift = trend.drift
        assert not drift or drift.earliest_drives <= drift.drives_left <= drift.latest_drives
        assert trend.status == "not_evaluated" or np.isfinite(trend.bias)


def test_percentile_agrees_with_numpy():
    values = np.random.default_rng(0).normal(size=(20, 51))
    values[values > 1] = np.nan
    for rank in (3, 50, 99):
        expected = np.nanpercentile(values, rank, axis=1, method="nearest")
        np.testing.assert_array_equal(percentile(values, rank), expected)
