"""What format 1 stored must open in every release. Add an archive for a new format; edit none."""

import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from tests.web.client import ask
from unshaken import InputError
from unshaken.diagnose import Capture, Photo, load_model, read_capture
from unshaken.models import file
from unshaken.phone import phone_server


@pytest.fixture
def stored(tmp_path):
    shutil.unpack_archive(Path(__file__).with_name("format-1.zip"), tmp_path)
    return tmp_path


@pytest.fixture
def visit(stored):
    return next(stored.glob("machines/Fan/history/*"))


@pytest.mark.parametrize(("method", "novelty"), [("default", 0.391), ("paper", 0.833)])
def test_a_stored_model_answers_as_it_did(stored, visit, method, novelty):
    found = load_model(stored / f"{method}.model").predict(read_capture(visit))
    assert (found.condition, found.novelty) == ("holes.two", pytest.approx(novelty, abs=0.01))


def test_a_stored_model_of_photographs_answers_as_it_did(monkeypatch):
    def colours(images):
        return np.array([image.mean(axis=(0, 1)) for image in images])

    monkeypatch.setattr("unshaken.diagnose.looking._load", lambda name: (colours, {}))
    pixels = np.full((20, 20, 3), (150, 75, 35), np.uint8)
    pixels[:4] = 255
    model = load_model(Path(__file__).with_name("format-1-photos.model"))
    found = model.predict(Capture("", [("front", Photo("", pixels))]))
    assert (found.condition, found.novelty) == ("rusty", pytest.approx(0.119, abs=0.01))


@pytest.mark.parametrize(("method", "name"), [("default", "rows-0"), ("paper", "0.0.weight")])
def test_a_model_with_impossible_values_is_refused(stored, method, name):
    path = stored / f"{method}.model"
    good = file.load_model(path, lambda same: same, job="diagnose", newest_version=1)
    file.save_model(path, replace(good, arrays={**good.arrays, name: good.arrays[name] * np.nan}))
    with pytest.raises(InputError, match="damaged"):
        load_model(path)


def test_a_stored_machine_opens_whole(stored, visit):
    with phone_server(stored / "machines") as server:
        machine, history, past = (
            ask(server, "GET", f"/api/machines/Fan{path}").json
            for path in ("", "/visits", f"/visits/{visit.name}/diagnosis")
        )
    assert machine["floor"] == {
        "width_m": 0.8,
        "depth_m": 0.6,
        "sheet_height_m": 1.1,
        "tag_mm": 75,
        "marker_set": 3,
        "obstacles": [[1, 1, 2, 2]],
        "spots": {"front": [0, -1, 1.2]},
    }
    assert [take["condition"] for take in machine["takes"]] == ["healthy", "holes.two"]
    assert machine["plan"] == [{"position": "front", "modality": "sound"}]
    assert [(one["visit"], one["answer"]) for one in history] == [(visit.name, "holes.two")]
    assert past["sentences"][0] == "1,500 to 3,200 Hz is 10 dB louder at front"
    assert len(past["contrasts"][0]["capture_db"]) == 128
