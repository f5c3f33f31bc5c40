import json
import math
import re
import subprocess
import sys
from pathlib import Path

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization

import unshaken
from tests.live.broker import DeafBroker, Mosquitto, program, wait_for
from tests.live.streams import Pipe, assert_same_findings, running
from unshaken import InputError, formats, live
from unshaken.live.events import AreaState
from unshaken.live.intake.inbox import Inbox
from unshaken.live.mqtt.discovery import retained
from unshaken.live.mqtt.topics import identifier
from unshaken.web.lan import self_signed_pem
from unshaken.workflows.watching import SensorState

STATUS, FINDINGS, COUNTS = (f"unshaken/watch/{end}" for end in ("status", "findings", "counts"))
SECRET = "s3cret/pass"


def online(listener):
    return wait_for(lambda: listener.latest.get(STATUS) == "online")


def counted(listener, what):
    return json.loads(listener.latest.get(COUNTS, "{}")).get(what, 0)


def test_a_broker_killed_mid_stream_leaves_the_findings_of_check(broker, car_model, broken_drive):
    lines = list(live.replay(broken_drive, speed=math.inf))
    before, told = broker.listener(), []
    watcher = live.Watcher(car_model, on_event=told.append)
    with running(watcher, live.Broker(broker.address)) as summary:
        online(before)
        assert live.publish(lines[:2], live.Broker(broker.address)) == 2
        wait_for(lambda: before.shown("wheel speed RL") == "off")
        wait_for(lambda: counted(before, "messages") == 2)
        broker.kill()
        wait_for(lambda: any(event.text.startswith("Lost") for event in told))
        broker.start()
        after = broker.listener()
        online(after)
        assert after.entities().keys() == set(broken_drive.names)
        # A sender that was never acknowledged sends its last message again.
        live.publish([lines[1], b"{broken", *lines[2:]], live.Broker(broker.address))
        wait_for(lambda: counted(after, "messages") == len(lines) + 2)
    checked, counts = unshaken.check(broken_drive, car_model), summary.result().counts
    assert len(checked.faults) >= 3
    assert_same_findings(summary.result().faults, checked.faults)
    assert_same_findings(summary.result().shocks, checked.shocks)
    assert (counts["reconnections"], counts["malformed"]) == (1, 1)
    assert counts["repeated"] == len(json.loads(lines[1])["time_s"]) * len(broken_drive)
    wait_for(lambda: after.latest[STATUS] == "offline")
    closed = [r["kind"] for r in after.json(FINDINGS) if r.get("stage") == "closed"]
    assert "hard_over" in closed
    assert after.shown("wheel speed RL") == "unavailable"


def test_findings_made_while_the_broker_is_away_arrive(tmp_path, car_model, broken_drive):
    keeps = ("allow_anonymous true", "persistence true", f"persistence_location {tmp_path}/")
    with Mosquitto(tmp_path, *keeps) as broker:
        listener, pipe, told = broker.listener("lasting"), Pipe(), []
        broker.shut_down()
        watcher = live.Watcher(car_model, on_event=told.append)
        with running(watcher, pipe, publish_to=live.Broker(broker.address)) as summary:
            pipe.send(live.replay(broken_drive, speed=math.inf))
            wait_for(lambda: any(event.type == "fault" for event in told))
            wait_for(lambda: any(event.text.startswith("Waiting for") for event in told))
            broker.start()
            online(listener)
        wait_for(lambda: listener.latest[STATUS] == "offline")
    assert [record["text"] for record in listener.json(FINDINGS)] == [event.text for event in told]
    assert "unpublished" not in summary.result().counts


def test_what_is_not_a_reading_is_never_taken_for_one(broker):
    listener = broker.listener()
    gone = "unshaken/watch/sensors/gone/availability"
    listener.publish(gone, "online", retain=True)
    listener.publish("rig/stale", "1", retain=True).wait_for_publish()
    with running(live.Watcher(topics=live.Topics("#")), live.Broker(broker.address)) as summary:
        online(listener)
        listener.publish("rig/<b> temp", "21.5")
        wait_for(lambda: listener.shown("rig/<b> temp") in ("unknown", "unavailable"))
        wait_for(lambda: listener.latest[gone] == "offline")
        configuration = next(topic for topic in listener.latest if topic.endswith("/config"))
        listener.publish("homeassistant/status", "online")
        wait_for(lambda: len(listener.json(configuration)) == 2)
    assert [sensor.channel for sensor in summary.result().sensors] == ["rig/<b> temp"]
    assert summary.result().counts == {"messages": 2, "values": 1, "retained": 1}


