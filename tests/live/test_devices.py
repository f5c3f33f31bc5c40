"""Messages in the shapes that common firmware, apps and sketches send."""

import pytest

from tests.live.streams import WALL_S, Stream
from unshaken.live.intake.pairs import pairs_of

COUNT = range(3)


def channels(*payloads, **sending):
    stream = Stream("home/").send(*payloads, every_s=1, **sending)
    return {name: stream[name] for name in stream.names}


def test_tasmota_serial_numbers_are_no_readings():
    sent = (
        {
            "Time": f"2024-02-24T22:20:0{n}",
            "DS18B20": {"Id": "01144E12", "Temperature": n},
            "Motor": {"Id": 2},
            "TempUnit": "C",
        }
        for n in COUNT
    )
    assert channels(*sent, topic="home/tank") == {
        "tank/DS18B20.Temperature": [0, 1, 2],
        "tank/Motor.Id": [2, 2, 2],
    }


def test_sensor_logger():
    def message(n):
        stamps = [int(WALL_S) * 10**9 + (2 * n + k) * 5 * 10**8 for k in range(2)]
        payload = [{"name": "gyroscope", "time": t, "values": {"x": n}} for t in stamps]
        return {"messageId": n, "sessionId": "9e1a", "deviceId": "d3f", "payload": payload}

    assert channels(*map(message, COUNT)) == {"d3f.gyroscope.x": [0, 0, 1, 1, 2, 2]}


@pytest.mark.parametrize("key", ["mac", "mac_address", "room", "location", "serial", "clientId"])
def test_devices_on_one_topic_are_kept_apart(key):
    sent = ({key: name, "p": n + up} for n in COUNT for name, up in (("a", 0), ("b", 10)))
    assert channels(*sent) == {"a.p": [0, 1, 2], "b.p": [10, 11, 12]}


def test_numbered_radio_thermometers_and_senml_are_kept_apart():
    sent = [{"model": "Acurite", "id": number, "temp": number} for number in (7, 8)]
    assert channels(*sent) == {"Acurite.7.temp": [7], "Acurite.8.temp": [8]}
    assert channels([{"n": "oil", "v": 1}, {"n": "air", "v": 2}]) == {"air.v": [2], "oil.v": [1]}


def test_coordinates_never_become_a_name():
    assert channels({"location": "48.1372,11.5756", "p": 1}) == {"p": [1]}


def test_listed_sensors_go_by_name_in_any_order():
    listed = [{"name": "a", "value": 1}, {"name": "b", "value": 2}]
    found = channels({"probes": listed}, {"probes": listed[::-1]})
    assert found == {"probes.a": [1, 1], "probes.b": [2, 2]}


def test_timed_samples_under_any_key_are_batches():
    sent = {key: [{"t": n / 10, "x": n * size} for n in COUNT] for size, key in enumerate("ab", 1)}
    assert channels(sent) == {"a.x": [0, 1, 2], "b.x": [0, 2, 4]}


@pytest.mark.parametrize("name", ["step_count", "interval"])
def test_a_reading_beside_a_vector_is_not_its_step(name):
    assert channels({"g": [1, 2], name: 1000}) == {"g[0]": [1], "g[1]": [2], name: [1000]}


@pytest.mark.parametrize("name", ["t", "T", "hr", "min"])
def test_a_reading_that_is_named_like_a_time_stays_a_reading(name):
    found = channels(*({name: 21 + n, "h": 40} for n in range(6)))
    assert found == {name: [21, 22, 23, 24, 25, 26], "h": [40] * 6}


def test_numbers_beside_a_value_are_kept_or_named():
    assert channels({"device": "a", "value": 1, "battery": 3}) == {"a": [1], "a.battery": [3]}
    stream = Stream().send({"time_s": 1, "uptime": 9, "sensor": "a", "value": 1, "rssi": -60})
    assert stream.tally.notes == ["Not taken as readings: uptime, rssi."]


@pytest.mark.parametrize(
    ("line", "pairs"),
    [
        ("ax:.5,ay:-1e-3\taz:ovf", {"ax": ".5", "ay": "-1e-3", "az": "ovf"}),
        ("a=1 g=2", {"a": "1", "g": "2"}),
        ("X: 0.1 Y: 9.8 m/s^2", {"X": "0.1", "Y [m/s^2]": "9.8"}),
        ("Humidity: 40.0%  Air temp: 20.5°C", {"Humidity [%]": "40.0", "Air temp [°C]": "20.5"}),
        ("Temperature = 21.00 *C", {"Temperature [°C]": "21.00"}),
        ("Sensor 1: 23, Sensor 2: 24;", {"Sensor 1": "23", "Sensor 2": "24"}),
        ("load:0x3fff0030,len:1184", None),
        ("IP address: 192.168.1.20", None),
        ("Started: 12:30", None),
        ("Retry: 3 of many", None),
        ("Mon 12:00:01,1,2", None),
    ],
)
def test_pairs_as_sketches_print_them(line, pairs):
    assert pairs_of(line.encode()) == pairs


def test_a_sketch_with_a_line_for_each_sensor():
    lines = (line for n in COUNT for line in (f"Pressure = 101{n} hPa", f"Heat = 2{n} *C", "---"))
    assert channels("BME280 test", *lines) == {"Heat": [21, 22], "Pressure": [1011, 1012]}


def test_a_title_above_csv_is_no_reading():
    assert channels("Sample rate: 1 Hz", "time,a", "0,5", "1,6", "2,7") == {"a": [5, 6, 7]}
