import numpy as np
import pytest
import pywt
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import resample_poly

from tests.shocks.roads import log, road
from unshaken.core.arrays import runs
from unshaken.dsp.moving import moving_crest_factor, moving_kurtosis, moving_rms
from unshaken.shocks.paper.enhancement import enhanced
from unshaken.shocks.paper.points import Points
from unshaken.shocks.paper.predictors import PREDICTOR_COUNT, predictors
from unshaken.shocks.vertical import find_verticals

WAVELETS, AMPLITUDES, FREQUENCIES = slice(6, 18), slice(18, 30), slice(30, 42)


def test_the_moving_predictors_have_the_papers_windows():
    values, at = np.random.default_rng(0).normal(size=5000), np.arange(0, 5000, 7)
    table = predictors(values, 50, at)
    statistics = np.repeat([moving_rms, moving_crest_factor, moving_kurtosis], 2)
    for column, window_s in enumerate([0.5, 4, 8, 64, 4, 8]):
        expected = statistics[column](values, rate_hz=50, window_s=window_s)[at]
        assert table[:, column] == pytest.approx(expected, rel=1e-6)


def test_the_points_of_a_resampled_ride_keep_their_times():
    vertical = find_verticals(log(road(500, 60)[:-7], 500)).only()
    points = Points.of(vertical, 64)
    middles = points.edges[:-1] + 7
    slower = resample_poly(vertical.signal.values, 16, 125)
    expected = predictors(slower, 64, middles * 16 // 125)
    np.testing.assert_array_equal(points.predictors, expected)


def test_twelve_db10_scales_are_repeated_where_their_energy_is():
    values, middle = np.zeros(2**17), 2**16 + 777
    values[middle] = 1
    scales = predictors(values, 1024, np.arange(len(values)))[:, WAVELETS].T
    details = pywt.wavedec(values, "db10", level=12)[:0:-1]
    for level, (scale, detail) in enumerate(zip(scales, details, strict=True), 1):
        assert scale[np.abs(scale).argmax()] == pytest.approx(detail[np.abs(detail).argmax()])
        assert np.count_nonzero(scale == scale.max()) == 2**level
        centre = np.average(np.arange(len(scale)), weights=scale**2)
        assert abs(centre - middle) < 1.5 * 2**level


def test_hilbert_huang_predictors_show_no_seam_between_blocks():
    time = np.arange(150_000) / 1024
    values = 2 * np.sin(2 * np.pi * 31 * time) + 5 * np.sin(2 * np.pi * 3 * time)
    table = predictors(values, 1024, np.arange(8192, 140_000, 32))
    assert np.abs(table[:, AMPLITUDES][:, :2] / [2, 5] - 1).max() < 0.05
    assert np.abs(table[:, FREQUENCIES][:, :2] / [31, 3] - 1).max() < 0.1


@pytest.mark.parametrize("values", [np.zeros(99), np.ones(1), np.tile([1e200, -1e200], 20)])
def test_any_signal_gives_finite_rows_of_one_shape(values):
    table = predictors(values, 100, np.arange(len(values)))
    assert table.shape == (len(values), PREDICTOR_COUNT)
    assert np.isfinite(table).all()


def segments(detected, magnitude, window, stretch_edges=None):
    edges = np.arange(len(detected) + 1)
    points = Points(None, magnitude, edges, np.array(stretch_edges or edges[[0, -1]]), 1.0)
    return enhanced(points, np.asarray(detected, float), window).segments(0.5).tolist()


def marked(*places, size=200):
    detected, magnitude = np.zeros(size, bool), np.ones(size)
    detected[np.r_[places]] = True
    magnitude[np.r_[places][0]] = 9
    return detected, magnitude


def test_scattered_points_become_a_window_with_its_peak_at_a_fifth():
    assert segments(*marked(100, 95, 110, 120, 130), 50) == [[90, 140]]


def test_under_a_tenth_of_the_window_is_voided():
    assert segments(*marked(100, 95, 110, 120), 50) == []


def test_adjacent_detections_join_the_segment():
    assert segments(*marked(100, slice(85, 95), slice(135, 160)), 50) == [[85, 160]]


def test_points_of_an_earlier_segment_count_in_a_later_window():
    assert segments(*marked(100, slice(133, 138), 143), 50) == [[90, 183]]


def test_a_window_ends_at_a_gap():
    assert segments(*marked(100, slice(101, 120)), 50, [0, 110, 200]) == [[90, 110], [110, 150]]


@given(seed=st.integers(0, 999), share=st.floats(0, 0.6), window=st.integers(1, 40))
def test_enhancement_equals_the_naive_twin(seed, share, window):
    rng = np.random.default_rng(seed)
    detected, magnitude = rng.random(150) < share, rng.random(150)
    waiting, shock = detected.copy(), np.zeros(150, bool)
    while waiting.any():
        start = np.where(waiting, magnitude, -1).argmax() - round(window / 5)
        inside = (np.arange(150) >= start) & (np.arange(150) < start + window)
        if detected[inside].sum() >= 0.1 * inside.sum():
            for first, stop in runs(inside | waiting):
                inside[first:stop] = inside[first:stop].any()
            shock |= inside
        waiting &= ~inside
    found = [i for start, stop in segments(detected, magnitude, window) for i in range(start, stop)]
    assert found == np.flatnonzero(shock).tolist()
