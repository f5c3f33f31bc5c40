import io
import json
import math
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.live.streams import WALL_S, Stream
from unshaken.live.intake.inbox import Inbox, Message
from unshaken.live.intake.lines import read_in_background
from unshaken.live.limits import MAX_CHANNELS, MAX_MESSAGE_BYTES

TIMES, A, B = [0.0, 0.1, 0.2, 0.3], [1.5, 2.5, 3.5, 4.5], [9.0, 8.0, 7.0, 6.0]
ROWS = list(zip(TIMES, A, B, strict=True))
OBJECTS = [{"time": t, "a": a, "b": b} for t, a, b in ROWS]
CSV = [f"{t},{a},{b}" for t, a, b in ROWS]
DESCRIBED = [{"name": "a", "values": A}, {"name": "b", "values": B}]
FORMS = {
    "objects": OBJECTS,
    "numbers as text": [{key: str(cell) for key, cell in row.items()} for row in OBJECTS],
    "milliseconds": [{"time_ms": 1000 * t, "a": a, "b": b} for t, a, b in ROWS],
    "an envelope": [{"ts": t, "values": {"a": a, "b": b}} for t, a, b in ROWS],
    "a list of objects": [OBJECTS],
    "objects under a key": [{"samples": OBJECTS[:2]}, {"samples": OBJECTS[2:]}],
    "columns": [{"t": TIMES, "a": A, "b": B}],
    "rows": [{"columns": ["time", "a", "b"], "rows": ROWS}],
    "start and rate": [
        {"start": 0, "rate_hz": 10, "a": A[:2], "b": B[:2]},
        {"start": 0.2, "rate_hz": 10, "a": A[2:], "b": B[2:]},
    ],
    "a step": [{"time_s": 0, "dt_ms": 100, "a": A, "b": B}],
    "one reading each": [
        {"time": row["time"], "sensor": name, "value": row[name]}
        for row in OBJECTS
        for name in "ab"
    ],
    "replay's": [{"time_s": TIMES, "channels": DESCRIBED}],
    "csv": ["time,a,b", *CSV],
    "csv after noise": ["rst:0x1 (POWERON_RESET)", "ready", "time,a,b", *CSV],
    "csv with its header again": ["time,a,b", *CSV[:2], "time,a,b", *CSV[2:]],
    "csv with decimal commas": [
        line.replace(",", ";").replace(".", ",") for line in ["t,a,b", *CSV]
    ],
    "long csv": ["time,signal,value", *(f"{r['time']},{n},{r[n]}" for r in OBJECTS for n in "ab")],
    "csv with remarks": ["# rig 4", "time,a,b", *CSV, '{"status": "done"}'],
    "pairs": [f"time:{t}, a:{a}, b:{b}" for t, a, b in ROWS],
}


@pytest.mark.parametrize("together", [False, True])
@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_channels(form, together):
    stream = Stream().send(*FORMS[form], together=together)
    assert (stream.names, stream["a"], stream["b"]) == (["a", "b"], A, B)
    assert stream.troubles.keys() <= {"without_readings"}
    assert stream.times("b") == pytest.approx(TIMES)


@pytest.mark.parametrize(
    "spell",
    [
        lambda t: 1.7e9 + t,
        lambda t: round((1.7e9 + t) * 1e3),
        lambda t: round((1.7e9 + t) * 1e6),
        lambda t: 1_700_000_000 * 10**9 + round(t * 1e9),
        lambda t: f"2023-11-14T22:13:{20 + t:06.3f}Z",
        lambda t: f"2023-11-14T23:13:{20 + t:04.1f}+01:00",
        lambda t: f"14.11.2023 22:13:{20 + t:06.3f}",
    ],
)
def test_calendar_times_in_any_unit(spell):
    stream = Stream().send(*({"timestamp": spell(t), "a": a} for t, a, _ in ROWS))
    assert stream.times("a") - 1.7e9 == pytest.approx(TIMES, abs=1e-6)
    assert stream.intake.timeline.started_at.isoformat() == "2023-11-14T22:13:20+00:00"


def test_the_pace_of_arrival_tells_milliseconds_since_boot():
    stream = Stream().send(*({"t": 5000 + 20 * n, "a": n} for n in range(100)), every_s=0.02)
    assert np.diff(stream.times("a")) == pytest.approx(0.02)
    assert "milliseconds" in stream.tally.notes[0]


