from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from tests.vision import scenes
from unshaken import Channel, InputError, Recording, formats, vision
from unshaken.report.vision.route_page import sentences
from unshaken.vision import Camera, VibrationBlur
from unshaken.vision.routes.exposures import ExposureSearch
from unshaken.vision.routes.frames import Filming
from unshaken.workflows.route import ride_of, route

RATE_HZ = 200
TIME = np.arange(60 * RATE_HZ) / RATE_HZ
# Narrow, so that the whole frame moves alike.
CAMERA = Camera(exposure_s=0.01, field_of_view_deg=10, distance_m=20, frame_rate_hz=29)
FOCAL_PX = CAMERA.focal_px(scenes.WIDTH)


def drive(pitch=0.0, heave=0.0, *, gyro=True, unit="rad/s"):
    rng = np.random.default_rng(0)
    signals = {"accel x": 0, "accel y": 0, "accel z": 9.81 + heave}
    signals |= {"gyro x": 0, "gyro y": pitch, "gyro z": 0} if gyro else {}
    channels = [
        Channel.uniform(
            name,
            values + rng.normal(0, 1e-4 if "gyro" in name else 0.02, len(TIME)),
            rate_hz=RATE_HZ,
            unit=unit if "gyro" in name else "m/s^2",
        )
        for name, values in signals.items()
    ]
    return Recording("drive", tuple(channels))


def sine(peak, hz):
    return peak * np.sin(2 * np.pi * hz * TIME)


def test_pitching_blurs_by_rate_times_exposure_at_the_studys_width(studied):
    result = route(studied, CAMERA, drive(sine(0.5, 1.3)))
    middles = result.series.time_s + 0.005
    expected = FOCAL_PX * 0.01 * np.abs(0.5 * np.sin(2 * np.pi * 1.3 * middles))
    assert result.series.blur_px == pytest.approx(expected, abs=0.1)
    worst, limit = FOCAL_PX * 0.005, studied.limit.level
    assert result.share_exceeding == pytest.approx(2 / np.pi * np.arccos(limit / worst), abs=0.01)
    assert result.longest_exposure_s == pytest.approx(0.01 * limit / worst, rel=0.02)
    assert (result.verdict, result.worst_moments[0].cause) == ("fail", "pitch")


def test_the_longest_exposure_just_passes(studied):
    ride = drive(sine(0.5, 1.3))
    first = route(studied, CAMERA, ride)
    longest, safe = first.longest_exposure_s, first.longest_exposure_interval_s[0]
    verdicts = [
        route(studied, replace(CAMERA, exposure_s=s), ride).verdict
        for s in (safe, longest, 1.03 * longest)
    ]
    assert verdicts == ["pass", "marginal", "fail"]


def test_travel_is_acceleration_integrated_twice(studied):
    result = route(studied, replace(CAMERA, distance_m=1), drive(heave=sine(3, 5)))
    speed = 3 / (2 * np.pi * 5)
    assert np.quantile(result.series.translation_px[100:-100], 0.98) == pytest.approx(
        FOCAL_PX * speed * 0.01, rel=0.04
    )


def test_without_rates_or_a_lever_arm_there_is_no_pass(studied):
    ride = drive(heave=sine(1, 5), gyro=False)
    result = route(studied, CAMERA, ride)
    assert (result.verdict, result.longest_exposure_s) == ("not_evaluated", None)
    assert result.not_evaluated[0].reason.startswith("Rotation")
    levered = route(studied, replace(CAMERA, lever_arm_m=2), ride)
    assert levered.verdict == "pass"
    assert levered.series.rotation_px == pytest.approx(10 * levered.series.translation_px, rel=0.01)


def test_rates_of_unknown_unit_are_not_guessed(studied):
    result = route(studied, CAMERA, drive(sine(0.01, 2), unit=None))
    assert result.verdict == "not_evaluated"
    assert "--unit" in result.not_evaluated[0].reason


def test_a_gap_is_not_a_pass(studied):
    pitch = np.where((TIME > 20) & (TIME < 30), np.nan, sine(0.01, 2))
    result = route(studied, CAMERA, drive(pitch))
    assert (result.verdict, result.longest_exposure_s) == ("not_evaluated", None)
    assert result.frames_not_evaluated == pytest.approx(290, abs=5)


def test_gaps_use_up_the_allowance_of_the_longest_exposure(studied):
    ride = drive(np.where((TIME > 20) & (TIME < 30), np.nan, sine(0.5, 1.3)))
    safe = route(studied, CAMERA, ride, allowed=0.3).longest_exposure_interval_s[0]
    verdicts = [
        route(studied, replace(CAMERA, exposure_s=s), ride, allowed=0.3).verdict
        for s in (0.995 * safe, 1.03 * safe)
    ]
    assert verdicts == ["pass", "marginal"]


