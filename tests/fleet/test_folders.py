"""`check FOLDER`, with the work done in this process."""

import errno
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import unshaken
from tests.fleets import van_columns, write_van, write_worn_van
from tests.logs import write_log
from unshaken.fleet import job, recipe, work
from unshaken.fleet.records import Record
from unshaken.models.file import ModelFile, save_model


@pytest.fixture(autouse=True)
def checked(monkeypatch):
    """The names of the logs that were checked."""
    names = []

    def run(one):
        names.append(Path(one.source).name)
        return job.run(one)

    monkeypatch.setattr(work, "_MOST_LOGS_HERE", 100)
    monkeypatch.setattr(work, "run", run)
    return names


@pytest.fixture
def logs(cli):
    for seed, name in enumerate(("red/a.csv", "red/b.csv", "blue/c.csv")):
        write_van(Path("logs", name), seed)
    return Path("logs")


def test_a_drift_too_slow_for_one_log_reaches_every_output(cli):
    write_worn_van(Path("logs/van 7"))
    ran = cli("check", "logs", "--out", "out", "--fail-on", "forecast")
    assert ran.status == 1
    assert "8 recordings: 8 sound" in ran.out
    assert "1 of 3 sensors followed across drives is drifting" in ran.out
    assert "van 7 fails --fail-on: wheel A is drifting" in ran.err
    printed = cli("check", "logs", "--out", "out", "--fail-on", "fault", "--json")
    assert printed.status == 0
    assert list(printed.json) == ["recordings", "errors", "vehicles"]
    assert json.loads(Path("out/findings.json").read_text()) == {"format_version": 1} | printed.json
    (vehicle,) = printed.json["vehicles"]
    trend = vehicle["trends"][0]
    assert (vehicle["ordered_by"], trend["channel"]) == ("dates in names", "wheel A")
    assert trend["bias"] == pytest.approx(10.5, abs=0.2)
    assert trend["drift"]["drives_left"] == pytest.approx((trend["limit"] - 10.5) / 1.5, abs=0.3)
    (row,) = pl.read_parquet("out/findings.parquet").to_dicts()
    assert (row["vehicle"], row["type"], row["kind"]) == ("van 7", "trend", "drift")
    assert str(row["fails_on"]) == trend["drift"]["fails_on"]

    Path("logs/van 7/unshaken.toml").write_text(
        '[[accept]]\nchannel = "wheel a"\nkind = "forecast"'
    )
    accepted = cli("check", "logs", "--out", "out", "--fail-on", "forecast")
    assert (accepted.status, "No new drift" in accepted.out) == (0, True)
    assert pl.read_parquet("out/findings.parquet").is_empty()


def test_each_log_gets_the_result_that_it_gets_alone(cli):
    files = write_log(Path("b.csv"), seconds=60), write_van(Path("a.csv"))
    together = cli("check", *files, "--out", "out", "--json").json["recordings"]
    shown = cli("check", *files, "--out", "out").out
    for file, recording in zip(files, together, strict=True):
        (alone,) = cli("check", file, "--no-report", "--json").json["recordings"]
        assert list(recording.items()) == list(alone.items())
    assert cli("check", files[0], "--no-report").out in shown
    table, sheet = pl.read_parquet("out/findings.parquet"), pl.read_csv("out/findings.csv")
    assert table["type"].to_list() == sheet["type"].to_list() == ["fault", "fault", "shock"]
    assert table["start_s"].to_list() == pytest.approx(sheet["start_s"].to_list())


