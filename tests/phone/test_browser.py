"""The app in a browser, from the first screen to a diagnosis."""

import math

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.diagnose import fans
from tests.phone.handset import PATIENCE_MS, SPOT, Phone
from tests.web.client import ask
from unshaken.phone import phone_server


@pytest.fixture
def open_phone(launch_browser, tmp_path):
    def start(server, *, devices):
        phones.append(Phone(launch_browser, server.urls[-1], tmp_path, devices=devices))
        return phones[-1]

    phones = []
    yield start
    for phone in phones:
        phone.browser.close()
        assert not phone.errors


@pytest.fixture
def quick_encoder(monkeypatch):
    """Loading torch would take most of the time, and the real encoder has tests of its own."""

    def brightness(images):
        return np.array([[1 + image.mean(), image.std()] for image in images])

    monkeypatch.setattr("unshaken.diagnose.looking._load", lambda name: (brightness, {}))


def test_teaching_locating_navigating_and_diagnosing(open_phone, quick_encoder, tmp_path):
    with phone_server(tmp_path / "data") as server:
        phone = open_phone(server, devices=True)
        phone.sees("Put up the markers", "01-welcome")
        phone.tap("Add a machine")
        phone.page.get_by_label("Name").fill("Fan 2")
        phone.page.get_by_label("Width").fill("0,8")
        phone.page.get_by_label("Depth").fill("0.6")
        phone.sees("New machine", "02-add")
        phone.tap("Add")
        phone.sees("Print marker set 1", "03-setup")
        phone.tap("Save")

        phone.tap("Teach it how healthy sounds")
        phone.name("healthy", "intake")
        phone.sees("A new name saves a new spot", "04-teach")
        phone.tap("Continue")
        phone.sees("Located · front side", "05-located")
        phone.tap("Save this spot")
        phone.hear("healthy", seed=1)
        phone.sees("bottom edge at the machine", "06-hold")
        phone.tap("Record")
        phone.sees("1 capture: intake")
        assert phone.has_shown("Learnt healthy at intake")
        saved = ask(server, "GET", "/api/machines/Fan%202").json["floor"]["spots"]["intake"]
        assert math.dist(saved, SPOT) < 0.05

        phone.tap("Teach")
        phone.name("blades lost.one", "intake")
        phone.tap("Continue")
        phone.hear("blades lost.one", seed=1)
        phone.tap("Record")
        phone.sees("1 capture: intake")

        phone.stand((0, -2, 1.3), towards=(3, -4, 1.3))
        phone.tap("Diagnose")
        phone.sees("Looking for markers", "07-scanning")
        phone.stand((1.5, 0.1, 1.3))
        phone.sees("Turn left, then walk", "08-turn")
        phone.stand((0.1, -2.35, 1.35))
        phone.sees("Follow the dots for 1.1 m", "09-follow")
        phone.finds(".overlay ellipse >> nth=2")
        phone.stand((-0.15, -1.27, 1.25))
        phone.sees("cm to your right", "10-step")
        phone.stand(SPOT)
        phone.hear("blades lost.one", seed=2)
        phone.tap("Record")
        phone.page.wait_for_function("() => shown.has('4')")
        phone.glimpse("11-countdown")
        phone.sees("Likeliest conditions", "12-result")
        assert phone.has_shown("Hold still")
        assert all(phone.has_shown(second) for second in "54321")
        expect(phone.page.locator(".verdict.bad h2")).to_have_text("blades lost › one")
        phone.tap("Done")
        phone.sees("Past diagnoses", "13-machine")

        phone.tap("Teach")
        phone.name("healthy", "intake")
        phone.page.get_by_text("Photograph").click()
        phone.tap("Continue")
        phone.sees("Frame the machine", "19-photograph")
        phone.tap("Photograph")
        phone.sees("Not taught at intake (photo): blades lost.one")
    settings = next((tmp_path / "data/Fan 2/examples/healthy/intake").glob("*.json")).read_text()
    assert '"autoGainControl": false' in settings


def test_without_a_camera_it_falls_back_to_the_map_and_uploads(open_phone, tmp_path):
    name = "Mill &amp; 'press' 50% #2"
    with phone_server(tmp_path / "data", lan=True) as server:
        phone = open_phone(server, devices=False)
        phone.tap("Add a machine")
        phone.page.get_by_label("Name").fill(name)
        phone.tap("Add")
        floor = phone.page.locator(".map").bounding_box()
        phone.page.mouse.move(floor["x"] + 60, floor["y"] + 210)
        phone.page.mouse.down()
        phone.page.mouse.move(floor["x"] + 130, floor["y"] + 240)
        phone.page.mouse.up()
        phone.finds(".obstacle")
        phone.tap("Save")

        phone.tap("Teach it")
        phone.name("a/b", "intake")
        phone.tap("Continue")
        phone.sees("name cannot hold", "14-refused")
        message = phone.page.locator("#toast p").bounding_box()
        field = phone.page.get_by_label("Condition").bounding_box()
        assert message["y"] + message["height"] <= field["y"]
        phone.name("healthy", "intake")
        phone.tap("Continue")
        phone.page.locator(".map").click(position={"x": 195, "y": 420})
        phone.sees("Tap where you stand", "15-map-spot")
        phone.tap("Save this spot")
        phone.tap("Record")
        phone.sees("No microphone")
        phone.upload(fans.wav(fans.sound("healthy"), gain=0))
        phone.sees("permission to use the microphone")
        phone.upload(fans.wav(fans.sound("healthy")))
        phone.sees("1 capture: intake")
        phone.tap("Teach")
        phone.name("healthy", "motor")
        phone.tap("Continue")
        phone.page.locator(".map").click(position={"x": 290, "y": 300})
        phone.tap("Save this spot")
        phone.upload(fans.wav(fans.sound("healthy", fans.BACK)))

        phone.tap("Diagnose")
        phone.page.locator(".map").click(position={"x": 150, "y": 170})
        phone.finds(".route")
        phone.sees("Go to intake", "16-map-route")
        phone.tap("I am there")
        phone.upload(fans.wav(fans.sound("holes.three")))
        phone.sees("motor · 2 of 2")
        phone.tap("I am there")
        phone.upload(fans.wav(fans.sound("holes.three", fans.BACK)))
        expect(phone.page.locator(".verdict.warn h2")).to_have_text("changed", timeout=PATIENCE_MS)
        phone.page.get_by_text("Know what it is?").click()
        phone.page.get_by_label("Condition").fill("holes")
        phone.sees("dB louder at intake", "17-changed")
        phone.tap("Teach from this visit")
        phone.sees("Past diagnoses")
        assert phone.has_shown("Learnt holes")
        phone.tap("Back")
        phone.sees(name, "18-machines")
