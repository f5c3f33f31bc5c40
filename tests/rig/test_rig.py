import hashlib
import itertools
import json
import math

import numpy as np
import pytest
import soundfile

from tests.rig import filming
from tests.vision import scenes
from unshaken import Channel, InputError, Recording, formats, vision
from unshaken.imaging.images import read_image
from unshaken.imaging.markers import find_markers
from unshaken.rig import Display, Plan, Rig, frames_of, measured_amplitude, slides
from unshaken.rig.registration import register
from unshaken.rig.sightings import sightings
from unshaken.web import LocalServer

DETECT = ("--model", "tests.vision.scenes:detect", "--no-discrepancy", "--no-cache")
# The pretend camera's pixels per pixel of a scene.
RESOLUTION = 602 / 1920 * 1120 / scenes.WIDTH


@pytest.fixture(scope="module")
def blocks(tmp_path_factory):
    return scenes.dataset(tmp_path_factory.mktemp("blocks"), 8)


def shaker_log(amplitude_mm, hz, rate_hz=1000):
    """Rest, then a sine a little off its frequency, with gravity, a harmonic and noise."""
    time, rng = np.arange(6 * rate_hz) / rate_hz, np.random.default_rng(0)
    turn = 2 * np.pi * 1.03 * hz
    peak_g = amplitude_mm / 2000 * turn**2 / 9.80665
    up = 1 + peak_g * (time > 3.5) * (np.sin(turn * time) + 0.1 * np.sin(3 * turn * time))
    axes = {"accel x": 0.05 * up, "accel z": up}
    noisy = {name: values + rng.normal(0, 0.05, len(time)) for name, values in axes.items()}
    return Recording(
        "log", tuple(Channel.uniform(n, v, rate_hz=rate_hz, unit="g") for n, v in noisy.items())
    )


@pytest.mark.parametrize("number", [0, 145, 146, 5000, slides.MOST_SCENES - 1])
def test_a_slide_spells_its_number(blocks, number):
    read, corners = slides.read_slide(find_markers(slides.draw_slide(blocks.scenes[0], number)))
    assert read == number
    assert np.abs(corners - slides.MARKER_CORNERS).max() < 0.3


@pytest.mark.parametrize("blur_px", [0, 6, 12])
def test_captures_fit_their_labels_and_keep_their_blur(blocks, blur_px):
    found = list(filter(None, sightings(filming.film(blocks, blur_px, numbers=[2, 3, 4]))))
    assert [sighting.number for sighting in found] == [2, 3, 4]
    for sighting in found:
        scene = blocks.scenes[sighting.number]
        captured = register(sighting, scene).image.astype(float)
        expected = vision.PixelBlur(blur_px / RESOLUTION)(scene.image()).astype(float)
        misfits = {
            (down, across): np.abs(np.roll(captured, (down, across), (0, 1)) - expected)[
                12:-12, 12:-12
            ].mean()
            for down, across in itertools.product((-1, 0, 1), repeat=2)
        }
        assert min(misfits, key=misfits.get) == (0, 0)
        assert misfits[0, 0] < 3