def test_a_late_will_does_not_leave_a_running_watch_offline(broker):
    listener = broker.listener()
    with running(live.Watcher(), live.Broker(broker.address)):
        online(listener)
        listener.publish(STATUS, "offline", retain=True)
        wait_for(lambda: (STATUS, "offline") in listener.heard)
        online(listener)
    wait_for(lambda: listener.latest[STATUS] == "offline")


def test_a_topic_on_which_nothing_comes_is_mentioned(broker, monkeypatch):
    monkeypatch.setattr("unshaken.live.mqtt.announcer._QUIET_S", 0)
    told = []
    with running(live.Watcher(on_event=told.append), live.Broker(broker.address)):
        wait_for(lambda: any("check --topic" in event.text for event in told))


def test_a_refused_subscription_ends_the_watch(cli, monkeypatch):
    monkeypatch.setattr("unshaken.live.mqtt.connection._PATIENCE_S", 0.1)
    with DeafBroker() as deaf:
        done = cli("watch", "--no-page", "--broker", deaf.address, "--topic", "rig/#")
    assert (done.status, "does not allow reading rig/#" in done.err) == (2, True)


def test_findings_that_a_hung_broker_never_confirms_are_counted(monkeypatch):
    monkeypatch.setattr("unshaken.live.mqtt.connection._PATIENCE_S", 0.1)
    told = []
    watcher = live.Watcher(on_event=told.append)
    with (
        DeafBroker() as deaf,
        running(watcher, Pipe(), publish_to=live.Broker(deaf.address)) as end,
    ):
        wait_for(lambda: any("does not allow reading" in event.text for event in told))
        sent = len(told)
    assert end.result().counts["unpublished"] >= sent


def test_no_watch_reads_the_discovery_of_another():
    for discovery in (None, "hass"):
        topics = live.Topics("#", discovery=discovery)
        assert not topics.holds_readings("homeassistant/binary_sensor/unshaken_a/config")


def test_a_watch_that_cannot_keep_up_says_what_it_dropped(broker, monkeypatch):
    monkeypatch.setattr("unshaken.live.watcher.Inbox", lambda: Inbox(most_bytes=300))
    listener = broker.listener()
    with running(live.Watcher(), live.Broker(broker.address)) as summary:
        online(listener)
        for number in range(200):
            listener.publish("unshaken/readings/a", number)
        wait_for(lambda: counted(listener, "messages") + counted(listener, "dropped") == 200)
    counts = summary.result().counts
    assert counts["values"] + counts["dropped"] == 200
    assert any("dropped, because" in record["text"] for record in listener.json(FINDINGS))


def test_occupancy_arrives_and_a_killed_watch_leaves_its_will(broker, cli, office, office_model):
    office_model.save("site.model")
    walked = max(office.walk_labels, key=lambda label: label[0])
    office.walk.filter(office.walk["time_s"] < walked[1] - 2).write_csv("walk.csv")
    listener, access = broker.listener(), ("--broker", broker.address)
    words = [sys.executable, "-m", "unshaken", "watch", "--site", "site.model", "--no-page"]
    with subprocess.Popen([*words, *access], stdout=subprocess.DEVNULL) as process:
        try:
            online(listener)
            assert listener.shown(walked[2]) == "unavailable"
            assert cli("replay", "walk.csv", "--speed", "max", *access, "--json").json["messages"]
            wait_for(lambda: listener.shown(walked[2]) == "on")
            assert listener.entities()[walked[2]]["device_class"] == "occupancy"
        finally:
            process.kill()
    wait_for(lambda: listener.shown(walked[2]) == "unavailable")


