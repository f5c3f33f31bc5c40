import numpy as np
import polars as pl
import pytest
import soundfile

import unshaken
from tests.shocks.known_rides import RATE, G, detect_bumps, steady, with_bumps

VALUES = with_bumps(steady(60), [20, 45])


def save(path, values=VALUES, rate_hz=RATE, header="accel z [m/s^2]"):
    pl.DataFrame({"time [s]": np.arange(len(values)) / rate_hz, header: values}).write_csv(path)
    return path


@pytest.fixture(autouse=True)
def known_shocks(monkeypatch):
    monkeypatch.setattr("unshaken.shocks.profiling.trips.detect_in", detect_bumps)


@pytest.fixture
def ride(tmp_path):
    return save(tmp_path / "ride.csv", VALUES + G)


@pytest.mark.parametrize(
    ("name", "form"), [("t.csv", {"delimiter": ",", "skiprows": 1}), ("t.txt", {})]
)
def test_the_exported_table_has_the_vibrations_grms(cli, ride, name, form):
    found = cli("shocks", "profile", ride, "--out", name, "--breakpoints", 12, "--json").json
    hz, density = np.loadtxt(name, **form).T
    fine = np.geomspace(hz[0], hz[-1], 20_000)
    area = np.trapezoid(np.exp(np.interp(np.log(fine), np.log(hz), np.log(density))), fine)
    assert len(hz) <= 12
    assert np.sqrt(area) == pytest.approx(found["vibration"]["grms"], rel=2e-3)
    assert found["shocks"]["count"] == 2


def test_a_folder_of_trips_is_pooled(cli, tmp_path):
    (tmp_path / "trips").mkdir()
    save(tmp_path / "trips/a.csv")
    save(tmp_path / "trips/b.csv", VALUES / G, header="accel z [g]")
    ran = cli("shocks", "profile", "trips")
    assert "4 shocks in 2 min of motion" in ran.out
    assert "second-hand" in ran.out


def test_every_format_holds_the_same_signal(cli, ride):
    def make(name):
        return cli("shocks", "synthesize", ride, "--seconds", 90, "--out", name, "--json").json

    summary = make("s.csv")
    table = pl.read_csv("s.csv")
    time, values = table.to_numpy().T
    assert table.columns == ["time [s]", "acceleration [m/s^2]"]
    assert time == pytest.approx(np.arange(90 * RATE) / RATE)
    assert np.abs(values).max() / G == pytest.approx(summary["peak_g"])

    full_scale = make("s.wav")["full_scale"]
    with soundfile.SoundFile("s.wav") as wav:
        sound = wav.read()
        assert (wav.samplerate, wav.comment) == (RATE, "In the WAV file, 1.0 is 20 m/s^2.")
    assert 0.4 < np.abs(sound).max() <= 1
    assert sound * full_scale == pytest.approx(values, abs=1e-5)

    make("s.uff")
    (channel,) = unshaken.read("s.uff")
    assert channel.values == pytest.approx(values, abs=1e-4)


def test_a_phones_odd_rate_still_makes_a_wav(cli, tmp_path):
    phone = save(tmp_path / "phone.csv", steady(60, 49.7), 49.7)
    assert cli("shocks", "synthesize", phone, "--out", "s.wav").status == 0
    assert soundfile.info("s.wav").samplerate == 50


def test_a_refusal_writes_nothing_and_its_band_works(cli, ride, tmp_path):
    command = "shocks", "synthesize", ride, "--out", "s.csv", "--max-stroke", 10
    refused = cli(*command)
    assert (refused.status, (tmp_path / "s.csv").exists()) == (2, False)
    advice = refused.err.partition("it fits with ")[2].split()
    assert cli(*command, *advice, "--json").json["demand"]["displacement_mm"] <= 5


def test_compression_warns_on_standard_error(cli, ride):
    ran = cli("shocks", "synthesize", ride, "--out", "s.csv", "--seconds", 60, "--compress", 20)
    assert "measured on the ride" in ran.err
    assert "standing for 20 min" in ran.out
    assert "peak velocity" in ran.out


@pytest.mark.parametrize("band", ["3,50", "3-50", "3:50 Hz", "3 to 50"])
def test_a_band_may_be_typed_in_several_ways(cli, band):
    options = "--standard", "astm-low", "--seconds", 2, "--out", "s.csv", "--band", band
    assert cli("shocks", "synthesize", *options, "--json").json["band_hz"] == [3, 50]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("synthesize --out s.csv", "either the recordings"),
        ("synthesize ride.csv --standard astm-low --out s.csv", "either the recordings"),
        ("synthesize ride.csv --out ride.csv", "also an input"),
        ("synthesize ride.csv --out s.csv --report s.csv", "name two files"),
        ("synthesize ride.csv --out s.doc", "end its name"),
        ("synthesize ride.csv --out s.csv --band fast", "such as 2,200"),
        ("synthesize ride.csv --out s.csv --max-velocity -1", "positive"),
        ("profile ride.csv --report ride.csv", "also an input"),
        ("profile ride.csv --out t.xlsx", ".csv or .txt"),
        ("profile ride.csv --model ride.csv", "model"),
        ("profile ride.csv missing.csv", "missing.csv"),
    ],
)
def test_bad_usage_is_named_and_costs_nothing(cli, ride, tmp_path, words, message):
    before = ride.read_bytes()
    ran = cli("shocks", *words.split())
    assert ran.status == 2
    assert message in ran.err
    assert (list(tmp_path.iterdir()), ride.read_bytes()) == ([ride], before)


@pytest.mark.parametrize(
    ("words", "charts", "text"),
    [
        ("profile <img>.csv", 12, "strongest shocks"),
        ("profile calm.csv", 11, "None was found"),
        ("synthesize <img>.csv --out s.wav --compress 2", 9, "1.0 is 20 m/s^2"),
        ("synthesize --standard astm-low --seconds 9 --out s.csv", 7, "second-hand"),
    ],
)
def test_the_pages_draw_every_chart(cli, page, tmp_path, words, charts, text):
    save(tmp_path / "<img>.csv")
    save(tmp_path / "calm.csv", steady(20))
    assert cli("shocks", *words.split(), "--report", "page.html").status == 0
    page.set_viewport_size({"width": 1200, "height": 5000})
    page.goto((tmp_path / "page.html").as_uri())
    page.locator("canvas").nth(charts - 1).wait_for()
    assert (page.locator("figure").count(), page.locator("img").count()) == (charts, 0)
    assert text in page.inner_text("main")


def test_a_standard_refuses_the_options_of_a_ride(cli):
    options = "--standard", "astm-low", "--seconds", 10, "--out", "a.csv", "--no-idling"
    assert "need a ride" in cli("shocks", "synthesize", *options).err


def test_the_verdict_names_the_mildest_standard_that_is_stronger_overall(cli, tmp_path):
    sway = 0.3 * np.sin(2 * np.pi * 1.1 * np.arange(60 * RATE) / RATE)
    ran = cli("shocks", "profile", save(tmp_path / "sway.csv", sway + steady(60, rms=0.2)))
    verdict = next(line for line in ran.out.splitlines() if line.startswith("ASTM"))
    assert verdict.startswith("ASTM D4169 truck, low:")
    assert "too weak near 1.1 Hz" in verdict
