from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import signal

from tests.diagnose.fans import BACK, FRONT, capture, examples, sound
from unshaken.core.errors import InputError
from unshaken.diagnose import Capture, Example, Sound, fit, load, plan
from unshaken.diagnose.bandwidth import original_rate_hz
from unshaken.diagnose.conditions import deepest_sure, levels
from unshaken.diagnose.fan import CONDITIONS
from unshaken.diagnose.tones import tones_moved
from unshaken.models import file

RATE = 16_000


@pytest.fixture(scope="module")
def model():
    return fit(examples())


def ask(model, values, rate_hz=RATE):
    return model.predict(Capture("", [(FRONT, Sound.of(values, rate_hz=rate_hz))]))


def hiss(seed, boosts=(), seconds=3):
    """White noise with (low Hz, high Hz, dB) bands raised."""
    spectrum = np.fft.rfft(np.random.default_rng(seed).normal(size=seconds * RATE))
    for low, high, decibels in boosts:
        spectrum[low * seconds : high * seconds] *= 10 ** (decibels / 20)
    return Sound.of(np.fft.irfft(spectrum), rate_hz=RATE)


@pytest.mark.parametrize("condition", CONDITIONS)
def test_one_example_is_enough_for_another_run(model, condition):
    found = model.predict(capture(condition))
    assert (found.condition, found.tone) == (condition, "good" if condition == "healthy" else "bad")
    assert found.confidence > 0.9
    assert sum(found.probabilities.values()) == pytest.approx(1)


def test_an_untaught_condition_is_unknown():
    found = fit(examples(["healthy", "holes.one"])).predict(capture("blades lost.two"))
    assert (found.condition, found.answer, found.tone) == (None, "unknown", "warn")
    assert found.novelty > 1


def test_with_only_healthy_it_says_as_before_or_changed():
    model = fit(examples(["healthy"]))
    assert model.predict(capture("healthy")).answer == "as before"
    changed = model.predict(capture("holes.two"))
    assert (changed.answer, changed.condition, changed.nearest) == ("changed", None, "healthy")
    assert changed.evidence
    assert "teach this too" in changed.notes[0]


def humming(speed, seed, boosts=()):
    """Harmonics of a shaft, over hiss."""
    time, floor = np.arange(3 * RATE) / RATE, hiss(seed, boosts).values[0]
    tones = sum(np.sin(2 * np.pi * 310 * speed * order * time + order**2) for order in range(1, 18))
    return Sound.of(floor + 0.2 * tones, rate_hz=RATE)


def test_another_speed_is_as_before_and_a_fault_at_that_speed_is_not():
    model = fit([Example("healthy", FRONT, humming(1, 0))])
    faster = ask(model, humming(1.13, 1).values)
    assert faster.answer == "as before"
    assert "tones have moved" in faster.notes[0]
    assert ask(model, humming(1.13, 1, [(2000, 4000, 20)]).values).answer == "changed"


@pytest.mark.parametrize("faults", [0, 1])
def test_a_machine_that_stands_is_not_healthy(faults):
    takes = {"healthy": humming(1, 0), "worn": humming(1, 1, [(2000, 4000, 20)])}
    model = fit([Example(name, FRONT, take) for name, take in takes.items()][: 1 + faults])
    found = ask(model, hiss(2).values)
    assert found.condition is None
    assert "Is it running" in found.notes[-1]


def test_tones_that_come_or_go_have_not_moved():
    quiet, some, more, shifted = np.zeros((4, 1, 128))
    some[:, ::16], more[:, ::8], shifted[:, 8::16] = 10, 10, 10
    assert tones_moved(shifted, some) > 0.9
    assert max(tones_moved(other, some) for other in (quiet, some, more)) < 0.05
    assert tones_moved(shifted, np.vstack([some, shifted])) < 0.05


def test_a_change_that_one_position_of_four_hears_is_a_change():
    model = fit([Example("healthy", place, hiss(seed)) for seed, place in enumerate("abcd")])
    takes = [(place, hiss(9, [(2000, 4000, 20)] * (place == "a"))) for place in "abcd"]
    assert model.predict(Capture("", takes)).answer == "changed"


def test_several_healthy_conditions_alone_also_say_changed():
    model = fit([Example(f"healthy.{name}", FRONT, hiss(len(name))) for name in ("idle", "run")])
    assert ask(model, hiss(9, [(2000, 4000, 20)]).values).answer == "changed"