def test_recorded_videos_give_the_accuracy_that_simulation_gives(cli, blocks, tmp_path):
    true_mm = [0, 3.3, 5.8]
    videos = [
        filming.record(tmp_path / f"{mm}.avi", filming.film(blocks, filming.PX_PER_MM * mm))
        for mm in true_mm
    ]
    formats.write(shaker_log(5.8, 100), tmp_path / "log.csv")
    view_deg = 2 * math.degrees(math.atan(filming.SIZE[0] / 2 / (filming.PX_PER_MM * 500)))
    (tmp_path / "camera.toml").write_text(
        f"exposure_ms = 20\ndistance_m = 0.5\nfov_deg = {view_deg}"
    )
    command = [
        "vision",
        "rig",
        blocks.source,
        *DETECT,
        "--out",
        "rig",
        "--camera",
        "camera.toml",
        "--json",
    ]
    command += ["--amplitude", "3,6", "--frequency", 100, *(f"--video={video}" for video in videos)]

    stopped = cli(*command, stdin="a slip\n3,3 mm\n")
    assert stopped.status == 2
    assert "run this again" in stopped.err
    for video in videos:
        video.unlink()
    found = cli(*command, stdin="log.csv\n").json

    assert [level["level"] for level in found["levels"]] == pytest.approx(true_mm, rel=0.02)
    blur_px = [filming.PX_PER_MM * mm / RESOLUTION for mm in true_mm]
    assert [level["blur_px"] for level in found["levels"]] == pytest.approx(blur_px, rel=0.04)
    assert found["levels"][0]["map"] > 0.85
    assert found["levels"][2]["displacement_px"] > 0.5
    simulated = vision.study(blocks, scenes.detect, levels=blur_px, encoder=None, cache=False)
    shaken = [level.map for level in simulated.levels[1:]]
    assert [level["map"] for level in found["levels"][1:]] == pytest.approx(shaken, abs=0.1)
    assert true_mm[1] < found["limit"]["level"] < true_mm[2]
    assert (tmp_path / "rig" / "report.html").is_file()


def test_a_live_test_waits_for_the_operator_between_levels(cli, blocks, monkeypatch):
    blurs = iter([0, 8])
    monkeypatch.setattr(
        "unshaken.rig.frames_of", lambda _: filming.film(blocks, next(blurs)), raising=False
    )
    plan = ["--amplitude", 4, "--frequency", 100, "--measured", 4.1, "--source", 0, "--port", 0]
    ran = cli("vision", "rig", blocks.source, *DETECT, "--out", "rig", *plan, stdin="\n\n")
    assert ran.status == 0, ran.err
    steps = [
        "Open http://127.0.0.1",
        "stop the shaker",
        "Aligned",
        "4mm-100Hz.wav",
        "8 of 8 scenes",
    ]
    assert [ran.err.rindex(step) for step in steps] == sorted(
        ran.err.rindex(step) for step in steps
    )
    assert "4.1" in ran.out


@pytest.mark.parametrize(
    ("corners", "cause"),
    [
        ([(20, 20), (620, 60), (620, 330), (20, 380)], "face the screen"),
        ([(70, 20), (610, 80), (575, 385), (35, 325)], "level the camera"),
        ([(150, 100), (490, 100), (490, 291), (150, 291)], "move closer"),
    ],
)
def test_a_camera_that_is_badly_placed_is_told_how_to_move(blocks, tmp_path, corners, cause):
    rig = Rig(tmp_path, blocks, Plan([1], [100]))
    with pytest.raises(InputError, match=cause):
        rig.capture(rig.steps[0], filming.film(blocks, 0, corners=corners))
    assert len(rig.missing(rig.steps[0])) == 8


def test_a_level_cut_short_resumes_with_the_missing_scenes(blocks, tmp_path):
    rig = Rig(tmp_path, blocks, Plan([1], [100]))
    rest, shaking = rig.steps
    with pytest.raises(InputError, match="at rest first"):
        rig.capture(shaking, [])
    with pytest.raises(InputError, match="only 2 of 8"):
        rig.capture(rest, filming.film(blocks, 0, numbers=[1, 5]))
    assert Rig(tmp_path, blocks, Plan([1, 2], [100])).missing(rest) == [0, 2, 3, 4, 6, 7]
    with pytest.raises(InputError, match="other images"):
        Rig(tmp_path, blocks.subset([0, 1]), Plan([1], [100]))
    (tmp_path / "rig.json").write_text('{"format_version": 99}')
    with pytest.raises(InputError, match="newer"):
        Rig(tmp_path, blocks, Plan([1], [100]))


