from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from tests.vision import scenes
from unshaken import InputError, UnshakenWarning, vision
from unshaken.report import write_study
from unshaken.vision import Camera, Criterion, Study, Sweep

QUICK = {"encoder": None, "cache": False}
DETECT = ("--model", "tests.vision.scenes:detect", "--no-discrepancy")
CAMERA = Camera(exposure_s=0.02, field_of_view_deg=60, distance_m=0.5)
PX_PER_MM = CAMERA.focal_px(scenes.WIDTH) / 500


def test_a_few_chosen_levels_find_the_limit_of_many(blocks, studied):
    dense = vision.study(blocks, scenes.detect, levels=np.arange(1, 13), **QUICK)
    assert len(studied.levels) <= 6
    assert studied.limit.level == pytest.approx(dense.limit.level, rel=0.08)
    low, high = studied.limit.level_interval
    assert low < studied.limit.level < high
    distances = [level.discrepancy for level in studied.levels]
    assert distances[0] == 0 < distances[1] < studied.limit.discrepancy < distances[-1]


def test_flat_and_small_objects_fail_first(studied):
    assert [part.name for part in studied.detector().classes] == ["red", "green", "blue"]
    assert [part.name for part in studied.detector().sizes] == ["small", "medium"]


def test_it_takes_more_images_only_until_the_interval_is_narrow_enough(tmp_path):
    many = scenes.dataset(tmp_path, 110)
    assert vision.study(many, scenes.Counting(), tolerance=0.5, encoder=None).images == 100
    narrow = vision.study(many, scenes.Counting(), tolerance=0.001, encoder=None)
    assert (narrow.images, narrow.set_size) == (110, 100)
    assert "ran out" in narrow.notes[0]


def test_an_interrupted_study_resumes_and_another_threshold_costs_nothing(blocks):
    settings = {"levels": [4, 12], "encoder": None}
    with pytest.raises(KeyboardInterrupt):
        vision.study(blocks, scenes.Counting(fail_after=50), **settings)
    detector = scenes.Counting()
    first = vision.study(blocks, detector, **settings)
    assert detector.calls == 120 - 50
    stricter = vision.study(blocks, detector, criterion=Criterion(threshold=0.8), **settings)
    assert detector.calls == 120 - 50
    assert stricter.limit.level < first.limit.level
    assert first.judged_by(stricter.criterion).limit == stricter.limit


def test_the_cache_goes_by_content(tmp_path):
    detector, path = scenes.Counting(), scenes.write_coco(tmp_path / "one", 3)
    vision.study(vision.read_labels(path), detector, levels=[4], encoder=None)
    path = scenes.write_coco(tmp_path / "copy", 3)
    Image.new("RGB", (scenes.WIDTH, scenes.HEIGHT)).save(path.parent / "images" / "0001.png")
    vision.study(vision.read_labels(path), detector, levels=[4], encoder=None)
    assert detector.calls == 6 + 2
    vision.study(
        vision.read_labels(path),
        detector,
        levels=[4],
        sweep=Sweep.pixels(linear_light=True),
        encoder=None,
    )
    assert detector.calls == 8 + 3


def test_a_damaged_cache_is_only_a_warning(blocks, tmp_path):
    (tmp_path / "vision.sqlite").write_text("not a database " * 100)
    with pytest.warns(UnshakenWarning, match="cache"):
        result = vision.study(
            blocks.subset(range(3)), scenes.Counting(), levels=[2], encoder=None, cache=tmp_path
        )
    assert result.levels[0].map == 1


def test_no_detections_at_a_level_is_a_map_of_zero(blocks):
    def only_when_sharp(image):
        return (
            scenes.detect(image) if np.abs(np.diff(image.astype(int), axis=0)).max() > 80 else None
        )

    result = vision.study(blocks.subset(range(5)), only_when_sharp, levels=[1, 30, 40], **QUICK)
    assert [level.map for level in result.levels][2:] == [0, 0]


def test_what_never_fails_is_beyond_the_tested_range(blocks):
    limit = vision.study(blocks, scenes.detect, levels=[0.5], **QUICK).limit
    assert (limit.level, limit.status, limit.tested_to) == (None, "beyond_tested_range", 0.5)


def test_a_detector_with_other_class_names_is_told_so(blocks):
    with pytest.raises(InputError, match="It says cat, and the labels have red"):
        vision.study(blocks, lambda image: ([[0, 0, 9, 9]], [1], ["cat"]), **QUICK)
    with pytest.raises(InputError, match="must return boxes"):
        vision.study(blocks, lambda image: "nothing", **QUICK)


def test_millimetres_are_pixels_through_the_lens(blocks, studied):
    sweep = Sweep.amplitude(CAMERA, frequency_hz=100)
    levels = [level.level / PX_PER_MM for level in studied.levels]
    result = vision.study(blocks, scenes.detect, sweep=sweep, levels=levels, **QUICK)
    assert sweep.search_range(blocks.scenes, 320)[0] * PX_PER_MM == pytest.approx(4, rel=0.01)
    assert result.unit == "mm"
    assert result.limit.level * PX_PER_MM == pytest.approx(studied.limit.level, rel=0.02)
    assert result.detector().limit_blur_px == pytest.approx(
        result.limit.level * PX_PER_MM, rel=0.01
    )


def test_blur_grows_with_frequency_up_to_one_cycle_per_exposure(blocks):
    sweep = Sweep.frequency(CAMERA, amplitude=20)
    result = vision.study(
        blocks.subset(range(10)), scenes.detect, sweep=sweep, levels=[5, 50, 100], **QUICK
    )
    _, slow, whole, fast = result.levels
    assert slow.blur_px < whole.blur_px / 3
    assert [whole.blur_px, fast.blur_px] == pytest.approx([20 * PX_PER_MM] * 2, rel=0.01)
    assert slow.displacement_px > 1 > fast.displacement_px