def test_a_condition_gains_nothing_by_lacking_a_position():
    def raised(decibels, seed):
        return hiss(seed, [(2000, 4000, decibels)])

    taught = [("healthy", "a", 0), ("worn", "a", 4), ("loose", "a", 30)]
    taught += [("healthy", "b", 0), ("loose", "b", 30)]
    model = fit([Example(c, p, raised(db, seed)) for seed, (c, p, db) in enumerate(taught)])
    assert (
        model.predict(Capture("", [("a", raised(0, 8)), ("b", raised(9, 9))])).nearest == "healthy"
    )


def test_a_very_short_example_is_pointed_out():
    model = fit([*examples(["healthy"]), Example("worn", FRONT, sound("holes.one", seconds=0.5))])
    assert "very short" in model.notes[0]


def test_more_takes_teach_how_much_healthy_varies():
    def healthy(seed, decibels):
        return Example("healthy", FRONT, hiss(seed, [(seed * 1500, seed * 1500 + 1500, decibels)]))

    other_day = hiss(9, [(4500, 6000, 14)]).values
    assert ask(fit([healthy(0, 14)]), other_day).answer == "changed"
    assert ask(fit([healthy(seed, 14) for seed in range(3)]), other_day).answer == "as before"


def test_evidence_names_the_band_and_its_change():
    model = fit([Example("healthy", FRONT, hiss(0))])
    (band,) = ask(model, hiss(1, [(2000, 3000, 12)]).values).evidence
    assert (band.low_hz, band.high_hz) == pytest.approx((2000, 3000), abs=80)
    assert band.change_db == pytest.approx(12, abs=1)
    assert "louder at front 1 ft" in str(band)


def test_between_two_sizes_the_answer_stops_at_their_family():
    sizes = {"healthy": 0, "race.small": 12, "race.large": 20}
    model = fit([Example(name, FRONT, hiss(db, [(2000, 4000, db)])) for name, db in sizes.items()])
    answers = [ask(model, hiss(1, [(2000, 4000, db)]).values).condition for db in (12, 16, 20)]
    assert answers == ["race.small", "race", "race.large"]


def test_a_decimal_point_is_not_a_level():
    assert levels("ball.0.5 mm") == ["ball", "ball.0.5 mm"]
    assert deepest_sure({"a.x": 0.5, "b": 0.3, "c": 0.2}) == ("a.x", 0.5)
    assert deepest_sure({"a.x.1": 0.5, "a.x.2": 0.4, "a.y": 0.1}) == ("a.x", 0.9)


@given(exponent=st.integers(-30, 30), offset=st.floats(-100, 100))
def test_level_and_offset_do_not_matter(model, exponent, offset):
    values = sound("holes.one", seed=3, seconds=1).values.astype(float)
    scaled = ask(model, (values + offset) * 10.0**exponent)
    assert scaled.novelty == pytest.approx(ask(model, values).novelty, rel=1e-3)


@pytest.mark.parametrize("rate_hz", [8000, 22_050, 44_100, 48_000])
def test_a_capture_at_another_rate(model, rate_hz):
    found = ask(
        model, signal.resample_poly(sound("holes.one", seed=3).values[0], rate_hz, RATE), rate_hz
    )
    assert found.condition == "holes.one"
    assert any("lower rate" in note for note in found.notes) == (rate_hz < RATE)


def through_a_headset(take, gain):
    """As a browser records a microphone of 16 kHz: resampled to 48, and rounded to 16 bits."""
    raised = signal.resample(take.values[0], 3 * take.values.shape[1])
    return Sound.of(np.rint(raised * gain * 2**15), rate_hz=3 * RATE)


def test_bands_that_the_microphone_never_heard_are_no_evidence():
    model = fit([Example("healthy", FRONT, through_a_headset(hiss(0), gain=0.9))])
    found = ask(model, through_a_headset(hiss(1), gain=0.02).values, 3 * RATE)
    assert (found.answer, found.evidence) == ("as before", ())


def test_a_headset_is_compared_with_a_better_microphone_where_both_hear():
    wide = Sound.of(np.random.default_rng(0).normal(size=9 * RATE), rate_hz=3 * RATE)
    model = fit([Example("healthy", FRONT, wide)])
    found = ask(model, through_a_headset(hiss(1), gain=0.5).values, 3 * RATE)
    assert found.answer == "as before"
    assert "lower rate" in found.notes[0]


@pytest.mark.parametrize("tone_hz", [50, 2500, 3000, 5000, 5555, 7000])
def test_a_pure_tone_was_not_resampled(tone_hz):
    tone = Sound.of(np.sin(2 * np.pi * tone_hz * np.arange(48_000) / 48_000), rate_hz=48_000)
    assert original_rate_hz(tone) == 48_000


