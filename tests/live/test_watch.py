import errno
import json
import math
import os
import pty
import resource
import signal
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import unshaken
from tests.live.broker import PATIENCE_S, wait_for
from tests.live.streams import WALL_S, Pipe, assert_same_findings, running
from unshaken import Channel, Recording, faults, formats, live, presence
from unshaken.live import appending, playing
from unshaken.live.intake.inbox import Message

UNSHAKEN = (sys.executable, "-m", "unshaken")


def records(path):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


def played(log):
    return list(live.replay(log, speed=math.inf))


def test_a_replay_through_the_commands_finds_what_check_does(cli, car_model, broken_drive):
    formats.write(broken_drive, "drive.csv")
    lines = cli("replay", "drive.csv", "--speed", "max").out
    watched = cli("watch", "--model", car_model, "--port", 0, "--json", stdin=lines)
    checked = cli("check", "drive.csv", "--model", car_model, "--no-report", "--json")
    expected = checked.json["recordings"][0]["faults"]
    assert {fault["kind"] for fault in expected} >= {"stuck", "dropout", "hard_over"}
    closed = [r for r in records("unshaken-findings.jsonl") if r.get("stage") == "closed"]
    for found in (watched.json["faults"], closed):
        assert_same_findings(found, expected)
    keys = {r["type"]: set(r) for r in records("unshaken-findings.jsonl")}
    common = {"format_version", "type", "run", "at", "text"}
    assert keys["fault"] == common | {"id", "stage", *expected[0]}
    assert keys["health"] == common | {"channel", "condition", "health", "reason"}
    assert watched.status == 0
    assert "Open http://127.0.0.1:" in watched.err


def test_mixed_rates_find_what_check_does(broken_drive):
    def slowed(drive):
        slow = drive["wheel speed RL"]
        own = Channel.uniform(slow.name, slow.values[::4], rate_hz=5, unit=slow.unit)
        own = replace(own, time=replace(own.time, name="slow time"))
        return drive.with_channels(own if c is slow else c for c in drive)

    healthy = faults.simulate_drive(600, rate_hz=20, seed=1)
    model = faults.fit([slowed(healthy.with_channels(healthy[n] for n in broken_drive.names))])
    drive = slowed(broken_drive)
    summary, checked = live.Watcher(model).run(played(drive)), unshaken.check(drive, model)
    assert checked.faults
    assert_same_findings(summary.faults, checked.faults)
    assert_same_findings(summary.shocks, checked.shocks)


