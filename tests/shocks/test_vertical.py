import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.shocks.roads import G, log, road, tilted
from unshaken import Fault, InputError
from unshaken.shocks.vertical import find_verticals

RIDE = road()
STAMPS = np.arange(len(RIDE)) / 200


def stretches(recording, **options):
    return find_verticals(recording, **options).only().stretches


def error(values, expected):
    return np.sqrt(np.mean((values - expected) ** 2))


@given(st.tuples(*[st.floats(-1, 1)] * 3).filter(lambda up: np.linalg.norm(up) > 0.1))
def test_gravity_is_removed_and_shows_the_vertical_however_the_sensor_lies(up):
    (stretch,) = stretches(log(tilted(RIDE, up), unit=None))
    assert error(stretch.values, RIDE) < 0.02


def test_a_phone_that_is_turned_over_keeps_its_vertical():
    long = road(100, 200)
    before, after = tilted(long[:10_000], (0, 0, 1)), tilted(long[10_000:], (0, -1, 0.2))
    (stretch,) = stretches(log({n: np.r_[before[n], after[n]] for n in "xyz"}, 100))
    for part in (slice(0, 8000), slice(12_000, None)):
        assert error(stretch.values[part], long[part]) < 0.02


@pytest.mark.parametrize("hz", [0.3, 1, 9.7, 80])
def test_removing_gravity_leaves_vibration_alone(hz):
    wave = np.sin(2 * np.pi * hz * STAMPS)
    (stretch,) = stretches(log(G + 0.005 * STAMPS + wave))
    assert stretch.values[1100:-1100] == pytest.approx(wave[1100:-1100], abs=0.02)


def test_an_axis_that_points_down_is_turned_up_unless_it_is_named():
    assert error(stretches(log(-G - RIDE))[0].values, RIDE) < 0.02
    assert error(stretches(log(-G - RIDE), axis="z")[0].values, -RIDE) < 0.02


def test_each_side_of_a_gap_is_analysed_apart():
    found = find_verticals(log(RIDE + G, stamps=STAMPS + 4 * (STAMPS >= 20)))
    before, after = found.only().stretches
    assert (before.end_s, after.start_s) == pytest.approx((19.995, 24))
    assert error(after.values, RIDE[4000:]) < 0.02
    assert [(n.start_s, n.end_s) for n in found.not_evaluated] == [pytest.approx((19.995, 24))]
    signal = found.only().signal
    assert signal.values[signal.time.index(30)] == after.values[1200]


@pytest.mark.parametrize("stray", [np.nan, np.inf, -1e300, 1e9, 25.0])
@pytest.mark.parametrize("where", [0, 7000, -1])
def test_one_stray_value_costs_only_its_neighbourhood(stray, where):
    values = RIDE + G
    values[where] = stray
    (stretch,), (clean,) = stretches(log(values)), stretches(log(RIDE + G))
    assert np.count_nonzero(np.abs(stretch.values - clean.values) > 1e-3) <= 1
    assert np.abs(stretch.values - clean.values).max() < 0.5


def test_a_run_of_missing_values_is_a_gap():
    values = RIDE.copy()
    values[4000:4400] = np.nan
    assert [s.start_s for s in stretches(log(values))] == [0, 22]


@pytest.mark.parametrize(
    "stamps",
    [
        np.round(STAMPS, 2),
        np.floor(STAMPS + 1e-9),
        STAMPS + np.random.default_rng(0).uniform(-0.004, 0.004, len(STAMPS)),
    ],
    ids=["rounded", "whole seconds", "jitter"],
)
def test_coarse_or_jittery_stamps_leave_even_samples_as_they_are(stamps):
    (stretch,) = stretches(log(RIDE, stamps=stamps - stamps[0]))
    assert stretch.rate_hz == pytest.approx(200, rel=1e-3)
    assert error(stretch.values, RIDE) < 0.02


def test_uneven_samples_are_interpolated_and_that_is_said():
    stamps = np.cumsum(np.where(np.arange(6000) < 3000, 0.008, 0.012)) - 0.008
    found = find_verticals(log(np.sin(6 * stamps), stamps=stamps))
    (stretch,) = found.only().stretches
    expected = np.sin(6 * np.arange(len(stretch.values)) / stretch.rate_hz)
    assert error(stretch.values, expected) < 0.02
    assert "interpolated to 100 Hz" in found.assumptions[-1]


def test_samples_from_a_clock_that_was_set_back_are_left_out():
    found = find_verticals(log(RIDE, stamps=STAMPS - 5 * (STAMPS >= 30)))
    before, after = found.only().stretches
    assert "for 5 s while the clock ran behind" in found.not_evaluated[-1].reason
    assert (before.end_s, after.start_s) == pytest.approx((30, 30), abs=0.06)
    assert error(after.values[-4000:], RIDE[-4000:]) < 0.02


def test_a_channel_in_every_fourth_row_has_its_own_rate():
    (stretch,) = stretches(log(np.where(np.arange(len(RIDE)) % 4, np.nan, RIDE)))
    assert (stretch.rate_hz, len(stretch.values)) == (50, 3000)


@pytest.mark.parametrize("recording", [log(RIDE[::40], 5), log(np.repeat(RIDE[::40], 40))])
def test_five_readings_a_second_are_too_few_even_if_logged_faster(recording):
    found = find_verticals(recording)
    assert not found.found
    with pytest.raises(InputError, match=r"accel z: too slow.* 5 readings a second.*--rate"):
        found.only()


def test_a_slow_uneven_log_still_tells_its_level():
    rows = np.flatnonzero(np.random.default_rng(0).random(120_000) < 0.04)
    axes = tilted(road(200, 600, potholes_s=())[rows], (0.3, -1, 0.2))
    (entry,) = find_verticals(log(axes, stamps=(rows - rows[0]) / 200)).not_evaluated
    level = re.search(r"at least ([\d.]+) m/s² RMS", entry.reason)
    assert float(level[1]) == pytest.approx(0.4, rel=0.05)


def test_a_stuck_horizontal_axis_does_not_cost_the_vertical_its_data():
    axes = tilted(RIDE, (0.05, 0, 1))
    axes["x"][2000:5000] = 15
    (stretch,) = stretches(log(axes), faults=[Fault("x", "hard_over", 10, 25, 1)])
    assert error(stretch.values, RIDE) < 0.02


def test_a_failed_axis_is_a_gap_while_the_sensor_is_turned_onto_it():
    ride = road(100, 300)
    flat, on_edge = tilted(ride, (0, 0, 1)), tilted(ride, (1, 0, 0))
    axes = {name: np.r_[flat[name][:20_000], on_edge[name][20_000:]] for name in flat}
    axes["x"][5000:6000] = axes["x"][25_000:26_000] = np.nan
    found = find_verticals(log(axes, 100))
    before, after = found.only().stretches
    assert (before.end_s, after.start_s) == pytest.approx((249.99, 260))
    assert error(before.values[:15_000], ride[:15_000]) < 0.02
    assert any("gap" in entry.reason for entry in found.not_evaluated)


@given(st.lists(st.floats(allow_subnormal=False), max_size=60), st.booleans())
def test_any_values_give_finite_stretches_or_a_reason(values, twice):
    found = find_verticals(log(np.array(values * (1 + twice))))
    assert found.found or found.not_evaluated
    assert all(np.isfinite(s.values).all() for v in found.found for s in v.stretches)
