import json
from urllib.parse import quote, urlencode

import numpy as np
import pytest

from tests.cli.failing import files_of_at_most
from tests.diagnose import fans
from tests.phone import scene
from tests.web.client import ask
from unshaken.core.errors import UnshakenWarning
from unshaken.diagnose import Sound
from unshaken.phone import phone_server
from unshaken.phone.floor import Floor


class App:
    def __init__(self, server):
        self.server = server

    def call(self, method, path="", body=None, machine="Fan", **query):
        where = f"/{quote(machine, safe='')}{path}" if machine else ""
        return ask(self.server, method, f"/api/machines{where}?{urlencode(query)}", body)

    def add(self, name):
        return self.call("POST", body={"name": name}, machine=None)

    def teach(self, condition, content=None, **query):
        content = fans.wav(fans.sound(condition)) if content is None else content
        query = {"condition": condition, "position": "front", "name": "a.wav"} | query
        return self.call("POST", "/examples", content, **query)

    def diagnose(self, condition, **query):
        visit = self.call("POST", "/visits", {}, **query).json["visit"]
        content = fans.wav(fans.sound(condition, seed=7))
        self.call(
            "POST", f"/visits/{visit}/takes", content, position="front", name="a.wav", **query
        )
        return self.call("POST", f"/visits/{visit}/diagnosis", {}, **query).json


@pytest.fixture
def data(tmp_path):
    return tmp_path / "data"


@pytest.fixture
def app(data):
    with phone_server(data) as server:
        App(server).add("Fan")
        yield App(server)


def files_in(folder):
    return sorted(folder.rglob("*"))


def test_each_machine_learns_on_its_own_and_survives_a_restart(app, data):
    assert app.add("Pump").json["floor"]["marker_set"] == 2
    app.teach("healthy")
    app.call("PATCH", "/floor", {"spots": {"front": [0, -1, 1]}})
    assert app.diagnose("holes.two")["answer"] == "changed"
    app.teach("holes.two")
    latest = app.diagnose("holes.two")
    assert latest["answer"] == "holes.two"
    assert "teach this machine" in app.diagnose("healthy", machine="Pump")["error"]

    with phone_server(data) as server:
        again = App(server)
        assert again.call("GET").json == app.call("GET").json
        assert [past["answer"] for past in again.call("GET", "/visits").json] == [
            "holes.two",
            "changed",
        ]
        assert again.call("GET", f"/visits/{latest['visit']}/diagnosis").json == latest
        assert again.diagnose("healthy")["answer"] == "healthy"


def test_the_commands_take_the_apps_folders(app, data, cli):
    for condition in ("healthy", "holes.two"):
        app.teach(condition, settings=json.dumps({"autoGainControl": False}))
    seen = app.diagnose("holes.two")
    assert "examples" in cli("diagnose", "fit", data / "Fan", "--out", "model").err
    cli("diagnose", "fit", data / "Fan/examples", "--out", "model")
    ran = cli("diagnose", "predict", "model", data / "Fan/history" / seen["visit"], "--json")
    assert ran.json["captures"][0]["novelty"] == pytest.approx(seen["novelty"])


def test_takes_copied_in_without_a_position_stay_beside_those_taught_later(app, data):
    fans.write(data / "Fan/examples/healthy/1.wav", fans.sound("healthy"))
    app.teach("holes.two")
    with phone_server(data) as server:
        takes = App(server).call("GET").json["takes"]
    assert [(take["condition"], take["position"]) for take in takes] == [
        ("healthy", "anywhere"),
        ("holes.two", "front"),
    ]


def test_a_removed_take_is_unlearnt_but_kept(app, data):
    app.teach("healthy")
    take = app.teach("holes.two").json["takes"][1]["take"]
    assert len(app.call("DELETE", "/examples", {"take": take}).json["takes"]) == 1
    assert app.diagnose("holes.two")["answer"] == "changed"
    assert len(list(data.glob("Fan/removed/*/holes.two/front/*.wav"))) == 1
    assert app.call("DELETE", "/examples", {"take": "../machine.json"}).status == 400