def test_a_second_run_does_only_what_has_changed(cli, logs, checked):
    def again(*options):
        checked.clear()
        ran = cli("check", logs, "--out", "logs/out", "--json", *options)
        assert ran.status == 0
        return sorted(checked), ran.json

    first = again()
    assert first[0] == ["a.csv", "b.csv", "c.csv"]
    os.utime("logs/red/a.csv", (0, 0))
    assert again("--fail-on", "stuck") == ([], first[1])

    log = logs / "red/a.csv"
    log.write_bytes(log.read_bytes()[:-2] + b"9\n")
    os.utime(log, (0, 0))
    write_van(logs / "blue/d.csv")
    assert again()[0] == ["a.csv", "d.csv"]

    record = next(Path("logs/out/.records").glob("a-*"))
    record.write_bytes(record.read_bytes().replace(b"sound", b"found"))
    next(Path("logs/out/recordings").glob("b-*")).unlink()
    assert again()[0] == ["a.csv", "b.csv"]

    Path("logs/out/recordings/mine.html").write_text("mine")
    shutil.rmtree(logs / "blue")
    names, document = again()
    assert (names, [vehicle["name"] for vehicle in document["vehicles"]]) == ([], ["red"])
    assert "c.csv" not in Path("logs/out/report.html").read_text()
    assert Path("logs/out/recordings/mine.html").exists()