def test_without_a_model_it_learns_and_then_finds(cli, broken_drive):
    done = cli("watch", "--no-page", "--warm-up", 50, stdin=b"\n".join(played(broken_drive)))
    assert "steering angle: dropout from 130 s" in done.out
    assert "Watched 5 min: " in done.out


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_closes_open_findings_and_the_files(tmp_path, car_model, broken_drive, number):
    words = ["watch", "--model", car_model, "--no-page", "--json", "--record", "log.csv"]
    with subprocess.Popen(
        [*UNSHAKEN, *words], cwd=tmp_path, stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as process:
        process.stdin.write(b"\n".join([*played(broken_drive), b""]))
        process.stdin.flush()
        log = tmp_path / "log.csv"
        wait_for(lambda: log.exists() and b"\n299.95," in log.read_bytes())
        process.send_signal(number)
        process.send_signal(signal.SIGINT)  # as when a wrapper passes it on
        summary = json.loads(process.stdout.read())
        assert process.wait(PATIENCE_S) == 0
    written = records(tmp_path / "unshaken-findings.jsonl")
    last = {r["id"]: r for r in written if r["type"] == "fault"}
    assert {r["stage"] for r in last.values()} <= {"closed", "withdrawn"}
    assert ("hard_over", 299.95) in [(r["kind"], round(r["end_s"], 2)) for r in last.values()]
    assert written[-1]["values"] == summary["counts"]["values"]


def test_a_recording_of_mixed_and_late_channels_is_read_back(tmp_path):
    rng = np.random.default_rng(0)
    channels = [
        Channel.uniform('=fast, pipe 5"', rng.normal(size=3000).cumsum(), rate_hz=10, unit="m/s²"),
        Channel.uniform("slow", np.r_[np.nan, rng.normal(size=299).cumsum()], rate_hz=1),
        Channel.uniform("late", rng.normal(size=1000), rate_hz=5, unit="%", start_s=100),
    ]
    earlier = tmp_path / "rig.csv"
    earlier.write_text("an earlier recording")
    summary = live.Watcher(record=earlier).run(played(Recording("", channels)))
    assert (summary.written, earlier.read_text()) == (
        (tmp_path / "rig-2.csv",),
        "an earlier recording",
    )
    assert ",\"'=fast" in summary.written[0].read_text()
    back = unshaken.read(summary.written[0])
    for channel in channels:
        np.testing.assert_array_equal(back[channel.name].values, channel.values)
        assert back[channel.name].time.seconds == pytest.approx(channel.time.seconds)
        assert back[channel.name].unit == channel.unit
    assert {sensor.name for sensor in faults.fit([back]).sensors} == set(back.names)


def test_a_model_learnt_from_a_recording_fits_the_stream(cli, broken_drive):
    drive = broken_drive.crop(140, 265)
    rows = zip(drive.channels[0].time.seconds + 1.7e9, *(c.values for c in drive), strict=True)
    keys = ["time", *(f"{c.name} [{c.unit}]" for c in drive)]
    lines = "\n".join(json.dumps({"device": "car"} | dict(zip(keys, r, strict=True))) for r in rows)
    assert cli("watch", "--no-page", "--record", "car.csv", stdin=lines).status == 0
    assert cli("faults", "fit", "car.csv", "--out", "car.model").status == 0
    judged = cli("watch", "--no-page", "--model", "car.model", "--json", stdin=lines).json
    assert {sensor["channel"] for sensor in judged["sensors"]} == {f"car.{n}" for n in drive.names}
    assert "sound" in {sensor["condition"] for sensor in judged["sensors"]}
    assert unshaken.read("car.csv").started_at.isoformat() == judged["started_at"]


def test_a_recording_can_be_read_while_it_is_written(tmp_path):
    """What is on disk at any moment is what a kill would leave."""
    pipe, log = Pipe(), tmp_path / "rig.csv"
    with running(live.Watcher(record=log), pipe):
        pipe.send(json.dumps({"time_s": n, "a": n * n}) for n in range(50))
        wait_for(lambda: log.exists() and log.read_text().count("\n") == 51)
        assert unshaken.read(log)["a"].values.tolist() == [n * n for n in range(50)]


def test_occupancy_equals_locate_and_the_record_equals_the_log(tmp_path, office, office_model):
    log = office.log.filter(pl.col("time_s") < 200).filter(
        (pl.col("time_s") < 60) | (pl.col("time_s") > 150) | (pl.col("tx") != office.log["tx"][0])
    )
    log.write_csv(tmp_path / "log.csv")
    told = []
    watcher = live.Watcher(site=office_model, record=tmp_path / "again.csv", on_event=told.append)
    watcher.run(played(tmp_path / "log.csv"))
    located = unshaken.locate(office_model, log, lateness_s=0.5)
    changes = [event.details for event in told if event.type == "occupancy"]
    assert {"on", "off"} <= {change["state"] for change in changes}
    expected = located.steps.switches().rows()
    assert [(c["time_s"], c["area"], c["state"]) for c in changes] == expected
    links = [e.details for e in told if e.type == "fault" and e.details["stage"] == "closed"]
    assert sorted(link["channel"] for link in links) == sorted(
        f.channel for f in located.link_faults
    )
    again = presence.read_log(tmp_path / "again.csv")
    assert (
        again.select("time_s", "tx", "rx", "rssi_dbm").rows()
        == log.select(again.columns[:4]).rows()
    )


def test_the_summary_names_who_is_in(cli, office, office_model):
    office_model.save("site.model")
    _, end_s, area = max(office.walk_labels)
    lines = played(office.walk.filter(pl.col("time_s").is_between(end_s - 30, end_s - 2)))
    done = cli("watch", "--no-page", "--site", "site.model", stdin=b"\n".join(lines))
    assert area in done.out.partition("Occupied at the end: ")[2]


def test_a_reader_that_has_gone_does_not_end_the_watch(cli, monkeypatch):
    def gone(text):
        raise BrokenPipeError

    monkeypatch.setattr("unshaken.cli.terminal.note", gone)
    assert cli("watch", "--no-page", "--json", stdin='{"a": 1}').json["counts"]["values"] == 1


def test_silence_makes_areas_unavailable(office, office_model):
    told = []
    watcher = live.Watcher(site=office_model, on_event=told.append)
    for line in played(office.log.filter(pl.col("time_s") < 30)):
        watcher.take([Message(line, "", WALL_S)], WALL_S)
    watcher.take([], WALL_S + 100)
    last = {e.details["area"]: e.details["state"] for e in told if e.type == "occupancy"}
    assert last == dict.fromkeys(office_model.site.area_names, "unavailable")


@contextmanager
def room_for(size):
    """Files cannot grow past `size`, as on a disk that is full."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def test_a_full_disk_tears_no_record_and_loses_none(tmp_path):
    path, complaints = tmp_path / "findings.jsonl", []
    journal, written = (
        appending.Journal(path, complaints.append),
        [b"%d" % n * 40 for n in range(5)],
    )
    with room_for(100):
        for record in written:
            journal.write([record])
    assert (path.read_bytes(), journal.unwritten) == (b"\n".join([*written[:2], b""]), 3)
    journal.write([])
    journal.close()
    assert path.read_bytes().split() == written
    assert set(complaints) == {f"cannot write {path}: File too large; the watch goes on"}


def test_a_full_disk_gives_one_line_and_the_findings_still_show(cli, monkeypatch, broken_drive):
    def full(self, lines):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(appending.Appender, "_write", full)
    done = cli("watch", "--no-page", "--warm-up", 50, stdin=b"\n".join(played(broken_drive)))
    assert [line for line in done.err.splitlines() if "error" in line] == [
        "error: cannot write unshaken-findings.jsonl: No space left on device; the watch goes on"
    ]
    assert (done.status, "dropout from 130 s" in done.out) == (2, True)
    assert "findings never written" in done.out
    assert "Wrote" not in done.out


def test_two_watches_share_a_findings_file(tmp_path):
    path = tmp_path / "findings.jsonl"
    first, second, third = (appending.Journal(path, pytest.fail) for _ in range(3))
    first.close()
    for journal, record in ((second, b"2"), (third, b"3"), (second, b"4")):
        journal.write([record])
    second.close()
    third.close()
    assert path.read_bytes() == b"2\n3\n4\n"


def test_findings_of_the_first_format_are_kept_and_added_to(cli):
    stored = Path(__file__).parent / "stored" / "findings-1.jsonl"
    Path("found.jsonl").write_bytes(stored.read_bytes())
    assert cli("watch", "--no-page", "--out", "found.jsonl", stdin='{"a": 1}').status == 0
    assert Path("found.jsonl").read_bytes().startswith(stored.read_bytes())
    assert len({record["run"] for record in records("found.jsonl")}) == 2


def test_a_serial_port_is_read_though_it_is_a_terminal(tmp_path):
    device, port = pty.openpty()
    words, log = ["watch", "--no-page", "--record", "log.csv"], tmp_path / "log.csv"
    with subprocess.Popen([*UNSHAKEN, *words], cwd=tmp_path, stdin=port) as process:
        try:
            os.write(device, b"ax:0.25\r\n")
            wait_for(lambda: process.poll() or (log.exists() and "ax,0.25" in log.read_text()))
        finally:
            process.terminate()
    os.close(device)
    os.close(port)
    assert process.returncode == 0


def test_numbered_senders_read_back_under_their_live_names(tmp_path):
    rows = ({"time_s": n, "node": node, "value": n} for n in range(9) for node in (1, 2))
    summary = live.Watcher(record=tmp_path / "rig.csv").run(map(json.dumps, rows))
    assert {s.channel for s in summary.sensors} == set(unshaken.read(tmp_path / "rig.csv").names)


def test_findings_are_appended_after_a_cut_line_and_never_to_another_file(cli):
    Path("found.jsonl").write_text('{"format_version": 1, "ty')
    cli("watch", "--no-page", "--out", "found.jsonl", stdin='{"a": 1}')
    cut, *rest = Path("found.jsonl").read_text().splitlines()
    assert cut.endswith('"ty')
    assert [json.loads(line)["format_version"] for line in rest] == [1] * len(rest)
    Path("log.csv").write_text("time,a\n")
    refused = cli("watch", "--no-page", "--out", "log.csv", stdin='{"a": 1}')
    assert (refused.status, Path("log.csv").read_text()) == (2, "time,a\n")


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["watch", "--no-page"], "without any reading; 1 message could not be read"),
        (["watch", "--topic", "a"], "need --broker"),
        (["watch", "--on", "0.9"], "need --site"),
        (["watch", "--user", "me"], "--user needs --broker"),
        (["watch", "--no-page", "--record", "log.parquet"], "end its name with .csv"),
        (["watch", "--lateness", "-1"], "it must be 0 to 60 s"),
        (["watch", "--site", "site.toml"], "add --record"),
        (["watch", "--model", "site.toml"], "site.toml"),
        (["replay", "site.toml", "--speed", "fast"], "neither a number nor `max`"),
        (["replay", "nothing.csv"], "no such file"),
    ],
)
def test_bad_usage_is_named(cli, words, said):
    presence.office_floor(1).save("site.toml")
    done = cli(*words, stdin="hello\n")
    assert (done.status, said in done.err) == (2, True), done.err


def test_replay_keeps_time_and_leaves_positions_out(monkeypatch):
    now_s = [0.0]
    monkeypatch.setattr(playing, "time", type("Time", (), {}))
    playing.time.monotonic = lambda: now_s[0]
    playing.time.sleep = lambda seconds: now_s.__setitem__(0, now_s[0] + seconds)
    place = Channel.uniform("Latitude", 48 + np.arange(600) * 1e-6, rate_hz=10)
    drive = Recording("", [replace(place, name="speed", values=np.arange(600.0)), place])
    sent = []
    for line in live.replay(drive, speed=4):
        message = json.loads(line)
        assert now_s[0] == pytest.approx(message["time_s"][-1] / 4)
        (speed,) = message["channels"]
        sent += speed["values"]
    assert sent == list(range(600))
    assert b"Latitude" in next(live.replay(drive, positions=True))