def test_the_command_compares_detectors_and_its_files_feed_fit(cli, blocks, tmp_path):
    (tmp_path / "mine.py").write_text(
        "from tests.vision import scenes\n"
        "def detect(image):\n"
        "    boxes, scores, labels = scenes.detect(image)\n"
        "    boxes = [[a, b + 1, c, d] for a, b, c, d in boxes]\n"
        "    return {'boxes': boxes, 'scores': scores, 'labels': labels}\n"
    )
    found = cli(
        "vision",
        "study",
        blocks.source,
        *DETECT,
        "--model",
        "mine.py:detect",
        "--blur",
        "4,8",
        "--out",
        "out",
        "--json",
    ).json
    assert [level["blur_px"] for level in found["levels"]] == [0, 4, 8]
    assert [each["name"] for each in found["detectors"]] == ["detect", "detect (2)"]
    assert found["detectors"][1]["levels"][0]["map"] < found["levels"][0]["map"] == 1
    assert cli("vision", "fit", "out", "--json").json == found
    assert cli("vision", "fit", "out/sets.csv", "--report", "fit.html", "--json").json["sets"] == 4
    assert "keeps 80% of its mAP" in cli("vision", "fit", "out", "--threshold", 0.8).out


def test_a_spectrum_is_swept_by_scale(cli, blocks, tmp_path):
    (tmp_path / "camera.toml").write_text(scenes.CAMERA)
    (tmp_path / "psd.csv").write_text("frequency_hz,psd\n10,1\n200,1\n")
    options = ["--camera", "camera.toml", "--psd", "psd.csv", "--scale", "1,3", "--most-images", 5]
    _, one, three = cli("vision", "study", blocks.source, *DETECT, *options, "--json").json[
        "levels"
    ]
    assert three["blur_px"] == pytest.approx(3 * one["blur_px"], rel=0.02)


@pytest.mark.parametrize(
    "options",
    [
        ["--amplitude", "1"],
        ["--blur", "-1"],
        ["--blur", "0"],
        ["--blur", "1e9"],
        ["--scale", "2"],
        ["--threshold", "60"],
        ["--model", "best.pt"],
    ],
)
def test_wrong_options_stop_the_command(cli, blocks, options):
    assert cli("vision", "study", blocks.source, *DETECT, *options).status == 2


def test_a_saved_study_opens_whole_and_a_damaged_one_is_named(studied, tmp_path):
    report = write_study(studied, tmp_path)
    assert Study.load(tmp_path).limit == studied.limit
    assert vision.fit(tmp_path / "sets.csv").sets == 4
    with pytest.raises(InputError, match="damaged"):
        Study.load(report)


def test_the_page_shows_examples_and_curves_and_keeps_names_as_text(blocks, tmp_path, page):
    def detect(image):
        return scenes.detect(image)

    detect.__name__ = "</script><script>alert(1)</script>"
    result = vision.study(blocks, detect, levels=[4, 9], encoder=scenes.encode)
    page.goto(write_study(result, tmp_path).as_uri())
    page.wait_for_function("() => charts.drawn.size >= 2")
    assert page.inner_text(".verdict h2").startswith(detect.__name__)
    assert page.locator(".frame img").count() == 9
    assert page.locator(".frame").first.locator(".box.right").count() == 4


def test_the_page_explains_distances_only_if_it_has_them(blocks, studied, tmp_path):
    without = vision.study(blocks.subset(range(3)), scenes.detect, levels=[4], encoder=None)
    assert "published FID" in write_study(studied, tmp_path / "with").read_text()
    assert "published FID" not in write_study(without, tmp_path / "without").read_text()


def test_a_study_stored_in_format_1_still_opens():
    stored = Study.load(Path(__file__).with_name("study-format-1.zip"))
    assert (stored.images, stored.unit, stored.detector().name) == (6, "px", "detect")
    assert [level.blur_px for level in stored.levels] == [0, 6, 14]
    assert stored.levels[0].map == 1 > stored.levels[1].map > stored.levels[2].map


def test_the_cache_tells_apart_functions_of_one_name_and_identity(blocks, tmp_path):
    def map_with(name, returned):
        (tmp_path / name).write_text(
            "from tests.vision import scenes\n"
            f"def detect(image):\n    return [each[{returned}] for each in scenes.detect(image)]\n"
            "detect.identity = 'v1'"
        )
        few, model = blocks.subset(range(3)), f"{tmp_path / name}:detect"
        return vision.study(few, model, levels=[2], encoder=None).levels[0].map

    assert map_with("all.py", ":") == 1 > map_with("first.py", ":1")
    assert map_with("first.py", ":") < 1, "the same file and identity come from the cache"


def test_an_impossible_amplitude_stops_the_study_before_any_inference(blocks):
    detector, sweep = scenes.Counting(), Sweep.amplitude(CAMERA, frequency_hz=100)
    with pytest.raises(InputError, match="check the motion's units"):
        vision.study(blocks, detector, sweep=sweep, levels=[1, 1e5], **QUICK)
    assert detector.calls == 0


@pytest.mark.parametrize("typed", ["0,5;2", "0,5 2", "0.5,2", "0.5, 2"])
def test_levels_may_have_decimal_commas(cli, blocks, typed):
    options = ["--blur", typed, "--most-images", 2, "--json"]
    levels = cli("vision", "study", blocks.source, *DETECT, *options).json["levels"]
    assert [level["level"] for level in levels] == [0, 0.5, 2]