def test_a_temperature_called_t_is_not_the_time():
    readings = [21.5, 21.4, 21.6, 21.3, 21.5, 21.2]
    stream = Stream().send(*({"t": t, "p": n} for n, t in enumerate(readings)), every_s=1)
    assert stream.times("p") == pytest.approx(WALL_S + np.arange(1, 7))
    told = Stream(time="arrival").send(*({"t": t} for t in readings))
    assert told["t"] == readings


def test_one_value_per_topic_is_stamped_on_arrival():
    stream = Stream("rig/").send("21.5", "nan", "22", topic="rig/oil/temp", every_s=2)
    stream.send("3.1 bar", topic="rig/p").send("ON", "off", topic="rig/pump").send("7", topic="rig")
    assert stream.names == ["oil/temp", "p", "pump", "rig"]
    assert stream.times("oil/temp") == pytest.approx(WALL_S + np.array([2, 4, 6]))
    assert (stream.signals["p"].unit, stream["pump"]) == ("bar", [1, 0])
    assert stream.troubles == {"missing": 1}


def test_names_and_units_of_nested_fields():
    message = {
        "Time": "2024-02-24T22:20:38",
        "device": "left",
        "imu": {"accel": [1, 2, 3], "temp": {"value": 30, "unit": "°C"}},
        "speed [km/h]": 50,
        "p": 2,
        "state": "idle",
        "message_id": "9f2c",
        "units": {"p": "bar", "imu.accel": "g"},
    }
    stream = Stream("tele/", units={"*accel[2]": "m/s2"}).send(message, topic="tele/car").end()
    assert {name: signal.unit for name, signal in stream.signals.items()} == {
        "car/left.imu.accel[0]": "g",
        "car/left.imu.accel[1]": "g",
        "car/left.imu.accel[2]": "m/s2",
        "car/left.imu.temp": "°C",
        "car/left.speed": "km/h",
        "car/left.p": "bar",
    }


def test_a_channel_keeps_its_first_unit():
    stream = Stream().send({"time_s": 0, "v [m/s]": 1}, {"time_s": 1, "v [km/h]": 36})
    assert stream["v"] == pytest.approx([1, 10])


def test_a_field_left_out_is_slower_and_a_null_is_missing():
    rows = [{"time_s": n, "fast": n} | ({} if n % 3 else {"slow": n or None}) for n in range(7)]
    stream = Stream().send(*rows, together=True)
    assert (stream["fast"], stream.times("slow").tolist()) == (list(range(7)), [0, 3, 6])
    assert stream.troubles == {"missing": 1}
    assert stream.clocks["fast"] != stream.clocks["slow"]


def test_a_number_beside_a_batch_is_one_reading():
    stream = Stream().send({"time": TIMES, "a": A, "battery": 3.7})
    assert (stream["a"], stream["battery"]) == (A, [3.7])


def test_a_new_header_starts_a_new_table():
    first = [f"{n},{n},0" for n in range(60)]
    stream = Stream().send("time,a,b", *first, "time,b,a", "60,0,60", "61,0,61")
    assert stream["a"] == list(range(62))


def test_radio_readings_with_and_without_their_nodes():
    stream = Stream(tx="router")
    stream.send({"time_s": 1.5, "tx": "a", "rx": "b", "movement": 0.5, "channel": 11})
    stream.send({"time_s": 1.6, "movement": 0.25, "state": "idle"}, topic="home/espectre/node1")
    stream.send({"time_s": 1.7, "tx": "a", "rx": "b", "rssi": -60}).end()
    assert stream.radio == [(1.5, "a", "b", 0.5, "11"), (1.6, "router", "node1", 0.25, None)]
    assert (stream.names, stream.troubles) == ([], {"malformed": 1})


