"""Wrong models and studies, a full disk and Ctrl-C: one line each, and every file as it was."""

import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from tests.cli.failing import files_of_at_most, refusal
from tests.vision import scenes
from unshaken import Channel, formats, shocks
from unshaken.models.file import load_model, save_model

TESTS = Path(__file__).parents[1]
STORED = {"shocks": "shocks/model-format-1.zip", "vision": "vision/study-format-1.zip"}
SCENES = "labels.json --model tests.vision.scenes:detect --no-discrepancy --no-cache"
ROUTE = "vision route vision.zip ride.csv --camera camera.toml"
WRITERS = [
    "shocks detect ride.csv --positions old.csv",
    "shocks fit ride.csv --out old.csv",
    "shocks evaluate ride.csv --labels shocks.csv --report old.csv",
    "shocks profile ride.csv --out old.csv",
    "shocks profile ride.csv --report old.csv",
    *(
        f"shocks synthesize --standard astm-low --seconds 20 --out old.{suffix}"
        for suffix in ("csv", "wav", "uff", "parquet")
    ),
    "vision fit sets.csv --report old.csv",
    "vision fit vision.zip --report old.csv",
    f"{ROUTE} --out old.csv",
    f"{ROUTE} --report old.csv",
    f"vision study {SCENES} --blur 8 --out .",
    f"vision rig {SCENES} --amplitude 1 --frequency 100 --port 0 --out .",
]
READERS = [
    "shocks detect ride.csv --model bad.model",
    "shocks evaluate ride.csv --labels shocks.csv --model bad.model",
    "shocks profile ride.csv --model bad.model",
    "shocks synthesize ride.csv --model bad.model --out old.csv",
    "vision fit bad.model",
    "vision route bad.model ride.csv --camera camera.toml",
]


@pytest.fixture(scope="module")
def originals(tmp_path_factory):
    folder = tmp_path_factory.mktemp("originals")
    ride = shocks.simulate_ride(20, rate_hz=100)
    log = ride.to_recording()
    place = (
        Channel(name, degrees + 1e-6 * np.arange(2000), "deg", log.channels[0].time)
        for name, degrees in (("latitude", 48), ("longitude", 17))
    )
    formats.write(log.with_channels([*log, *place]), folder / "ride.csv")
    np.savetxt(folder / "shocks.csv", ride.spans_s, "%g", ",", header="start_s,end_s", comments="")
    scenes.write_coco(folder, 3)
    for job, name in STORED.items():
        shutil.copy(TESTS / name, folder / f"{job}.zip")
    (folder / "camera.toml").write_text(scenes.CAMERA)
    (folder / "sets.csv").write_text("set,level,performance\na,0,1\na,1,0.2\nb,0,1\nb,1,0.3\n")
    (folder / "old.csv").write_text("an earlier result")
    return folder


@pytest.fixture(autouse=True)
def copies(cli, originals):
    shutil.copytree(originals, ".", dirs_exist_ok=True)


@pytest.mark.parametrize("command", WRITERS)
def test_a_full_disk(cli, command):
    with files_of_at_most(20):
        line = refusal(cli, command)
    assert line.startswith("error: cannot write")


@pytest.mark.parametrize("command", WRITERS)
def test_ctrl_c_as_the_result_is_put_in_place(cli, command, monkeypatch):
    def interrupt(*paths):
        raise KeyboardInterrupt

    monkeypatch.setattr(Path, "replace", interrupt)
    assert refusal(cli, command, status=130) == "error: interrupted"


@pytest.mark.parametrize("command", READERS)
def test_a_wrong_model(cli, command):
    job = command.split()[0]
    own, bad = Path(f"{job}.zip"), Path("bad.model")
    bad.write_bytes(own.read_bytes()[:-100])
    assert "damaged" in refusal(cli, command)
    shutil.copy("vision.zip" if job == "shocks" else "shocks.zip", bad)
    assert f"where a {job} model is needed" in refusal(cli, command)
    stored = load_model(own, lambda file: file, job=job, newest_version=1)
    save_model(bad, replace(stored, format_version=99))
    assert "upgrade unshaken" in refusal(cli, command)


@pytest.mark.parametrize(
    "damage", [{"set_size": 0}, {"images": "six"}, {"part_names": []}, {"scores": []}, None]
)
def test_a_study_that_makes_no_sense(cli, damage):
    stored = load_model("vision.zip", lambda file: file, job="vision", newest_version=1)
    arrays = stored.arrays | ({} if damage else {"0/overall": np.full(3, np.nan)})
    save_model("bad.zip", replace(stored, settings=stored.settings | (damage or {}), arrays=arrays))
    assert "damaged" in refusal(cli, "vision fit bad.zip")


@pytest.mark.parametrize(
    "command",
    [
        "shocks detect ride.csv --positions ride.csv",
        "shocks detect ride.csv --dbc old.csv --positions old.csv",
        "shocks fit ride.csv --labels shocks.csv --out shocks.csv",
        "shocks evaluate ride.csv --labels shocks.csv --model shocks.zip --report shocks.zip",
        "vision fit sets.csv --report sets.csv",
        "vision fit vision.zip --report vision.zip",
        f"{ROUTE} --out camera.toml",
        f"vision study {SCENES} --camera camera.toml --out . --psd sets.csv",
    ],
)
def test_an_output_that_is_an_input_is_refused_before_any_is_read(cli, command):
    Path(command.split()[-1]).write_text("unreadable")
    assert "also an input" in refusal(cli, command)


def test_one_file_is_refused_for_two_outputs(cli):
    assert "name two files" in refusal(cli, f"{ROUTE} --out old.csv --report ./old.csv")