def test_examples_of_unequal_length_and_rate():
    takes = [sound("healthy", seconds=8, rate_hz=44_100), sound("holes.two", seconds=1.5)]
    model = fit([Example(take.source.split("/")[0], FRONT, take) for take in takes])
    for condition in model.conditions:
        assert model.predict(capture(condition)).condition == condition


def test_stereo_out_of_phase_does_not_cancel(model):
    values = sound("holes.two", seed=3).values[0]
    assert ask(model, [values, -values]).novelty == pytest.approx(ask(model, values).novelty)


def test_slow_vibration():
    def shaking(tone_hz, seed):
        noise = np.random.default_rng(seed).normal(size=6000)
        return noise + 4 * signal.lfilter(*signal.iirpeak(tone_hz, 3, fs=100), noise)

    taught = {"healthy": 8, "loose": 25}
    model = fit(
        [Example(c, FRONT, Sound.of(shaking(hz, 0), rate_hz=100)) for c, hz in taught.items()]
    )
    assert [ask(model, shaking(hz, 1), 100).condition for hz in taught.values()] == list(taught)


def test_a_bang_or_a_dead_second_does_not_change_the_answer(model):
    values = sound("healthy", seed=3, seconds=5).values[0].copy()
    values[:RATE], values[40_000:44_000] = 0, np.random.default_rng(0).normal(0, 9, 4000)
    assert ask(model, values).condition == "healthy"


@pytest.mark.parametrize(
    ("values", "rate_hz", "message"),
    [
        (np.zeros(RATE), RATE, "permission to use the microphone"),
        (np.arange(100.0), RATE, "too few"),
        (np.sin(np.arange(4800.0)), RATE, "record at least 1 s"),
        (np.r_[np.arange(RATE), np.full(RATE, np.nan)], RATE, "50% of a channel is missing"),
        (np.sin(np.arange(999.0)), 100, "too slow"),
    ],
)
def test_a_useless_capture_says_why(model, values, rate_hz, message):
    with pytest.raises(InputError, match=message):
        ask(model, values, rate_hz)


def test_positions_that_each_hear_one_fault_are_both_planned_and_fused():
    def heard(condition, seed):
        loud = [(1000, 3000, 15)]
        return [(p, hiss(seed + i, loud * (p == condition))) for i, p in enumerate(("a", "b", "c"))]

    names = ["healthy", "a", "b"]
    taught = [Example(c, p, take) for i, c in enumerate(names) for p, take in heard(c, 3 * i)]
    assert sorted(view.position for view in plan(taught).chosen) == ["a", "b"]
    model = fit(taught)
    assert [model.predict(Capture("", heard(name, 20))).condition for name in names] == names


@pytest.mark.parametrize("drowned", [FRONT, BACK])
def test_a_position_drowned_in_noise_ranks_last_and_hardly_votes(drowned):
    random = np.random.default_rng(0)

    def noisy(position, take):
        noise = random.normal(0, 3, take.values.shape) * (position == drowned)
        return Sound.of(take.values + noise, rate_hz=RATE)

    taught = [replace(e, take=noisy(e.position, e.take)) for e in examples(positions=(FRONT, BACK))]
    found = plan(taught)
    assert (found.positions[-1].position, len(found.chosen)) == (drowned, 1)
    takes = [(p, noisy(p, take)) for p, take in capture("holes.two", (FRONT, BACK)).takes]
    assert fit(taught).predict(Capture("", takes)).condition == "holes.two"


def test_a_condition_that_lacks_a_position():
    model = fit(examples() + examples(["healthy", "holes.one"], [BACK]))
    assert "Not taught at back 1 ft: blades lost.one" in model.notes[0]
    assert model.predict(capture("holes.two", (FRONT, BACK))).condition == "holes.two"
    assert "holes.two" in model.predict(capture("healthy", [BACK])).notes[0]
    with pytest.raises(InputError, match="named for its position: back 1 ft, front 1 ft"):
        model.predict(capture("healthy", ["left 1 ft"]))


def test_a_saved_model_answers_alike(model, tmp_path):
    model.save(tmp_path / "fan.model")
    opened, asked = load(tmp_path / "fan.model"), capture("holes.one")
    assert opened.predict(asked).probabilities == model.predict(asked).probabilities


def test_a_model_with_a_row_missing_is_refused(model, tmp_path):
    model.save(path := tmp_path / "fan.model")
    stored = file.load_model(path, lambda same: same, job="diagnose", newest_version=1)
    file.save_model(path, replace(stored, arrays={"rows-0": stored.arrays["rows-0"][1:]}))
    with pytest.raises(InputError, match="damaged"):
        load(path)