def test_drive_signals_are_in_proportion_to_acceleration(blocks, tmp_path):
    drives = Rig(tmp_path, blocks, Plan([3], [10, 20])).write_drives(1)
    for (step, path), peak in zip(drives.items(), (0.225, 0.9), strict=True):
        signal, rate_hz = soundfile.read(path)
        assert np.abs(signal).max() == pytest.approx(peak, abs=1e-3)
        assert np.abs(np.fft.rfft(signal[5 * rate_hz : 6 * rate_hz])).argmax() == step.frequency_hz
        assert np.abs(signal[:1000]).max() < 1e-3 > np.abs(signal[-1000:]).max()


def test_the_true_amplitude_comes_from_an_accelerometer_log():
    assert measured_amplitude(shaker_log(3, 25), 25) == pytest.approx(3, rel=0.01)
    with pytest.raises(InputError, match="no sine near"):
        measured_amplitude(shaker_log(3, 25), 130)
    with pytest.raises(InputError, match="or more"):
        measured_amplitude(shaker_log(3, 100, rate_hz=150), 100)


def test_a_dropout_in_the_log_does_not_change_the_amplitude():
    time = np.arange(20_000) / 1000
    shaking = np.where((time > 5) & (time < 6.51), np.nan, np.sin(2 * np.pi * 50 * time))
    channel = Channel.uniform(
        "z", 5e-4 * (2 * np.pi * 50) ** 2 * shaking, rate_hz=1000, unit="m/s^2"
    )
    assert measured_amplitude(Recording("log", (channel,)), 50) == pytest.approx(1, rel=0.01)


def test_what_is_no_video_is_named(tmp_path):
    (tmp_path / "clip.mp4").write_text("not a video")
    with pytest.raises(InputError, match="no frames"):
        next(frames_of(tmp_path / "clip.mp4"))


def test_the_page_shows_the_scenes_that_are_still_wanted(blocks, browser):
    display = Display(blocks, hold_s=0.1)
    display.wanted, shown = [3, 6], set()
    with (
        LocalServer(display.app()) as server,
        browser.new_page(viewport={"width": 800, "height": 600}) as tab,
    ):
        tab.goto(server.url)
        for _ in range(100):
            if slide := slides.read_slide(find_markers(read_image(tab.screenshot()))):
                shown.add(slide[0])
            if len(shown) == 2:
                break
        hint = tab.locator("#hint").bounding_box()
    assert shown == {3, 6}
    scene_left = slides.scene_to_slide(blocks.scenes[0])[0, 2] / slides.WIDTH
    assert hint["x"] + hint["width"] < 800 * scene_left


def test_a_folder_of_format_1_resumes_and_a_damaged_one_is_named(blocks, tmp_path):
    scenes = hashlib.sha256("".join(scene.digest for scene in blocks.scenes).encode()).hexdigest()
    alignment = {"resolution": 1.1, "tilt": 0.02, "roll_deg": 1, "bending_px": 0.2, "likeness": 0.9}
    stored = {
        "scenes": scenes,
        "format_version": 1,
        "alignment": alignment,
        "finished": ["0.5mm-100Hz", "rest"],
        "true_mm": {"0.5mm-100Hz": 0.48},
    }
    (tmp_path / "rig.json").write_text(json.dumps(stored))
    rig = Rig(tmp_path, blocks, Plan([0.5, 1], [100]))
    assert list(map(rig.is_captured, rig.steps)) == [True, True, False]
    assert list(map(rig.true_amplitude, rig.steps)) == [0, 0.48, None]
    assert vars(rig.alignment) == alignment
    for damage in {"alignment": {"tilt": 1}}, {"finished": 3}, {"true_mm": {"rest": "x"}}:
        (tmp_path / "rig.json").write_text(json.dumps(stored | damage))
        with pytest.raises(InputError, match="damaged"):
            Rig(tmp_path, blocks, Plan([0.5], [100]))


def test_without_a_camera_it_only_shows_the_scenes_and_names_the_drives(cli, blocks):
    plan = ["--amplitude", 4, "--frequency", 100, "--port", 0, "--json"]
    ran = cli("vision", "rig", blocks.source, *DETECT, "--out", "rig", *plan, stdin="\n")
    assert ran.json == {"drives": ["rig/drive/4mm-100Hz.wav"], "record_s": 5}
