import math

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy import ndimage, special

from unshaken import InputError
from unshaken.vision import Camera, PixelBlur, RandomVibration, Sine, VibrationBlur

SIDE = 129
OFFSETS = np.arange(SIDE) - SIDE // 2


def camera(**changes):
    """On an image SIDE wide, a millimetre is a pixel."""
    lens = {"focal_length_mm": 10, "pixel_pitch_um": 10, "width_px": SIDE, "distance_m": 1}
    return Camera(**{"exposure_s": 0.02, **lens, **changes})


def spread(blur, seed=0):
    point = np.zeros((SIDE, SIDE))
    point[SIDE // 2, SIDE // 2] = 1
    return blur(point, seed=seed)


def variance(kernel):
    return kernel @ OFFSETS**2 - (kernel @ OFFSETS) ** 2


@pytest.mark.parametrize(
    "blur",
    [
        PixelBlur(20),
        VibrationBlur(camera(), Sine(20, 100)),
        VibrationBlur(camera(), Sine(20, 6550)),
    ],
)
def test_whole_cycles_have_the_bessel_transfer_function(blur):
    kernel = spread(blur)[:, SIDE // 2]
    cycles_per_px = np.linspace(0, 0.1, 11)
    response = np.cos(2 * np.pi * np.outer(cycles_per_px, OFFSETS)) @ kernel
    pixel = np.sinc(cycles_per_px) ** 2
    assert response == pytest.approx(special.j0(2 * np.pi * 10 * cycles_per_px) * pixel, abs=0.006)
    assert kernel @ OFFSETS == pytest.approx(0, abs=1e-3)


def test_a_slow_sine_smears_evenly_at_its_fastest_and_hardly_at_its_peak():
    fastest = VibrationBlur(camera(), Sine(400, 1, "sideways", phase_rad=-np.pi * 0.02))
    length = 400 * math.sin(np.pi * 0.02)
    assert spread(fastest)[SIDE // 2, 55:74] == pytest.approx(1 / length, rel=0.03)
    assert fastest.measure(SIDE)[0] == pytest.approx(length, rel=0.01)
    peak = VibrationBlur(camera(), Sine(400, 1, phase_rad=np.pi / 2 - np.pi * 0.02))
    blur, shift = peak.measure(SIDE)
    assert blur == pytest.approx(200 * (1 - math.cos(np.pi * 0.02)), rel=0.03)
    assert shift == pytest.approx(200, rel=0.01)
    assert spread(peak).sum(axis=1) @ OFFSETS == pytest.approx(0, abs=1e-3)


def test_the_shutter_opens_at_a_random_phase_unless_seeded():
    blur = VibrationBlur(camera(), Sine(100, 2))
    lengths = [blur.measure(SIDE, seed=seed)[0] for seed in range(300)]
    assert np.mean(lengths) == pytest.approx(100 * math.sin(np.pi * 0.04) * 2 / np.pi, rel=0.08)
    assert (spread(blur, 1) == spread(blur, 1)).all()
    assert (spread(blur, None) != spread(blur, None)).any()


def test_random_vibration_has_the_variance_that_its_spectrum_gives():
    hz, density = np.geomspace(10, 500, 4000), 0.5
    travel_mm2 = density * (9806.65 / (2 * np.pi * hz) ** 2) ** 2
    inside_exposure = np.trapezoid(travel_mm2 * (1 - np.sinc(hz * 0.02) ** 2), hz)
    blur = VibrationBlur(camera(), RandomVibration([10, 500], [100 * density] * 2))
    found = np.mean([variance(spread(blur, seed).sum(axis=1)) for seed in range(200)]) - 1 / 6
    assert found == pytest.approx(100 * inside_exposure, rel=0.15)


def test_rotation_dominates_at_a_distance():
    lens = camera(focal_length_mm=6, pixel_pitch_um=1.55, width_px=4056, distance_m=20)
    assert VibrationBlur(lens, Sine(1, 100)).measure(4056)[0] == pytest.approx(0.194, rel=0.01)
    assert np.radians(0.1) * lens.flow(0, 0, 4056)[1, 3] == pytest.approx(6.76, rel=0.01)


def test_the_flow_is_the_derivative_of_a_pinhole_projection():
    lens, step = Camera(exposure_s=0.01, field_of_view_deg=80, distance_m=3), 1e-7
    focal = lens.focal_px(640)
    point = np.array([200, -150, focal]) / focal * 3

    def projected(pose):
        moved = cv2.Rodrigues(pose[3:])[0].T @ (point - pose[:3] * [1, -1, 1])
        return focal * moved[:2] / moved[2]

    slopes = [(projected(step * axis) - projected(0 * axis)) / step for axis in np.eye(6)]
    assert lens.flow(200, -150, 640) == pytest.approx(np.transpose(slopes), abs=1e-3)


def test_roll_blurs_the_corners_and_spares_the_centre():
    points = np.zeros((288, 288))
    points[144, 144] = points[144, 272] = 1
    seen = VibrationBlur(camera(width_px=288), Sine(5, 100, "roll"))(points, seed=0)
    assert seen[144, 144] > 0.95
    column = seen[80:209, 265:280].sum(axis=1)
    assert variance(column) == pytest.approx((128 * np.radians(2.5)) ** 2 / 2 + 1 / 6, rel=0.03)


def test_a_rolling_shutter_bends_a_straight_line_as_the_sine_does():
    line = np.zeros((SIDE, SIDE))
    line[:, SIDE // 2] = 1
    lens = camera(exposure_s=0.0005, rolling_shutter_s=0.02)
    seen = VibrationBlur(lens, Sine(20, 50, "sideways", phase_rad=0))(line)
    middles_s = (np.arange(SIDE) + 0.5) / SIDE * 0.02 + 0.00025
    assert seen @ OFFSETS == pytest.approx(-10 * np.sin(2 * np.pi * 50 * middles_s), abs=0.05)


def test_it_equals_the_mean_of_shifted_images():
    image = np.random.default_rng(0).random((40, SIDE))
    motions = Sine(9, 70, phase_rad=1), Sine(5, 30, "sideways", phase_rad=2)
    times = (np.arange(131) + 0.5) / 131 * 0.02
    path = np.c_[
        4.5 * np.sin(2 * np.pi * 70 * times + 1), -2.5 * np.sin(2 * np.pi * 30 * times + 2)
    ]
    shifted = [ndimage.shift(image, by, order=1, mode="mirror") for by in path - path.mean(axis=0)]
    assert VibrationBlur(camera(), *motions)(image) == pytest.approx(
        np.mean(shifted, axis=0), abs=2e-3
    )


@pytest.mark.parametrize("readout_s", [0.002, 0.03])
@pytest.mark.parametrize("exposure_s", [0.0005, 0.02])
def test_a_rolling_shutter_equals_following_every_pixel_along_its_own_path(exposure_s, readout_s):
    height, lens = 75, camera(exposure_s=exposure_s, rolling_shutter_s=readout_s)
    image = ndimage.gaussian_filter(np.random.default_rng(0).random((height, SIDE, 3)), (1, 1, 0))
    motions = [
        Sine(9, 70, phase_rad=1),
        Sine(0.3, 23, "yaw", phase_rad=2),
        Sine(0.2, 41, "roll", phase_rad=3),
    ]
    rows, columns = np.indices((height, SIDE))
    opens_s = (np.arange(height) + 0.5) / height * readout_s
    times_s = opens_s + (np.arange(60)[:, None] + 0.5) / 60 * exposure_s
    poses = sum(motion.poses(times_s.ravel(), np.random.default_rng(0)) for motion in motions)
    poses = (poses - poses.mean(axis=0)).reshape(*times_s.shape, -1)
    flow = lens.flow(columns + 0.5 - SIDE / 2, rows + 0.5 - height / 2, SIDE)
    paths = np.einsum("rcda,tra->dtrc", flow, poses)
    at = rows - paths[1], columns - paths[0]
    seen = [
        ndimage.map_coordinates(plane, at, order=1, mode="mirror")
        for plane in np.rollaxis(image, 2)
    ]
    error = VibrationBlur(lens, *motions)(image) - np.dstack(np.mean(seen, axis=1))
    assert error.std() < 0.03 * image.std()


def test_linear_light_mixes_black_and_white_to_half_the_light():
    stripes = np.tile(np.array([[0], [255]], np.uint8), (200, 3))
    assert PixelBlur(101)(stripes)[200, 1] == pytest.approx(127.5, abs=8)
    assert PixelBlur(101, linear_light=True)(stripes)[200, 1] == pytest.approx(188, abs=6)


@given(
    st.sampled_from([(32, 32), (1, 1), (5, 40, 3), (32, 32, 4), (9, 2, 1)]),
    st.sampled_from([np.uint8, np.uint16, np.float32]),
    st.integers(0, 255),
    st.floats(0, 100),
    st.booleans(),
)
def test_a_plain_image_of_any_kind_stays_as_it_is(shape, kind, shade, size, linear):
    image = np.full(shape, shade * {np.uint8: 1, np.uint16: 257, np.float32: 1 / 255}[kind], kind)
    lens = camera(rolling_shutter_s=0.01)
    for blur in (
        PixelBlur(size, linear_light=linear),
        VibrationBlur(lens, Sine(size / 20, 30, "yaw")),
    ):
        seen = blur(image, seed=0)
        assert (seen.dtype, seen.shape) == (image.dtype, shape)
        assert np.allclose(seen, image, rtol=1e-4, atol=1e-6)


def test_pillow_in_gives_pillow_out():
    assert PixelBlur(3)(Image.new("L", (8, 6), 9)).getextrema() == (9, 9)


def test_what_is_no_image_or_no_vibration_is_refused():
    with pytest.raises(InputError, match="channels last"):
        PixelBlur(3)(np.zeros((3, 64, 64)))
    with pytest.raises(InputError, match="units"):
        VibrationBlur(camera(), Sine(1e6, 100))(np.zeros((8, SIDE)))
    with pytest.raises(InputError, match="choose from"):
        Sine(1, 1, "up")