def test_a_log_that_changes_while_it_is_checked_is_checked_again(logs, monkeypatch):
    log = logs / "red/a.csv"
    whole = log.read_bytes()

    def run(one):
        log.write_bytes(whole[: whole.index(b"\n", len(whole) // 2)])
        return job.run(one)

    with monkeypatch.context() as patch:
        patch.setattr(work, "run", run)
        unshaken.check_fleet(logs / "red", out="out")
    log.write_bytes(whole)
    fleet = unshaken.check_fleet(logs / "red", out="out")
    assert (fleet.reused, next(fleet.recordings())["duration_s"]) == (1, pytest.approx(400, abs=1))


def test_a_run_never_gives_the_results_of_another_into_the_same_folder(logs):
    fleet = unshaken.check_fleet(logs, out="out")
    shutil.rmtree("out")
    unshaken.check_fleet(logs, out="out")
    assert len(list(fleet.recordings())) == 3
    unshaken.check_fleet(logs, out="out", settings=unshaken.Settings(ignore=("wheel A",)))
    with pytest.raises(unshaken.UnshakenError, match="its own --out"):
        next(fleet.recordings())


def test_a_log_that_is_named_twice_belongs_to_one_vehicle(cli, logs):
    deep = write_van(logs / "blue/winter/d.csv")
    (logs / "blue/c.csv").unlink()
    ran = cli("check", logs, deep, "--out", "out", "--json")
    assert (ran.status, [r["source"] for r in ran.json["recordings"]].count(str(deep))) == (0, 2)
    assert [vehicle["name"] for vehicle in ran.json["vehicles"]] == ["blue", "red"]


def test_a_model_of_another_job_is_passed_over(logs):
    save_model(logs / "red/rooms.model", ModelFile("presence", 1, {}, {}))
    fleet = unshaken.check_fleet(logs)
    assert (fleet.errors, [vehicle.model for vehicle in fleet.vehicles]) == ((), [None, None])


def test_no_file_holds_a_position_unless_asked(cli):
    for seed in range(2):
        table = van_columns(seed)
        table["Latitude"] = 48.7312 + np.cumsum(table["wheel A [km/h]"]) * 1e-9
        write_log(Path(f"{seed}.csv"), table)
    assert cli("check", ".", "--out", "out", "--positions").status == 0
    assert any("48.731" in page.read_text() for page in Path("out/recordings").iterdir())
    assert cli("check", ".", "--out", "out").status == 0
    assert not [p for p in Path("out").rglob("*.*") if p.is_file() and b"48.731" in p.read_bytes()]
    for file in Path("out/.records").iterdir():
        assert "Latitude" not in Record.unpacked(file.read_bytes()).sketch.sensors


def test_whatever_decides_a_result_is_in_its_key(tmp_path, monkeypatch):
    file, keys = tmp_path / "file", set()

    def note(**options):
        keys.add(work.Plan.of(recipe.Recipe(**options)).key)

    note()
    for content in ("one", "two"):
        file.write_text(content)
        note(model=file)
        note(shock_model=file)
        note(reading={"dbc": [file]})
    note(settings=unshaken.Settings(ignore=("x",)))
    note(reading={"rate_hz": 2.0})
    note(axis=("z",))
    note(positions=True)
    monkeypatch.setattr(recipe, "__version__", "9")
    note()
    assert len(keys) == 12


def test_a_vehicle_has_its_own_model_and_settings(cli, logs):
    from unshaken.faults.default.learning import learn_from_itself

    for path, only in (("fleet.model", "wheel"), ("logs/red/own.model", ("wheel A", "wheel B"))):
        recording = unshaken.read(write_van(Path("healthy.csv"), 9))
        learn_from_itself(
            recording.with_channels(c for c in recording if c.name.startswith(only))
        ).save(path)
    Path("logs/blue/unshaken.toml").write_text('ignore = ["wheel A"]')
    ran = cli("check", logs, "--no-report", "--json", "--model", "fleet.model")
    judged = [[sensor["channel"][-1] for sensor in r["sensors"]] for r in ran.json["recordings"]]
    assert judged == [["B", "C"], ["A", "B"], ["A", "B"]]
    assert [(v["model"], v["settings"]) for v in ran.json["vehicles"]] == [
        ("fleet.model", "logs/blue/unshaken.toml"),
        ("logs/red/own.model", None),
    ]
    named = cli("check", "logs/red", "--no-report", "--model", "fleet.model")
    assert "red: judged with fleet.model" in named.out
    assert "Judged with logs/blue/unshaken.toml" in cli("check", "logs/blue", "--no-report").err

    Path("logs/red/own.model").write_text("damaged")
    ran = cli("check", logs, "--no-report", "--json")
    assert (ran.status, len(ran.json["recordings"]), len(ran.json["errors"])) == (2, 1, 2)
    assert ran.err.count("own.model: not an unshaken model") == 1
    refused = cli("check", logs, "--model", "logs/red/own.model")
    assert (refused.status, refused.out, refused.err.count("\n")) == (2, "", 1)


def test_folders_named_for_dates_are_no_vehicles(tmp_path):
    from unshaken.fleet.vehicles import find_vehicles

    for name in ("2023/12/a", "2024-01-05/b", "2024/bus/c", "van/2024/d", "12/e", "f"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / f"{name}.csv").touch()
    _, garages = find_vehicles([tmp_path])
    found = {g.name: "".join(Path(source).stem for source in g.sources) for g in garages}
    assert found == {tmp_path.name: "abf", "bus": "c", "van": "d", "12": "e"}


def test_many_logs_get_a_short_ranking(cli, logs, monkeypatch):
    monkeypatch.setattr("unshaken.cli.fleet_verdict._MOST_VERDICTS", 2)
    write_log(logs / "red/broken.csv", seconds=60)
    lines = cli("check", logs, "--no-report").out.splitlines()
    assert lines[0] == "4 recordings: 1 faulty, 3 sound"
    assert "broken.csv" in lines[2]
    assert len(lines) == 5


def test_a_full_disk_costs_the_files_but_not_the_verdict(cli, logs, monkeypatch):
    def fail(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", fail)
    ran = cli("check", logs, "--out", "out")
    assert (ran.status, "3 recordings: 3 sound" in ran.out, "Report" in ran.out) == (2, True, False)
    assert (ran.err.count("\n"), "No space left" in ran.err) == (1, True)
    assert not list(Path("out").rglob(".partial*"))


def test_from_python(logs):
    Path("logs/blue/empty.csv").touch()
    fleet = unshaken.check_fleet("logs", reading={"channels": "wheel A,wheel B"})
    assert [len(recording["sensors"]) for recording in fleet.recordings()] == [2, 2, 2]
    assert ([e["source"] for e in fleet.errors], fleet.report) == (["logs/blue/empty.csv"], None)
    assert sorted(path.name for path in Path().iterdir()) == ["logs"]
    with pytest.raises(unshaken.InputError, match="give its path"):
        unshaken.check_fleet("logs", object())


def test_one_log_needs_neither_the_fleet_nor_a_pool(logs):
    script = (
        "import sys\nfrom unshaken.cli.main import main\n"
        "main(['check', 'logs/red/a.csv'], standalone_mode=False)\n"
        "sys.exit(' '.join({'unshaken.fleet', 'distributed'} & set(sys.modules)) or 0)"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
