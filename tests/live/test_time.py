import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.live.streams import Stream


def rows(times, values=None, name="a"):
    values = range(len(times)) if values is None else values
    return [{"time_s": float(t), name: int(v)} for t, v in zip(times, values, strict=True)]


@given(st.randoms(use_true_random=False), st.booleans())
def test_disorder_within_the_lateness_and_repeats_change_nothing(random, together):
    sent = [n for n in range(60) for _ in range(random.choice([1, 1, 2]))]
    sent = [0, *sorted(sent[1:], key=lambda n: n + random.uniform(0, 3))]
    stream = Stream().send(*rows(np.array(sent) / 50, sent), every_s=0.02, together=together)
    assert stream["a"] == list(range(60))
    assert stream.troubles.get("repeated", 0) == len(sent) - 60
    assert stream.troubles.keys() <= {"repeated", "reordered"}


def test_late_and_missing_are_counted():
    sent = [*range(20), *range(21, 40), 20, *range(45, 50)]
    stream = Stream().send(*rows(np.array(sent) / 10, sent))
    assert stream["a"] == sorted(set(sent) - {20})
    assert stream.troubles == {"missing": 6, "late": 1}


def test_overlapping_batches_repeat_but_a_coarse_clock_does_not():
    stream = Stream().send({"time_s": [0, 1, 2], "a": [5, 6, 7]}, every_s=1)
    stream.send({"time_s": [1, 2, 3, 3], "a": [6, 7, 8, 9]}, every_s=1)
    assert (stream["a"], stream.troubles) == ([5, 6, 7, 8, 9], {"repeated": 2})


@pytest.mark.parametrize("together", [False, True])
@pytest.mark.parametrize("after_s", [0, 1.8e9, 100 + 3600], ids=["reboot", "set", "summer time"])
def test_time_runs_on_when_a_clock_jumps(after_s, together):
    stream = Stream().send(*rows(100 + np.arange(100) / 10))
    stream.wall_s += 2
    stream.send(*rows(after_s + np.arange(50) / 10, range(100, 150)), together=together)
    assert stream["a"] == list(range(150))
    assert np.diff(stream.times("a")) == pytest.approx([0.1] * 99 + [2.1] + [0.1] * 49, abs=1e-4)
    assert stream.troubles["clock_jumps"] == 1


@pytest.mark.parametrize("stray_s", [3.0, 1e6])
def test_a_stray_stamp_costs_only_its_row(stray_s):
    times = 100 + np.arange(100) / 10
    times[70] = stray_s
    stream = Stream().send(*rows(times))
    assert stream["a"] == [*range(70), *range(71, 100)]
    assert "clock_jumps" not in stream.troubles


@pytest.mark.parametrize("waits_s", [0, 600], ids=["played fast", "real time"])
def test_a_real_gap_stays_a_gap(waits_s):
    stream = Stream().send(*rows(np.arange(100)), every_s=1 if waits_s else 0.001)
    stream.wall_s += waits_s
    stream.send(*rows([700, 1400, 1401, 1402][: 1 if waits_s else 4]), every_s=0.001)
    assert stream.times("a")[99:101].tolist() == [99, 700]
    assert "clock_jumps" not in stream.troubles


def test_senders_with_their_own_clocks_meet_on_one_timeline():
    stream = Stream()
    for n in range(20):
        stream.send({"time_s": 50 + n, "v": n}, topic="a", every_s=0.5)
        stream.send({"time_s": 9000 + n, "v": n}, topic="b", every_s=0.25)
        stream.send(str(n), topic="c", every_s=0.25)
    assert stream.times("b/v") - stream.times("a/v") == pytest.approx(0.25)
    assert stream.times("c") - stream.times("a/v") == pytest.approx(0.5)


def test_devices_that_send_one_reading_each_have_their_own_clocks():
    stream = Stream()
    for n in range(5):
        for device, up_s in (("a", 50), ("b", 9000)):
            stream.send({"time_s": up_s + n, "device": device, "sensor": "p", "value": n})
            stream.wall_s += 0.4
    assert stream.times("b.p") - stream.times("a.p") == pytest.approx(0.5)
    assert "lined up by arrival" in stream.tally.notes[0]


@pytest.mark.parametrize(
    "stamp",
    [
        lambda n: {"timestamp": 0},
        lambda n: {"date": "2027-01-15"},
        lambda n: {"millis": 1200 + n % 3},
    ],
    ids=["never set", "only a date", "deep sleep"],
)
def test_arrival_stands_in_for_a_clock_that_stalls(stamp):
    stream = Stream().send(*(stamp(n) | {"a": n % 2} for n in range(40)), topic="x", every_s=60)
    assert stream["x/a"][-20:] == [0, 1] * 10
    assert np.diff(stream.times("x/a")[-20:]) == pytest.approx(60)
    assert any("arrival stands in" in note for note in stream.tally.notes)


def test_untimed_lines_fall_among_the_dated_ones():
    stream = Stream().send(
        {"time_s": 1.7e9, "a": 1}, {"b": 2}, {"time_s": 1.7e9 + 2, "a": 1}, every_s=1
    )
    assert stream.times("b") - 1.7e9 == pytest.approx([1])


def test_a_clock_that_is_set_after_boot_dates_the_stream():
    stream = Stream().send(*rows([5, 15, *(1.7e9 + np.arange(20, 60, 10))]), every_s=10).end()
    assert stream.intake.timeline.started_at.timestamp() == pytest.approx(1.7e9)


def test_a_log_that_is_poured_in_keeps_its_times():
    sent = [{"time_s": n, "device": d, "v": n} for n in range(100) for d in "ab"[: 1 + (n < 50)]]
    stream = Stream().send(*sent, every_s=1e-5, together=True)
    assert stream.times("b.v").tolist() == list(range(50))


def test_one_backlog_does_not_delay_the_news_of_silence_for_good():
    stream = Stream().send({"time_s": list(range(3600)), "a": list(range(3600))})
    stream.send(*rows(3600 + np.arange(30)), every_s=1)
    assert stream.intake.settled_s(stream.wall_s) > 3620


@pytest.mark.parametrize("has_start", [False, True])
def test_batches_with_a_rate_follow_on_through_jitter(has_start):
    stream, jitter_s = Stream(), np.random.default_rng(0).uniform(0, 0.03, 50)
    for n, late_s in enumerate(jitter_s):
        start = {"time_s": n / 10 + late_s} if has_start else {}
        stream.wall_s += late_s
        stream.send(start | {"rate_hz": 100, "a": list(range(10 * n, 10 * n + 10))})
        stream.wall_s -= late_s
    assert (stream["a"], stream.troubles) == (list(range(500)), {})
    assert np.diff(stream.times("a")) == pytest.approx(0.01, rel=0.31 if has_start else 1e-3)


def test_a_given_rate_times_lines_without_one():
    stream = Stream(rate_hz=50).send("a,b", *(f"{n}.5,2" for n in range(200)), every_s=1e-4)
    assert np.diff(stream.times("a")) == pytest.approx(0.02, rel=1e-3)
