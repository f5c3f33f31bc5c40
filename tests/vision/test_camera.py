import pytest

from unshaken import InputError
from unshaken.vision import Camera, RandomVibration

LENS = "field_of_view_deg = 60\ndistance_m = 2\n"


def load(tmp_path, text):
    (tmp_path / "camera.toml").write_text(text, encoding="utf-8")
    return Camera.load(tmp_path / "camera.toml")


@pytest.mark.parametrize(
    "text",
    [
        LENS + "exposure_s = 0.02",
        LENS + "Exposure_MS = 20",
        LENS + 'exposure = "1/50 s"',
        LENS + 'exposure-time = "20,0 ms"',
        '\ufeff[camera]\nexposure_us = 20000\nfov = "60°"\n[scene]\ndistance_cm = 200',
    ],
)
def test_spellings_give_the_same_camera(tmp_path, text):
    assert vars(load(tmp_path, text)) == pytest.approx(
        vars(Camera(exposure_s=0.02, field_of_view_deg=60, distance_m=2))
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (LENS + "exposure = 20", "needs a fitting unit"),
        (LENS + "exposure_s = 20", "meant in ms"),
        (LENS + "exposure_mm = 20", "fitting unit"),
        (LENS + 'exposure = "1/1,000 s"', "thousands mark"),
        (LENS + 'exposure = "1/1.000 s"', "thousands mark"),
        (LENS + "exposure_s = -1", "positive"),
        (LENS + "exposure_s = true", "positive"),
        (LENS + "exposure_s = 0.02\nexposure_ms = 5", "twice"),
        (LENS + "exposur_s = 0.02", "use exposure_s"),
        (LENS, "add lines like `exposure_ms = 20`$"),
        ("", "exposure_ms = .* and `distance_m = .* and `field_of_view_deg = "),
        ("exposure_s = 0.02\ndistance_m = 2\nfocal_length_mm = 6", "lens is unknown"),
        (
            LENS + "exposure_s = 0.02\nfocal_length_mm = 50\npixel_pitch_um = 2\nwidth = 2000",
            "keep one",
        ),
    ],
)
def test_a_wrong_camera_file_is_told_why(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        load(tmp_path, text)


def test_a_spectrum_is_read_in_g_and_refused_in_other_units(tmp_path):
    path = tmp_path / "psd.csv"
    path.write_text("Frequency (Hz);PSD (g^2/Hz)\n10;0,01\n110;0,01\n")
    assert RandomVibration.load(path).spectrum.rms() == pytest.approx(1)
    path.write_text("frequency_hz,psd [(m/s2)^2/Hz]\n10,1\n110,1\n")
    with pytest.raises(InputError, match="g²/Hz"):
        RandomVibration.load(path)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    ("unit", "fits"),
    [
        ("g²/Hz", "vertical"),
        ("G^2/Hz", "vertical"),
        ("(deg/s)²/Hz", "pitch"),
        ("(°/s)²/Hz", "pitch"),
        ("(m/s²)²/Hz", None),
        ("mg²/Hz", None),
        ("µg²/Hz", None),
        ("g/sqrt Hz", None),
        ("dB", None),
    ],
)
def test_a_spectrum_serves_only_the_direction_that_its_unit_fits(tmp_path, unit, fits, encoding):
    path = tmp_path / "psd.csv"
    path.write_text(f"frequency_hz,psd [{unit}]\n10,1\n110,1\n", encoding=encoding)
    for axis in ("vertical", "pitch"):
        if axis == fits:
            assert RandomVibration.load(path, axis).spectrum.rms() == pytest.approx(10)
        else:
            with pytest.raises(InputError, match="needs a column psd in"):
                RandomVibration.load(path, axis)