def test_blur_past_a_study_that_never_failed_is_unknown(blocks):
    short = vision.study(blocks, scenes.detect, levels=[0.5], encoder=None)
    result = route(short, CAMERA, drive(sine(0.5, 1.3)))
    assert (result.verdict, result.limit_status) == ("not_evaluated", "beyond_tested_range")
    assert result.limit_interval_px == result.longest_exposure_interval_s == (None, None)
    limit, _, exposure = sentences(result)
    assert limit.endswith("0.5 px, the most that was tested.")
    assert "is at least" in exposure


def test_a_rolling_shutter_skews_the_frame(studied):
    result = route(studied, replace(CAMERA, rolling_shutter_s=0.02), drive(sine(0.2, 1)))
    assert result.series.skew_px.max() == pytest.approx(
        FOCAL_PX * 0.2 * 0.02 / np.sqrt(3), rel=0.02
    )


def test_a_ride_is_also_a_motion_for_blur():
    blur = VibrationBlur(CAMERA, ride_of(drive(sine(0.5, 1.3)), CAMERA))
    lengths = [blur.measure(scenes.WIDTH, seed=seed)[0] for seed in range(200)]
    assert np.mean(lengths) == pytest.approx(FOCAL_PX * 0.005 * 2 / np.pi, rel=0.1)
    assert blur(np.full((8, 8), 7, np.uint8)).max() == 7


def test_a_log_without_motion_is_refused(studied):
    speed = Channel.uniform("speed", sine(1, 1), rate_hz=RATE_HZ, unit="km/h")
    with pytest.raises(InputError, match="no usable accelerometer or gyroscope"):
        route(studied, CAMERA, Recording("log", (speed,)))


def test_the_command_puts_the_worst_moment_beside_its_pothole(cli, studied, tmp_path, page):
    rng, after = np.random.default_rng(1), np.maximum(TIME - 31, 0)
    ring = np.exp(-3 * after) * np.sin(2 * np.pi * 4 * after)
    road = np.convolve(rng.normal(0, 0.15, len(TIME)), np.hanning(9), "same")
    formats.write(drive(0.3 * ring + 0.03 * road, 8 * ring + road), tmp_path / "drive.csv")
    studied.save(tmp_path / "study.zip")
    (tmp_path / "camera.toml").write_text("exposure_ms = 20\nfov_deg = 10\ndistance_m = 20")
    files = ["--camera", "camera.toml", "--out", "frames.csv", "--report", "route.html"]
    found = cli("vision", "route", "study.zip", "drive.csv", *files, "--json").json
    worst = found["worst_moments"][0]
    assert (worst["time_s"], worst["shock"]["peak_s"]) == pytest.approx((31, 31), abs=0.3)
    assert len(pl.read_csv(tmp_path / "frames.csv")) == found["frames"]
    assert "longest exposure" in cli("vision", "route", "study.zip", "drive.csv", *files).out
    page.goto((tmp_path / "route.html").as_uri())
    page.wait_for_function("() => charts.drawn.size === 3")


def test_a_study_of_a_ride_takes_the_reading_options_and_names_its_sensors(cli, tmp_path):
    columns = {"up": 9.81 + sine(1, 3), "nod": sine(0.5, 7)}
    noise = np.random.default_rng(0).normal(0, 0.01, len(TIME))
    pl.DataFrame({name: values + noise for name, values in columns.items()}).write_csv("ride.csv")
    (tmp_path / "camera.toml").write_text(scenes.CAMERA)
    detect = "--model", "tests.vision.scenes:detect", "--no-discrepancy", "--no-cache"
    study = "vision", "study", scenes.write_coco(tmp_path, 4), *detect, "--axis", "up"
    assert "need --ride" in cli(*study).err
    reading = "--rate", RATE_HZ, "--unit", "up=m/s^2", "--unit", "nod=rad/s"
    ride = "--ride", "ride.csv", "--gyro", "pitch=nod", "--camera", "camera.toml", "--scale", 2
    found = cli(*study, *ride, *reading, "--json").json
    assert found["levels"][1]["blur_px"] > 1
    assert "Pitch is integrated from nod, bias included." in found["notes"]


@pytest.mark.parametrize("allowed", [0, 0.01, 0.2])
def test_the_search_that_passes_over_calm_frames_agrees_with_trying_them_all(allowed):
    swell = np.exp(np.sin(TIME / 3) + np.sin(TIME))
    ride = ride_of(drive(swell * (sine(0.01, 2.3) + sine(0.01, 11))), CAMERA)
    filming, starts_s = Filming(ride, CAMERA, 640), np.linspace(0, 58, 4100)
    search = ExposureSearch(filming, starts_s, allowed)
    for limit_px in (9, 6, 1):
        longest = search.longest(limit_px)
        cameras = (replace(CAMERA, exposure_s=times * longest) for times in (1, 1.02))
        within, past = (replace(filming, camera=c).total_blur(starts_s) > limit_px for c in cameras)
        assert within.mean() <= allowed < past.mean()