def test_tls_with_a_password_and_a_client_certificate(tmp_path, cli, monkeypatch, broken_drive):
    for name in ("server", "stranger"):
        Path(f"{name}.pem").write_bytes(self_signed_pem([]))
    Path("client.pem").write_bytes(client_pem())
    subprocess.run([program("mosquitto_passwd"), "-c", "-b", "users", "rig", SECRET], check=True)
    Path("password").write_text(f"{SECRET}\r\n")
    settings = [f"{key} {tmp_path}/server.pem" for key in ("certfile", "keyfile")]
    settings += [f"cafile {tmp_path}/client.pem", "require_certificate true"]
    formats.write(broken_drive.crop(0, 5), "drive.csv")
    with Mosquitto(tmp_path, *settings, f"password_file {tmp_path}/users") as broker:
        access = ["--broker", f"rig@{broker.address}", "--certificate", "client.pem"]
        trusting, playing = (
            [*access, "--ca-file", "server.pem"],
            ["replay", "drive.csv", "--speed", "max"],
        )
        files = {"ca_file": "server.pem", "certificate": "client.pem"}
        told, known = [], live.Broker(broker.address, "rig", SECRET, **files)
        with running(live.Watcher(on_event=told.append), known) as summary:
            wait_for(lambda: any(e.text.startswith("Connected to mqtts://") for e in told))
            runs = [cli(*playing, *trusting, "--password-file", "password")]
            wait_for(lambda: any(event.type == "health" for event in told))
        monkeypatch.setenv("UNSHAKEN_MQTT_PASSWORD", SECRET)
        runs += [cli(*playing, *trusting), cli(*playing, *access, "--ca-file", "stranger.pem")]
        runs += [cli("watch", "--no-page", *access)]
        monkeypatch.setenv("UNSHAKEN_MQTT_PASSWORD", SECRET + "x")
        runs += [cli("watch", "--no-page", *trusting)]
    assert [run.status for run in runs] == [0, 0, 2, 2, 2]
    assert all("certificate that is not trusted" in run.err for run in runs[2:4])
    assert "refused the connection" in runs[4].err
    assert summary.result().counts["values"] == 101 * len(broken_drive)
    said = [
        repr(known),
        Path("unshaken-findings.jsonl").read_text(),
        *(r.out + r.err for r in runs),
    ]
    assert SECRET not in "".join(said)


def client_pem():
    """A key and a certificate that, unlike a server's, may be a client's."""
    pem = self_signed_pem([])
    key, old = serialization.load_pem_private_key(pem, None), x509.load_pem_x509_certificate(pem)
    plain = (
        x509.CertificateBuilder(old.subject, old.subject, key.public_key(), 1)
        .not_valid_before(old.not_valid_before_utc)
        .not_valid_after(old.not_valid_after_utc)
    )
    certificate = plain.sign(key, hashes.SHA256()).public_bytes(serialization.Encoding.PEM)
    return pem[: pem.index(b"-----BEGIN CERTIFICATE")] + certificate


@pytest.mark.parametrize(
    "address",
    [
        f"mqtts://me:{SECRET}@127.0.0.1",
        f"me:{SECRET}@127.0.0.1:1",
        f"mqtt://127.0.0.1?password={SECRET}",
        f"127.0.0.1:{SECRET}",
    ],
)
def test_a_password_in_the_address_is_refused_and_not_repeated(cli, address):
    done = cli("watch", "--no-page", "--broker", address)
    assert (done.status, "s3cret" in done.err + done.out) == (2, False)


def test_tls_is_the_default_beyond_this_computer():
    spelt = {
        "rig.example": "mqtts://rig.example:8883",
        "rig.example:1883": "mqtts://rig.example:1883",
        "mqtt://rig.example": "mqtt://rig.example:1883",
        "localhost": "mqtt://localhost:1883",
        "me@[::1]:1884": "mqtt://[::1]:1884",
    }
    assert {address: str(live.Broker(address)) for address in spelt} == spelt


@pytest.mark.parametrize(
    "wrong", [{"read": "a/#/b"}, {"read": "unshaken/rig/#"}, {"name": "a/b"}, {"name": "readings"}]
)
def test_bad_topics_are_refused(wrong):
    with pytest.raises(InputError):
        live.Topics(**wrong)


def test_names_become_ids_that_never_collide():
    names = ["a b", "a_b", "A B", "a/b", "a+b", "#", "", "温度", "湿度", "x" * 300, "x" * 299]
    ids = list(map(identifier, names))
    assert len(set(ids)) == len(names)
    assert all(re.fullmatch(r"[a-zA-Z0-9_-]{1,60}", each) for each in ids)


@pytest.mark.parametrize(
    ("entity", "state", "availability"),
    [
        (SensorState("a", "sound", 1.0), "OFF", "online"),
        (SensorState("a", "faulty"), "ON", "online"),
        (SensorState("a", "wearing", 0.4), "ON", "online"),
        (SensorState("a", "silent"), "ON", "online"),
        (SensorState("a", "suspect"), "None", "online"),
        (SensorState("a", "learning"), "None", "online"),
        (SensorState("a", "not_evaluated"), "None", "offline"),
        (AreaState("a", "on", 0.9), "ON", "online"),
        (AreaState("a", "off", 0.0), "OFF", "online"),
        (AreaState("a"), "None", "offline"),
    ],
)
def test_only_what_was_judged_sound_is_shown_as_healthy(entity, state, availability):
    told = {topic.rpartition("/")[2]: text for topic, text in retained(entity, live.Topics())}
    assert (told["state"], told["availability"]) == (state, availability)