def test_names_that_differ_by_case_or_spaces_are_one(app):
    app.teach("healthy")
    takes = app.teach(" Healthy ", fans.wav(fans.sound("healthy")), position="FRONT").json["takes"]
    assert {(take["condition"], take["position"]) for take in takes} == {("healthy", "front")}
    assert "already" in app.add("fan").json["error"]


@pytest.mark.parametrize(
    "name", ["..", "../out", "a/b", "a\\b", "/a", "C:a", ".a", "a.", "NUL", "a\0", " ", "x" * 61]
)
def test_no_name_leaves_the_data_folder(app, tmp_path, name):
    before, content = files_in(tmp_path), fans.wav(fans.sound("healthy", seconds=1))
    answers = [
        app.add(name),
        app.teach(name, content),
        app.teach("healthy", content, position=name),
        app.call("PATCH", "/floor", {"spots": {name: [0, 0, 0]}}),
        app.call("POST", "/visits/1/takes", content, position=name, name="a.wav"),
        app.call(
            "POST", f"/visits/{quote(name, safe='')}/takes", content, position="a", name="a.wav"
        ),
        app.call("GET", machine=name),
    ]
    assert all(400 <= answer.status < 500 for answer in answers)
    assert files_in(tmp_path) == before


def test_bad_uploads_are_refused_and_leave_nothing(app, data):
    long = Sound.of(np.random.default_rng(0).normal(size=70_000), rate_hz=1000)
    before = files_in(data)
    for content, name, message in [
        (fans.wav(long), "a.wav", "over 60 s"),
        (fans.wav(long, gain=0), "a.wav", "permission"),
        (b"RIFF....WAVEjunk", "a.wav", "this take"),
        (b"", "a.wav", "this take"),
        (b"junk", "a.jpg", "not a JPEG"),
        (b"junk", "a.exe", "send a JPEG"),
    ]:
        assert message in app.teach("healthy", content, name=name).json["error"]
    too_large = ask(app.server, "POST", "/api/machines/Fan/examples", Content_Length=str(2**26))
    assert too_large.status == 413
    assert files_in(data) == before


@pytest.mark.parametrize(
    "change",
    [{"width_m": "wide"}, {"depth_m": -1}, {"obstacles": [[1, 2]]}, {"obstacles": 3}, {"spots": []},
     {"spots": {"a": [0, 0, float("nan")]}}],
)  # fmt: skip
def test_a_bad_floor_is_refused(app, change):
    before = app.call("GET").json
    assert app.call("PATCH", "/floor", change).status == 400
    assert app.call("GET").json == before


def test_the_markers_of_another_machine_are_named(app):
    app.add("Pump")
    frame = scene.jpeg(scene.render(Floor(marker_set=2), (0, -1.5, 1.2)))
    assert app.call("POST", "/locate", frame).json == {"pose": None, "other_machine": "Pump"}
    pose = app.call("POST", "/locate", frame, machine="Pump").json["pose"]
    assert pose["at"] == pytest.approx([0, -1.5, 1.2], abs=0.05)


def test_a_take_that_the_disk_cannot_hold_is_not_learnt(app, data):
    take = fans.wav(fans.sound("healthy", seconds=0.3, rate_hz=8000))
    settings = json.dumps({"label": "x" * len(take)})
    with files_of_at_most(len(take)):
        refused = app.teach("healthy", take, settings=settings)
    assert "cannot write" in refused.json["error"]
    assert [path.name for path in data.rglob("*") if path.is_file()] == ["machine.json"]


def test_damaged_files_cost_only_themselves(app, data):
    app.add("Pump")
    app.teach("healthy")
    visits = [app.diagnose("healthy")["visit"] for _ in range(2)]
    (data / "Fan/history" / visits[0] / "diagnosis.json").write_text("{")
    (data / "Fan/examples/healthy/front/cut.wav").write_bytes(b"RIFF")
    (data / "Pump/machine.json").write_text('{"format_version": 2}')
    with pytest.warns(UnshakenWarning, match="Pump is left out.*newer release"):
        server = phone_server(data)
    with server:
        assert [past["visit"] for past in App(server).call("GET", "/visits").json] == visits[1:]
        assert "cut.wav" in App(server).call("GET").json["notes"][0]
        assert "already" in App(server).add("Pump").json["error"]
