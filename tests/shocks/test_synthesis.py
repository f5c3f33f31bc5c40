import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import integrate, signal, stats

from tests.shocks.known_rides import RATE, G, pooled, third_octaves, truck
from unshaken import InputError, UnshakenWarning, dsp
from unshaken.shocks import STANDARDS, ShakerLimitError, ShakerLimits, synthesize
from unshaken.shocks.synthesis.bands import split_lines, whole_frames
from unshaken.shocks.synthesis.layers import BANDINGS

pytestmark = pytest.mark.filterwarnings("ignore::unshaken.UnshakenWarning")
RIDE = truck()


def samples(made):
    return made.to_recording().channels[0].values


@pytest.fixture(scope="module")
def made():
    return synthesize(pooled(RIDE), seconds=1000)


@pytest.mark.parametrize(
    ("ride", "labelled"),
    [
        (RIDE, True),
        (RIDE, False),
        (truck(shocks_per_hour=0), True),
        (truck(shocks_per_hour=1500), True),
        (truck(300, rate_hz=50, seed=2), True),
    ],
    ids=["shocks", "shocks not found", "no shocks", "crowded shocks", "phone"],
)
def test_the_signal_is_new_and_has_the_rides_statistics(ride, labelled):
    measured = ride.acceleration
    values = samples(synthesize(pooled(ride, labelled=labelled), seconds=1500))
    assert len(values) == 1500 * ride.rate_hz
    ratios = third_octaves(values, ride.rate_hz) / third_octaves(measured, ride.rate_hz)
    assert np.abs(10 * np.log10(ratios)).max() < 0.7
    assert values.std() == pytest.approx(measured.std(), rel=0.01)
    assert stats.kurtosis(values) + 3 == pytest.approx(stats.kurtosis(measured) + 3, rel=0.05)
    alike = np.abs(signal.correlate(values, measured, "valid")).max() / (measured @ measured)
    assert alike < 0.3


def test_the_levels_are_the_rides(made):
    def levels(values):
        return np.percentile(values.reshape(-1, RATE).std(axis=1), [10, 50, 90])

    assert levels(samples(made)) == pytest.approx(levels(RIDE.acceleration), rel=0.12)