@pytest.mark.parametrize(
    ("payload", "trouble"),
    [
        (b'{"a": 1', "malformed"),
        (b"\xff\xfe\x00\x01", "malformed"),
        (b"[" * 100_000, "malformed"),
        (b'{"a":' * 30 + b"1" + b"}" * 30, "malformed"),
        (b'{"a": "' + b"x" * MAX_MESSAGE_BYTES + b'"}', "malformed"),
        ({"time": [1, 2], "a": [1]}, "malformed"),
        ({"a": list(range(100))}, "malformed"),
        ({"rate_hz": 0, "a": [1, 2]}, "malformed"),
        ({"columns": ["time", "a"], "rows": [[1, 2], [3]]}, "malformed"),
        ({"time_s": 3, "channels": [{"name": "a", "values": [1]}]}, "malformed"),
        ({"x" * 1000: 1}, "malformed"),
        ({"time_s": "soon", "a": 1}, "mistimed"),
        ({"time_s": 1e300, "a": 1}, "mistimed"),
        ({"state": "idle"}, "without_readings"),
        ("online", "without_readings"),
        ("", "without_readings"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_message_costs_only_itself(payload, trouble):
    stream = Stream("rig/").send({"time_s": 0, "a": 1}, payload, {"time_s": 1, "a": 2}, topic="rig")
    assert (stream["a"], stream.troubles) == ([1, 2], {trouble: 1})


def test_bad_lines_of_csv_cost_only_themselves():
    good = [f"{n},{n}.5,1" for n in range(60)]
    stream = Stream().send("time,a,b", *good, "60,1", "Guru Meditation", "61,1,2,3", "62,ERR,1")
    assert stream["a"][:60] == [n + 0.5 for n in range(60)]
    assert math.isnan(stream["a"][60])
    assert stream.troubles["malformed"] == 3


_KEYS = "time t a value values unit units rate_hz start columns rows channels name tx rx rssi id"
_JSON = st.recursive(
    st.none()
    | st.booleans()
    | st.floats()
    | st.integers()
    | st.sampled_from(["", "1,5", "x", "1:00"]),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from([*_KEYS.split(), "", "\ud800"]), inner, max_size=5)
    ),
)


@given(st.lists(_JSON, min_size=20, max_size=40), st.sampled_from(["", "rig"]), st.booleans())
def test_no_json_can_stop_the_intake(documents, topic, together):
    stream = Stream().send(*map(json.dumps, documents), topic=topic, together=together).end()
    assert stream.tally.counts["messages"] == len(documents)
    for name in stream.names:
        assert (np.diff(stream.times(name)) >= 0).all()
        assert name.encode()


def test_retained_messages_are_not_readings():
    stream = Stream().send("1", topic="a", retained=True).send("2", topic="a")
    assert (stream["a"], stream.troubles) == ([2], {"retained": 1})


def test_channels_are_limited():
    stream = Stream().send({f"c{n}": 1 for n in range(MAX_CHANNELS)}, {"one more": 1, "c0": 2})
    assert (len(stream.names), stream["c0"]) == (MAX_CHANNELS, [1, 2])
    assert stream.troubles == {"over_limit": 1}


def test_ever_new_devices_take_no_more_memory():
    stream, held = Stream().send({f"c{n}": 1 for n in range(MAX_CHANNELS)}), []
    tracemalloc.start()
    for first in (0, 100):
        sent = ({"device": f"d{first + n}" * 25_000, "v": 1} for n in range(100))
        stream.send(*sent, together=True)
        held.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert max(held) < 5e6


def test_a_full_inbox_drops_the_oldest_and_says_how_many():
    inbox = Inbox(most_bytes=5000)
    for number in range(10):
        inbox.offer(Message(b"%d" % number * 1000))
    taken, dropped = inbox.take(0)
    assert ([message.payload[:1] for message in taken], dropped) == ([b"6", b"7", b"8", b"9"], 6)


def test_a_pipe_waits_and_loses_nothing():
    lines = [b"%d" % number for number in range(30_000)]
    endless = b"x" * (3 * MAX_MESSAGE_BYTES)
    inbox, taken = Inbox(most_bytes=1), []
    read_in_background(io.BytesIO(b"\r\n".join([*lines, endless, b"last"])), inbox)
    while len(inbox) or not inbox.is_closed:
        taken += inbox.take(1)[0]
    assert [message.payload for message in taken[:-2]] == lines
    assert MAX_MESSAGE_BYTES < len(taken[-2].payload) < 2 * MAX_MESSAGE_BYTES
    assert (np.diff([message.arrived_s for message in taken]) > 0).all()
