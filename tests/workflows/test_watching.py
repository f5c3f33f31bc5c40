import gc
import inspect
import sys
import threading
from dataclasses import astuple, replace
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.faults.default.logs import changed, lively, log_of
from tests.faults.default.test_stored import FIRST
from tests.shocks.roads import G, log, road, tilted
from unshaken import Channel, InputError, Recording, TimeBase, Watch, check, faults, shocks
from unshaken.faults.default.learning import learn_from_itself
from unshaken.workflows.settings import ChannelSettings, Known, Settings
from unshaken.workflows.watching import BackgroundWatch, News, background

MODEL = faults.load(FIRST)
UNIX_S = 1_800_000_000
UP, AXES = (0.1, 0.4, 1), ("ax", "ay", "az")


def rig(count=3000, seed=9):
    """The machine that the stored model knows, at 10 Hz."""
    rounds = -(-count // 3000)
    there_and_back = np.r_[0:3000, 2999:-1:-1]
    rows = np.tile(there_and_back, rounds)[:count]
    load, is_on = lively(seed=seed)[rows], np.arange(count) // 400 % 2.0
    ripple = lively(seed=seed + 50)[rows] / 50
    return {"inlet": load, "outlet": 2 * load + is_on + ripple, "pump": is_on}


def pieces(recording, edges_s):
    """Chunks as a stream brings them: stamped, and without the channels that have no news."""
    edges = {t: t.index(np.r_[-np.inf, edges_s, 1e12]) for t in recording.time_bases}
    for at in range(len(edges_s) + 1):
        rows = {time: slice(*own[at : at + 2]) for time, own in edges.items()}
        times = {t: TimeBase.stamped(t.at(np.r_[r]), name=t.name) for t, r in rows.items()}
        cut = (replace(c, values=c.values[rows[c.time]], time=times[c.time]) for c in recording)
        yield recording.with_channels(c for c in cut if not np.isnan(c.values).all())


def every(step_s, recording):
    return pieces(recording, np.arange(recording.start_s, recording.end_s, step_s)[1:])


def follow(watch, chunks):
    """All the news, with the time at which each came."""
    told = [(chunk.end_s, watch.update(chunk)) for chunk in chunks]
    told.append((np.inf, watch.finish()))
    lives = {}
    for _, news in told:
        for alert in news.alerts:
            lives[alert.id] = (*lives.get(alert.id, ()), alert.stage)
    assert set(lives.values()) <= {
        ("early", "withdrawn"),
        ("early", "opened", "closed"),
        ("opened", "closed"),
    }
    assert not watch.alerts
    return told


def closed(told):
    return [fault for _, news in told for fault in news.faults("closed")]


def gathered(told, kind):
    return [item for _, news in told for item in getattr(news, kind)]


def assert_same(live, batch, tolerance=1e-6):
    live, batch = (sorted(map(astuple, own), key=lambda row: row[:3]) for own in (live, batch))
    assert len(live) == len(batch)
    for one, other in zip(live, batch, strict=True):
        assert [x for x in one if not isinstance(x, tuple)] == pytest.approx(
            [x for x in other if not isinstance(x, tuple)], abs=tolerance
        )


def conditions(watch):
    return {state.channel: state.condition for state in watch.sensors}


def bytes_in(root):
    """The size of all the data that `root` keeps alive."""
    seen, waiting = {}, [root]
    while waiting:
        item = waiting.pop()
        if id(item) not in seen and not callable(item) and not inspect.ismodule(item):
            seen[id(item)] = item
            waiting += [item.base] if isinstance(item, np.ndarray) else gc.get_referents(item)
    return sum(map(sys.getsizeof, seen.values()))


@cache
def troubled(own_clocks):
    """Faults across a block's border, blanks, a gap, and wear up to the end."""
    columns, seconds = rig(4000), np.arange(4000) / 10
    columns["outlet"][300:360] += 2
    columns["inlet"][950:1400] = columns["inlet"][950]
    columns["outlet"][[1700, 1703, 1730]] += 5
    columns["inlet"][1900:1930] = np.nan
    columns["inlet"][2100:2105] = -9999
    columns["outlet"][3300:] += np.linspace(0, 1.2, 700)
    seconds[2500:] += 7
    recording = log_of(columns, seconds=seconds)
    if own_clocks:
        recording = recording.with_channels(
            replace(c, time=TimeBase.stamped(seconds + 0.02 * i)) for i, c in enumerate(recording)
        )
    return recording, check(recording, MODEL)


@settings(max_examples=12)
@given(st.lists(st.floats(0, 410), max_size=40), st.booleans())
def test_with_a_model_the_findings_are_those_of_check_however_it_is_cut(edges_s, own_clocks):
    recording, batch = troubled(own_clocks)
    # On a clock of its own, a blank that fills a whole chunk would arrive as a gap.
    edges_s = [at_s for at_s in sorted(edges_s) if not 189 < at_s < 194]
    watch = Watch(MODEL)
    told = follow(watch, pieces(recording, edges_s))
    assert {"offset", "stuck", "spike", "dropout"} <= {fault.kind for fault in batch.faults}
    assert_same(closed(told), batch.faults)
    assert batch.forecasts
    assert_same(watch.forecasts, batch.forecasts)


def test_each_fault_is_seen_early_and_is_certain_within_the_look_ahead():
    recording, batch = troubled(False)
    watch = Watch(MODEL)
    told = follow(watch, every(0.5, recording))
    assert_same(closed(told), batch.faults)
    for kind, start_s in (("offset", 30), ("stuck", 95), ("spike", 170)):
        steps = [(at_s, a) for at_s, news in told for a in news.alerts]
        (own,) = {a.id for _, a in steps if a.stage == "closed" and a.fault.kind == kind}
        when = {alert.stage: at_s for at_s, alert in steps if alert.id == own}
        assert when["early"] - start_s < 3
        assert when["opened"] - start_s <= watch.look_ahead_s["faults"] + 0.5
    outlet = [state for state in gathered(told, "sensors") if state.channel == "outlet"]
    assert {"sound", "suspect", "faulty"} <= {state.condition for state in outlet}
    assert all((state.health == 1) == (state.condition == "sound") for state in outlet)


def test_unix_times_change_nothing():
    recording, batch = troubled(False)
    later = TimeBase.stamped(recording.time_bases[0].seconds + UNIX_S)
    told = follow(
        Watch(MODEL), every(5, recording.with_channels(replace(c, time=later) for c in recording))
    )
    shifted = [replace(f, start_s=f.start_s - UNIX_S, end_s=f.end_s - UNIX_S) for f in closed(told)]
    assert_same(shifted, batch.faults)


def test_settings_scale_ignore_limit_and_accept_as_in_check():
    recording, _ = troubled(False)
    raw = changed(recording, "outlet", recording["outlet"].values * 100)
    raw = raw.with_channels([*raw, replace(raw["pump"], name="spare")])
    rules = Settings(
        ("spare",),
        {"out*": ChannelSettings(scale=0.01, range=(-10, 10), limit=1.5)},
        (Known("inlet", "stuck", reason="known"),),
    )
    batch, watch = check(raw, MODEL, settings=rules), Watch(MODEL, settings=rules)
    told = follow(watch, every(7, raw))
    assert_same(closed(told), batch.faults)
    assert_same(watch.forecasts, batch.forecasts)
    assert gathered(told, "accepted") == list(batch.accepted) != []
    assert set(gathered(told, "not_evaluated")) == set(batch.not_evaluated)
    assert set(gathered(told, "assumptions")) == set(batch.assumptions)
    assert conditions(watch)["spare"] == "not_evaluated"


@pytest.mark.parametrize("model", [MODEL, None])
def test_a_silent_stream_is_a_dropout_at_once_and_the_same_one_when_it_resumes(model):
    recording = log_of(rig(700), seconds=np.arange(700) / 10 + 30 * (np.arange(700) >= 200))
    watch, (before, *after) = Watch(model), pieces(recording, [20, 50.05, 51])
    for chunk in every(1, before):
        watch.update(chunk)
    assert not watch.update(now_s=21).alerts
    (early,) = watch.update(now_s=23).alerts
    assert (early.stage, early.fault.kind, early.fault.start_s) == ("early", "dropout", 19.9)
    assert set(conditions(watch).values()) == {"silent"}
    later = [alert for news in map(watch.update, after) for alert in news.alerts]
    assert "silent" not in conditions(watch).values()
    if model:
        assert [(a.id, a.stage) for a in later] == [(early.id, "opened"), (early.id, "closed")]


@pytest.mark.parametrize("own_clock", [False, True])
def test_a_sensor_that_falls_silent_is_a_dropout_while_the_others_go_on(own_clock):
    recording = log_of(rig(400))
    inlet = recording["inlet"].values.copy()
    inlet[200:] = np.nan
    time = TimeBase.uniform(400, rate_hz=10) if own_clock else recording["inlet"].time
    watch = Watch(MODEL)
    for chunk in every(1, changed(recording, "inlet", inlet, time=time).crop(0, 24)):
        watch.update(chunk)
    assert [(a.fault.kind, a.fault.affected or (a.fault.channel,)) for a in watch.alerts] == [
        ("dropout", ("inlet",))
    ]
    assert conditions(watch) == {"inlet": "silent", "outlet": "sound", "pump": "not_evaluated"}


def test_a_sensor_of_the_model_that_never_comes_is_not_shown_as_sound():
    columns, watch = rig(300), Watch(MODEL)
    told = follow(watch, every(5, log_of({"inlet": columns["inlet"]})))
    assert conditions(watch) == {"inlet": "sound", "outlet": "not_evaluated"}
    assert "outlet" in {entry.channel for entry in gathered(told, "not_evaluated")}


def test_a_stream_at_another_rate_is_judged_without_the_model():
    slow = log_of({name: values[::10] for name, values in rig().items()}, rate_hz=1)
    watch = Watch(MODEL)
    told = follow(watch, every(10, slow))
    assert not closed(told)
    assert any("judged without the model" in said for said in gathered(told, "assumptions"))
    assert conditions(watch)["inlet"] == "sound"


def test_without_a_model_the_warm_up_is_judged_too_and_so_is_a_newcomer():
    columns = rig(3000) | {"late": lively(seed=4)}
    columns["inlet"][300:303] += 9
    columns["late"][:1500], columns["late"][2500:2600] = np.nan, 30
    watch = Watch(warm_up_s=60)
    told = follow(watch, every(2, log_of(columns)))
    assert [(f.channel, round(f.start_s)) for f in closed(told)] == [("inlet", 30), ("late", 250)]
    first = {s.channel: s.condition for s in told[0][1].sensors}
    assert set(first.values()) == {"learning"}
    seen_s = next(at_s for at_s, news in told for a in news.alerts if a.fault.channel == "late")
    assert seen_s < 254


def test_a_machine_that_starts_after_the_warm_up_raises_no_fault():
    ramp = np.clip((np.arange(4000) - 1500) / 200, 0, 1)
    noise = np.random.default_rng(0).normal(0, 0.01, (2, 4000))
    speed = ramp * (3 + rig(4000)["inlet"])
    columns = {"front": speed + noise[0], "rear": 2 * speed + noise[1], "flow": speed.round(3)}
    watch = Watch()
    told = follow(watch, every(1, log_of(columns)))
    assert not closed(told)
    assert len([a for a in gathered(told, "alerts") if a.stage == "early"]) <= 1
    assert set(conditions(watch).values()) == {"sound"}


def test_a_gross_fault_at_one_hertz_is_announced_within_seconds():
    columns = {name: values[::3].copy() for name, values in rig(900).items()}
    columns["outlet"][280:] = 25
    watch, recording = Watch(warm_up_s=200), log_of(columns, rate_hz=1)
    watch.update(recording.crop(0, 270))
    told = follow(watch, every(1, recording.crop(271, 300)))
    assert 280 <= next(at_s for at_s, news in told if news.faults("early")) <= 283


@cache
def ride(kind):
    """Potholes on a tilted sensor, which also spikes and sticks."""
    potholes_s = np.arange(15, 390, 31.0)
    axes = tilted(road(100, 400, potholes_s=potholes_s), UP, AXES)
    axes["az"][[12_000, 12_001, 12_300, 12_301]] += 25
    axes["az"][21_500:22_400] = axes["az"][21_500]
    axes["ax"][30_000:30_500] = np.nan
    seconds = np.arange(40_000) / 100 + 3 * (np.arange(40_000) >= 26_000)
    recording = log(axes, stamps=seconds)
    if kind == "own clocks":
        recording = recording.with_channels(
            replace(c, time=TimeBase.stamped(seconds + i / 400)) for i, c in enumerate(recording)
        )
    return recording


@cache
def models_of_a_ride():
    healthy = log(tilted(road(100, 200, potholes_s=np.arange(15, 190, 31.0)), UP, AXES), 100)
    return learn_from_itself(healthy), shocks.fit(healthy)


@pytest.mark.parametrize(("kind", "step_s"), [("even", 0.9), ("even", 77), ("own clocks", 4.3)])
def test_with_a_shock_model_the_shocks_are_those_of_check(kind, step_s):
    recording, (model, shock_model) = ride(kind), models_of_a_ride()
    batch = check(recording, model, shock_model=shock_model)
    watch = Watch(model, shock_model=shock_model)
    told = follow(watch, every(step_s, recording))
    assert len(batch.shocks) >= 11
    assert_same(gathered(told, "shocks"), batch.shocks, 1e-2)
    assert not [shock for shock in batch.shocks if 119 < shock.peak_s < 124]
    waits_s = [at_s - s.start_s for at_s, news in told[:-1] for s in news.shocks]
    assert max(waits_s) <= watch.look_ahead_s["shocks"] + step_s


def test_without_any_model_potholes_are_found_after_a_standstill():
    potholes_s = np.arange(220, 500, 31.0)
    values = road(100, 500, potholes_s=potholes_s) * np.clip(
        np.arange(-200, 300, 0.01) / 5, 0.01, 1
    )
    told = follow(Watch(), every(3, log(values + G, 100)))
    peaks_s = [shock.peak_s for shock in gathered(told, "shocks")]
    assert peaks_s == pytest.approx(potholes_s + 0.1, abs=0.3)


def test_shocks_keep_their_time_on_a_unix_clock_that_drifts():
    potholes_s = np.arange(20, 600, 50.0)
    seconds = np.arange(30_000) / 50
    stamps = UNIX_S + seconds + 0.002 * np.maximum(seconds - 100, 0)
    told = follow(Watch(), every(5, log(road(50, 600, potholes_s=potholes_s) + G, stamps=stamps)))
    peaks_s = [shock.peak_s for shock in gathered(told, "shocks")]
    assert peaks_s == pytest.approx(np.interp(potholes_s + 0.1, seconds, stamps), abs=0.25)


def test_a_finished_watch_takes_no_more():
    watch = Watch()
    assert not watch.update()
    assert not watch.finish()
    with pytest.raises(InputError, match="finished"):
        watch.update()


def test_noise_that_ends_with_a_block_is_not_faulty_until_the_next_one():
    signals = rig(2300)
    noise = np.random.default_rng(0).normal(0, np.ptp(signals["outlet"]) / 4, 40)
    signals["outlet"][982:1022] += noise
    watch, states = Watch(MODEL), {}
    for chunk in every(1, log_of(signals)):
        opened = watch.update(chunk).faults("opened")
        states[round(chunk.end_s)] = conditions(watch).get("outlet"), len(opened)
    assert sum(opened for _, opened in states.values()) == 1
    assert states[102][0] == "suspect"
    assert {states[second][0] for second in range(130, 210)} == {"sound"}


def test_noise_that_goes_on_is_never_shown_as_sound():
    signals = rig(3500)
    signals["outlet"][900:] += np.random.default_rng(0).normal(
        0, np.ptp(signals["outlet"]) / 8, 2600
    )
    told = follow(Watch(MODEL), every(1, log_of(signals)))
    later = [state for at_s, news in told if at_s > 95 for state in news.sensors]
    assert {state.condition for state in later if state.channel == "outlet"} - {"suspect"} == {
        "faulty"
    }


def test_a_sensor_that_is_faulty_at_the_end_is_not_shown_as_sound_afterwards():
    columns, watch = rig(600), Watch(MODEL)
    columns["inlet"][500:] = columns["inlet"][500]
    follow(watch, every(5, log_of(columns)))
    assert conditions(watch)["inlet"] == "faulty"


def test_shocks_do_not_wait_for_a_stream_that_has_stopped():
    watch = Watch()
    for chunk in every(10, log(road(100) + G, 100)):
        assert not watch.update(chunk).shocks
    assert len(watch.update(now_s=200).shocks) == 3
    assert not watch.finish().shocks


@pytest.mark.parametrize("model", [MODEL, None])
def test_memory_stays_flat_with_faults_coming_and_a_channel_gone_for_good(model):
    columns, watch = rig(6000), Watch(model)
    columns["outlet"][300::500] += 5
    columns["inlet"][700::900] = np.nan
    watch.update(log_of({"once": [1.0]}))

    def held_after(laps):
        for lap in laps:
            watch.update(log_of(columns, seconds=(6000 * lap + np.arange(6000)) / 10))
        return bytes_in(watch)

    before = held_after(range(5))
    assert held_after(range(5, 15)) < 1.15 * before


def test_a_clock_may_lag_the_others_by_seconds():
    (recording, batch), watch = troubled(True), Watch(MODEL)
    chunks = list(every(2, recording))
    late = [[c for c in chunk if c.name == "outlet"] for chunk in chunks]
    prompt = [[c for c in chunk if c.name != "outlet"] for chunk in chunks]
    mixed = (a + b for a, b in zip([*prompt, [], [], []], [[], [], [], *late], strict=True))
    told = follow(watch, map(recording.with_channels, mixed))
    assert not [
        a for at_s, news in told if 20 < at_s < 180 for a in news.alerts if a.fault.affected
    ]
    misread = [fault for fault in batch.faults if fault.misreads]
    assert_same([fault for fault in closed(told) if fault.misreads], misread)


@pytest.mark.parametrize("model", [MODEL, None])
@pytest.mark.parametrize("own_clocks", [False, True])
def test_a_clock_that_is_reset_is_a_fault_and_the_watch_goes_on(model, own_clocks):
    columns, watch, told = rig(4000), Watch(model), []
    columns["outlet"][3500:3550] += 9
    for first in range(0, 4000, 100):
        seconds = (np.arange(first, first + 100) + 90_000 * (first < 2000)) / 10
        chunk = log_of({n: v[first : first + 100] for n, v in columns.items()}, seconds=seconds)
        if own_clocks:
            chunk = chunk.with_channels(replace(c, time=TimeBase.stamped(seconds)) for c in chunk)
        told.append((0, watch.update(chunk)))
    found = {
        (f.channel, f.misreads, round(f.start_s)) for f in closed([*told, (0, watch.finish())])
    }
    assert {("time", False, 200), ("outlet", True, 350)} <= found


@settings(max_examples=25)
@given(st.data(), st.sampled_from([MODEL, None]))
def test_any_readings_of_any_channels_give_news(data, model):
    watch, at_s, told = Watch(model, warm_up_s=2), 0, []
    for _ in range(data.draw(st.integers(1, 5))):
        count, step_s = data.draw(st.integers(1, 60)), data.draw(st.sampled_from([0, 0.02, 0.1, 9]))
        names = data.draw(st.sets(st.sampled_from(["inlet", "outlet", "accel z"]), min_size=1))
        values = st.lists(st.floats() | st.floats(-2, 2), min_size=1, max_size=9)
        columns = {name: np.resize(data.draw(values), count) for name in sorted(names)}
        told.append(log_of(columns, seconds=at_s + step_s * np.arange(count), unit=None))
        at_s += count * step_s
    follow(watch, told)
    assert {name for chunk in told for name in chunk.names} <= set(conditions(watch))


def test_the_tails_of_noise_are_no_new_state_of_the_machine():
    noise = np.random.default_rng(0).normal(size=(4, 100_000))
    told = follow(Watch(), every(1, log_of(dict(zip("abcd", noise, strict=True)), rate_hz=1000)))
    later = [state for at_s, news in told if at_s > 63 for state in news.sensors]
    assert not later


def test_a_second_pause_joins_the_open_dropout_without_a_false_alert():
    rows, watch = np.arange(300), Watch(MODEL)
    recording = log_of(rig(300), seconds=rows / 10 + 6 * (rows >= 100) + 6 * (rows >= 150))
    alerts = []
    for at_s, chunk in enumerate(every(1, recording), 1):
        alerts += watch.update(chunk, now_s=at_s).alerts
    stages = [alert.stage for alert in (*alerts, *watch.finish().alerts) if alert.fault.affected]
    assert stages == ["early", "opened", "closed"]


@pytest.mark.parametrize("follower", [Watch, faults.Monitor])
def test_a_caller_may_refill_its_buffers(follower):
    (recording, batch), watch = troubled(False), follower(MODEL)
    table = np.array([recording.time_bases[0].seconds, *(c.values for c in recording)])
    buffer, told = np.empty((len(table), 500)), []
    for part in np.split(table, 8, axis=1):
        buffer[:] = part
        columns = dict(zip(recording.names, buffer[1:], strict=True))
        told.append((0, watch.update(log_of(columns, seconds=buffer[0]))))
    last = watch.finish()
    assert_same(closed([*told, (0, last)]) if follower is Watch else last.faults, batch.faults)


def polled(seed, unit="m"):
    """One clock, on which a slow sensor is read in the rows that the fast ones leave out."""
    columns, is_slow = rig(3000, seed), np.arange(3000) % 20 == 19
    scale = {"m": 1, "mm": 1000}[unit]
    fast = {n: np.where(is_slow, np.nan, scale * columns[n]) for n in ("inlet", "outlet")}
    slow = np.where(is_slow, scale * lively(seed=seed + 1), np.nan)
    return log_of(fast | {"level": slow}, seconds=np.arange(3000) / 10, unit=unit)


def test_single_rows_of_some_channels_in_another_unit_give_the_findings_of_check():
    model, recording = learn_from_itself(polled(3)), polled(9, "mm")
    outlet = recording["outlet"].values + 4000 * (abs(np.arange(3000) - 1030) < 40)
    recording = changed(recording, "outlet", outlet)
    batch, watch = check(recording, model), Watch(model)
    edges_s = np.r_[20, 20, np.arange(40.05, 60, 0.1), 200]
    chunks = pieces(recording, edges_s)
    told = [(0, news) for news in (*map(watch.update, chunks), watch.finish())]
    assert len(model.lanes) == 2
    assert batch.faults
    assert_same(closed(told), batch.faults)


def two_paces(seed):
    """A sensor at 400 Hz, which is context to one at 1 Hz on a clock of its own."""
    load = lively(400 * 500, seed)
    fast = Channel.uniform("fast", load, rate_hz=400, unit="V")
    slow = Channel.uniform("slow", 2 * load[220::400], rate_hz=1, unit="V", start_s=0.55)
    return Recording("log", (fast, slow))


def test_a_slow_lane_keeps_only_some_readings_of_a_fast_context():
    model, recording = learn_from_itself(two_paces(3)), two_paces(9)
    slow = recording["slow"].values + 9 * (abs(np.arange(500) - 300) < 5)
    recording, watch = changed(recording, "slow", slow), Watch(model)
    batch, empty = check(recording, model), bytes_in(watch)
    told = [(0, watch.update(chunk)) for chunk in every(37.77, recording)]
    assert bytes_in(watch) - empty < 2 * recording["fast"].values.nbytes
    assert "slow" in {fault.channel for fault in batch.faults}
    assert_same(closed([*told, (0, watch.finish())]), batch.faults)


def test_in_the_background_the_news_is_the_same():
    chunks, watch, beside = list(every(9, troubled(False)[0])), Watch(MODEL), Watch(MODEL)
    behind = BackgroundWatch(beside)
    told = [news for chunk in chunks for news in behind.update(chunk)] + behind.finish()
    assert told == [*map(watch.update, chunks), watch.finish()]


class Stalled:
    """A watch whose updates wait for `may_go`."""

    def __init__(self):
        self.may_go = threading.Event()

    def update(self, chunk, *, now_s):
        assert self.may_go.wait(60)
        if now_s is not None:
            raise InputError("no good")
        return News()


@pytest.mark.parametrize(
    ("rows", "room"), [(1, background.MOST_WAITING_CHUNKS), (background.MOST_WAITING_VALUES, 1)]
)
def test_the_background_holds_the_stream_up_only_when_too_much_is_waiting(rows, room):
    stalled, chunk = Stalled(), log_of({"inlet": np.zeros(rows)})
    behind = BackgroundWatch(stalled)
    assert not [news for _ in range(room) for news in behind.update(chunk)]
    threading.Timer(0.05, stalled.may_go.set).start()
    assert behind.update(chunk)


def test_an_error_in_the_background_reaches_the_caller():
    stalled = Stalled()
    behind = BackgroundWatch(stalled)
    behind.update(now_s=0)
    stalled.may_go.set()
    with pytest.raises(InputError, match="no good"):
        behind.finish()


@pytest.mark.parametrize("model", [MODEL, None])
def test_memory_stays_flat_with_channels_that_come_and_go(model):
    watch, columns, held = Watch(model), rig(2000), []
    for lap, names in enumerate([("inlet", "outlet"), ("outlet", "pump"), ("inlet",)] * 14):
        seconds = 200 * lap + np.arange(2000) / 10
        watch.update(log_of({name: columns[name] for name in names}, seconds=seconds))
        held.append(bytes_in(watch))
    assert max(held[21:]) < 1.15 * max(held[:21])


def test_a_sensor_that_comes_late_is_not_sound_before_it_has_been_looked_at():
    columns, watch = rig(300), Watch(MODEL)
    columns["outlet"][:203] = np.nan
    chunks = pieces(log_of(columns), [19.95, 20.45])
    told = [(watch.update(chunk), conditions(watch)["outlet"]) for chunk in chunks]
    assert [condition for _, condition in told] == ["not_evaluated", "learning", "sound"]
