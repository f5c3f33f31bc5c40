"""The vision commands, with DETR beside a plain loop, and the blur and distance beside peers."""

import tempfile
from functools import partial

import numpy as np
import polars as pl
import torch
from nrtk.impls.perturb_image.optical._pybsm.jitter_perturber import JitterPerturber
from torchmetrics.image.fid import _compute_fid

import unshaken
from benchmarks.speed import vision_plain_loop as plain_loop
from benchmarks.speed.bench import Bench, duration, sizes
from tests.rig import filming
from tests.vision import scenes
from unshaken import formats, vision
from unshaken.imaging.images import resized
from unshaken.rig import Plan, Rig, frames_of

PEERS = ("torch", "transformers", "torchmetrics", "nrtk")
IMU_RATE_HZ = 100
_CLOSE_UP = {"exposure_s": 0.02, "field_of_view_deg": 62, "distance_m": 0.6}


def measure(bench: Bench) -> None:
    photographs = vision.read_labels(bench.data / "vision" / "coco" / "annotations.json")
    _studies(bench)
    _fits(bench)
    _routes(bench)
    _captures(bench)
    bench.say(f"""`vision study` runs three levels with the tests' colour detector, so it shows
        what the study itself costs. `vision route` has an accelerometer and a gyroscope at
        {IMU_RATE_HZ} Hz and 30 frames a second. The rig reads a video of three frames a scene.""")
    _detr(bench, photographs)
    _frechet(bench)
    _blurs(bench, photographs)


def _studies(bench: Bench) -> None:
    options = ["--model", f"{scenes.__file__}:detect", "--no-discrepancy", "--no-cache"]
    for size in sizes(4, 20, "{} images".format):
        dataset = scenes.dataset(bench.scratch / f"blocks-{size.amount}", size.amount)
        call = partial(
            vision.study, dataset, scenes.detect, levels=[6, 14], encoder=None, cache=False
        )
        command = ["vision", "study", dataset.source, *options, "--blur", "6,14", "--out", "study"]
        bench.time("vision study", size, python=call, command=command)


def _fits(bench: Bench) -> None:
    rng, levels = np.random.default_rng(0), np.linspace(0, 4, 13)
    for size in sizes(3, 10, "{} sets".format):
        rows = [
            (own, level, 30 * level, 0.5 / (1 + (level / limit) ** 2))
            for own, limit in enumerate(rng.normal(2.5, 0.2, size.amount))
            for level in levels
        ]
        table = bench.scratch / f"sets-{size.amount}.csv"
        columns = ["set", "level", "discrepancy", "performance"]
        pl.DataFrame(rows, columns, orient="row").write_csv(table)
        command = ["vision", "fit", table]
        bench.time("vision fit", size, python=partial(vision.fit, table), command=command)


def _routes(bench: Bench) -> None:
    study, camera = bench.scratch / "study", bench.scratch / "camera.toml"
    camera.write_text("exposure_ms = 10\nfield_of_view_deg = 62\ndistance_m = 20")
    sensors = {"accel x": 0, "accel y": 0, "accel z": 9.81, "gyro x": 0, "gyro y": 0, "gyro z": 0}
    for size in sizes(20, 180, duration):
        channels = []
        for seed, (name, mean) in enumerate(sensors.items()):
            rms, unit = (0.03, "rad/s") if "gyro" in name else (0.5, "m/s^2")
            ride = unshaken.shocks.simulate_ride(size.amount, rate_hz=IMU_RATE_HZ, seed=seed)
            values = mean + rms * ride.acceleration / ride.acceleration.std()
            channels.append(unshaken.Channel.uniform(name, values, rate_hz=IMU_RATE_HZ, unit=unit))
        drive, log = unshaken.Recording("drive", tuple(channels)), f"drive-{size.amount}.csv"
        formats.write(drive, bench.scratch / log)
        call = partial(unshaken.route, study, camera, drive)
        command = ["vision", "route", study, log, "--camera", camera, "--report", "route.html"]
        bench.time("vision route", size, python=call, command=command)


def _captures(bench: Bench) -> None:
    def capture(dataset: vision.Dataset, video: str) -> None:
        rig = Rig(tempfile.mkdtemp(dir=bench.scratch), dataset, Plan([1], [100]))
        rig.capture(rig.steps[0], frames_of(video))

    for size in sizes(2, 4, "{} scenes".format):
        dataset = scenes.dataset(bench.scratch / f"filmed-{size.amount}", size.amount)
        video = filming.record(bench.scratch / f"{size.amount}.avi", filming.film(dataset, 0))
        bench.time("the rig's capture", size, python=partial(capture, dataset, video))


def _detr(bench: Bench, photographs: vision.Dataset) -> None:
    feature, two = "a study of DETR", photographs.subset(range(2))
    study = partial(vision.study, two, cache=False)
    bench.time(feature, "2 images, 2 levels", python=partial(study, levels=[8]))
    loop = partial(plain_loop.run, [scene.path for scene in two.scenes], (0, 8, 16))
    ours = partial(study, levels=[8, 16])
    bench.time(feature, "2 images, 3 levels", python=ours, peers={"a plain loop": loop})
    bench.say(f"""DETR sees photographs of COCO, with Inception for the Fréchet distance. The plain
        transformers loop takes the same levels, and both times include loading the networks. Part
        of our gain is bfloat16, which older processors lack. Left to choose, a study also
        [needs fewer levels](vision.md#measured) than the paper's {len(plain_loop.LEVELS_PX)}.""")


def _frechet(bench: Bench) -> None:
    rng = np.random.default_rng(0)
    a = np.abs(rng.normal(size=(500, 768)))
    b = 0.9 * a + np.abs(rng.normal(0, 0.3, a.shape))

    def peer() -> None:
        moments = [m for x in map(torch.from_numpy, (a, b)) for m in (x.mean(0), x.T.cov())]
        np.testing.assert_allclose(_compute_fid(*moments), distance, rtol=1e-5)

    ours = partial(vision.frechet_distance, a, b)
    distance = ours()
    bench.time("Fréchet distance", "500 × 768", python=ours, peers={"torchmetrics": peer})
    bench.say("""The Fréchet distance is of 500 samples of 768 features. At a study's 2,048,
        torchmetrics takes too long to be run here.""")


def _blurs(bench: Bench, photographs: vision.Dataset) -> None:
    rolling = vision.Camera(**_CLOSE_UP, rolling_shutter_s=0.02)
    shaking = vision.Sine(9, 100), vision.Sine(0.5, 17, "yaw"), vision.Sine(0.5, 11, "roll")
    blurs = {
        "a sine's blur of 8 px": vision.PixelBlur(8),
        "the same in linear light": vision.PixelBlur(8, linear_light=True),
        "three axes, rolling shutter": vision.VibrationBlur(rolling, *shaking),
    }
    jitter = JitterPerturber(s_x=0.0, s_y=1e-4)
    for width, height in (640, 480), (1920, 1080):
        image = resized(photographs.scenes[1].image(), width, height)
        peer = {"NRTK": partial(jitter, image=image, img_gsd=0.03)}
        for name, blur in blurs.items():
            bench.time(name, f"{width} × {height}", python=partial(blur, image, seed=0), peers=peer)
    bench.say("The peer of all three blurs is NRTK's jitter, one Gaussian for the whole frame.")