def test_each_shock_comes_once_in_each_length_of_the_ride(made):
    assert made.shocks == 5 * len(RIDE.shocks)
    values = samples(made)
    for start, stop in RIDE.shocks:
        shock = RIDE.acceleration[start:stop]
        around = signal.fftconvolve(values**2, np.ones(len(shock)), "valid")
        misfit = around - 2 * signal.correlate(values, shock, "valid") + shock @ shock
        places, _ = signal.find_peaks(-misfit, -0.005 * shock @ shock, distance=RATE)
        assert (places // len(RIDE.acceleration)).tolist() == [0, 1, 2, 3, 4]


def test_the_stated_peaks_are_those_of_the_integrated_signal(made):
    values = samples(made)
    velocity = integrate.cumulative_trapezoid(values, dx=1 / RATE)
    displacement = integrate.cumulative_trapezoid(velocity, dx=1 / RATE)
    assert made.peak_g == pytest.approx(np.abs(values).max() / G)
    assert made.grms == pytest.approx(values.std() / G)
    assert made.demand.velocity_m_s == pytest.approx(np.abs(velocity).max())
    assert made.demand.displacement_mm == pytest.approx(1000 * np.abs(displacement).max(), rel=0.01)
    between = np.abs(signal.resample(values, 8 * len(values))).max() / G
    assert made.demand.acceleration_g == pytest.approx(between, rel=0.01)


@settings(max_examples=12)
@given(st.floats(1, 700), st.integers(0, 99))
def test_any_length_starts_and_ends_at_rest(seconds, seed):
    values = samples(synthesize(pooled(truck(40)), seconds=seconds, seed=seed))
    velocity = np.cumsum(values) / RATE
    assert len(values) == round(seconds * RATE)
    assert (values[0], values[-1]) == (0, 0)
    assert (velocity[-1], velocity.sum() / RATE) == pytest.approx((0, 0), abs=1e-7)


def test_the_seed_alone_decides(monkeypatch):
    def signal_with(seed, threads):
        monkeypatch.setenv("UNSHAKEN_THREADS", threads)
        return samples(synthesize(pooled(truck(40)), seconds=700, seed=seed))

    first = signal_with(1, "1")
    assert np.array_equal(first, signal_with(1, "2"))
    assert abs(np.corrcoef(first, signal_with(2, "2"))[0, 1]) < 0.1


def test_a_long_signal_needs_no_more_memory_and_keeps_its_level(monkeypatch):
    monkeypatch.setattr("unshaken.shocks.synthesis.design.SAMPLE_COUNT", 1 << 16)
    monkeypatch.setenv("UNSHAKEN_THREADS", "1")
    synthesize(pooled(RIDE), seconds=10)
    peaks = []
    for seconds in (1500, 6000):
        tracemalloc.start()
        made = synthesize(pooled(RIDE), seconds=seconds)
        count = sum(map(len, made.blocks()))
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert (count, made.agreement.judged_s) == (6000 * RATE, 400)
    assert peaks[1] < 1.2 * peaks[0]
    assert made.grms == pytest.approx(RIDE.acceleration.std() / G, rel=0.01)


def test_a_short_signal_keeps_the_level_and_owns_up_to_the_missing_shock():
    with pytest.warns(UnshakenWarning, match="too short to hold the ride's strongest shock"):
        made = synthesize(pooled(RIDE), seconds=40)
    assert made.shocks == 2
    assert made.grms == pytest.approx(RIDE.acceleration.std() / G, rel=0.01)


@pytest.mark.parametrize("exponent", [4, 7.5])
def test_compression_does_equal_damage_and_warns_of_its_peaks(exponent):
    def fds(values):
        hz = np.geomspace(1.5, 70, 25)
        return dsp.fds(values, rate_hz=RATE, frequencies_hz=hz, exponent=exponent)

    with pytest.warns(UnshakenWarning, match="exceeds the .* g measured on the ride"):
        made = synthesize(pooled(RIDE), seconds=400, compress=10, exponent=exponent)
    ratios = fds(samples(made)) / (20 * fds(RIDE.acceleration))
    assert made.stands_for_s == 4000
    assert np.median(ratios) == pytest.approx(1, abs=0.1)
    assert 0.5 < ratios.min() < ratios.max() < 2
    assert made.grms * G / RIDE.acceleration.std() == pytest.approx(10 ** (1 / exponent), rel=0.1)


def test_a_tone_that_comes_and_goes_does_its_damage_where_it_did():
    time = np.arange(120 * RATE) / RATE
    sweep = np.sin(2 * np.pi * np.cumsum(np.interp(time % 40, [0, 40], [20, 60])) / RATE)
    values = np.random.default_rng(0).normal(size=len(time)) + 3 * sweep
    ride = replace(RIDE, acceleration=values)
    made, hz = synthesize(pooled(ride, labelled=False), seconds=360), np.geomspace(22, 55, 9)
    ours, theirs = (dsp.fds(x, rate_hz=RATE, frequencies_hz=hz) for x in (samples(made), values))
    assert np.abs(np.log(ours / (3 * theirs))).max() < np.log(3)


@pytest.mark.parametrize("banding", BANDINGS)
@pytest.mark.parametrize("rate_hz", [20, 50, 1024])
def test_the_bands_add_up_to_the_whole(banding, rate_hz):
    length = whole_frames(20 * rate_hz, rate_hz)
    lines = np.fft.rfft(np.random.default_rng(0).normal(size=length))
    total = np.zeros_like(lines)
    for band in split_lines(banding.edges_hz(rate_hz), length, rate_hz):
        band.add(band.envelope(lines), total)
    assert np.abs(total - lines).max() < 1e-5 * np.abs(lines).max()


def test_without_a_length_compression_shortens_the_ride():
    assert synthesize(pooled(RIDE), compress=4).seconds == 50


def test_a_band_keeps_what_is_inside_and_nothing_else():
    made = synthesize(pooled(RIDE), seconds=400, band_hz=(5, 30))
    ours, theirs = (dsp.psd(x, rate_hz=RATE) for x in (samples(made), RIDE.acceleration))
    assert ours.rms(5, 30) == pytest.approx(theirs.rms(5, 30), rel=0.03)
    assert max(ours.rms(0, 3.5), ours.rms(38)) < 0.01 * ours.rms()
    assert "outside 5 to 30 Hz is left out" in made.assumptions[-1]


@pytest.mark.parametrize(
    "limit", [{"stroke_mm": 25.0}, {"velocity_m_s": 0.5}, {"acceleration_g": 1.0}], ids=str
)
def test_a_refusal_names_a_band_that_fits(limit):
    ((name, most),) = limit.items()
    options = {"seconds": 200, "seed": 3, "limits": ShakerLimits(**limit)}
    with pytest.raises(ShakerLimitError, match=f"its {name.split('_')[0]} is") as refusal:
        synthesize(pooled(RIDE), **options)
    typed = tuple(map(float, str(refusal.value).partition("--band ")[2].split(",")))
    demand = synthesize(pooled(RIDE), band_hz=typed, **options).demand
    assert most / 3 < getattr(demand, name) <= most


def test_a_hopeless_shaker_is_told_so():
    with pytest.raises(ShakerLimitError, match="no band was found"):
        synthesize("astm-high", seconds=20, limits=ShakerLimits(acceleration_g=0.01))


@pytest.mark.parametrize("name", ["astm-medium", "MIL-longitudinal"])
def test_a_standard_is_gaussian_with_its_spectrum(name):
    made, profile = synthesize(name, seconds=120), STANDARDS[name.lower()].profile
    values = samples(made)
    spectrum = dsp.Spectrum(*signal.welch(values, made.rate_hz, nperseg=8 * made.rate_hz))
    edges = np.geomspace(*profile.band_hz, 16)
    assert np.abs(10 * np.log10(spectrum.power(edges) / profile.power(edges))).max() < 0.5
    assert (made.unit, values.std()) == ("g", pytest.approx(profile.rms(), rel=1e-3))
    assert stats.kurtosis(values) == pytest.approx(0, abs=0.15)
    assert "second-hand" in made.assumptions[0]


def test_a_standard_is_compressed_by_the_power_law_with_a_warning():
    with pytest.warns(UnshakenWarning, match="raises every peak by 24%"):
        made = synthesize("astm-low", seconds=20, compress=5)
    assert made.grms == pytest.approx(STANDARDS["astm-low"].profile.rms() * 5 ** (1 / 7.5))


def test_another_rate_changes_neither_level_nor_band():
    made = synthesize(pooled(truck(40)), seconds=80, rate_hz=1024)
    assert (made.samples, made.band_hz) == (80 * 1024, (0.5, 100))
    assert made.grms * G == pytest.approx(truck(40).acceleration.std(), rel=0.01)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"source": "ista"}, "choose from astm-low"),
        ({"seconds": None}, "--seconds"),
        ({"seconds": float("nan")}, "length in seconds"),
        ({"seconds": 1e12}, "from 1 to 2,592,000"),
        ({"compress": 0.5}, "compression"),
        ({"seed": -1}, "seed"),
        ({"rate_hz": 300}, "must exceed 400 Hz"),
        ({"band_hz": (50, 10)}, "third of an octave"),
        ({"band_hz": (1, 50), "seconds": 2}, "start it at 2 Hz"),
    ],
)
def test_bad_requests_are_named(options, message):
    with pytest.raises(InputError, match=message):
        synthesize(**{"source": "astm-low", "seconds": 10} | options)


def test_an_unlucky_draw_of_the_noise_is_replaced(monkeypatch):
    def worst_slow_ratio():
        made = synthesize(pooled(truck(40)), seconds=80, seed=3)
        slow = made.evidence.oscillators.frequencies_hz <= 10
        ratios = made.evidence.signal.damage_per_hour / made.evidence.ride.damage_per_hour
        return np.exp(np.abs(np.log(ratios[slow])).max())

    redrawn = worst_slow_ratio()
    monkeypatch.setattr("unshaken.shocks.synthesis.design.MOST_DRAWS", 1)
    assert redrawn < 6 < worst_slow_ratio()
