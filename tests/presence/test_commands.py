from pathlib import Path

import numpy as np
import polars as pl
import pytest

import unshaken
from tests.presence.rooms import SITE, WALK_LABELS, log_of
from unshaken import InputError, presence
from unshaken.models.file import ModelFile, load_model, save_model
from unshaken.presence.model import FORMAT_VERSION

STORED = Path(__file__).with_name("stored")
VISIT = [(20, 40, "study")]
AREA = '[areas.x]\nkind = "room"\noutline = [[0, 0], [4, 0], [4, 4]]\n'
NODES = "[nodes]\na = [1, 1]\nb = [3, 1]\n"


@pytest.fixture
def files(cli, model):
    SITE.save("site.toml")
    model.save("model")
    log_of(180, WALK_LABELS).write_csv("walk.csv")
    log_of(100, VISIT).write_csv("log.csv")
    pl.DataFrame(WALK_LABELS, ["start_s", "end_s", "area"], orient="row").write_csv("labels.csv")


def test_from_nothing_to_priors(cli):
    assert cli("presence", "simulate", "--out", "d", "--hours", 0.1).status == 0
    assert "--replace" in cli("presence", "simulate", "--out", "d").err
    walk = "d/walk.csv", "--labels", "d/walk_labels.csv"
    learnt = cli("presence", "learn", "d/site.toml", *walk, "--out", "m", "--json").json
    assert (learnt["areas"], learnt["links"], learnt["channels"]) == (12, 48, ["11"])
    outputs = "--out", "p.csv", "--switches", "s.csv", "--learnt", "used"
    assert "over 6 min" in cli("presence", "locate", "m", "d/log.csv", *outputs).out
    assert pl.read_csv("p.csv").columns == ["time_s", *presence.office_floor().area_names]
    assert set(pl.read_csv("s.csv")["state"]) == {"on", "off"}
    scored = cli("presence", "evaluate", "m", "d/log.csv", "--labels", "d/truth.csv", "--json").json
    assert scored["hours"] == 0.1
    assert scored["kinds"] == cli("presence", "evaluate", "--hours", 0.1, "--json").json["kinds"]
    laws = cli("presence", "priors", "used", "--out", "priors.toml", "--json").json["priors"]
    assert (
        "floor plan"
        in cli("presence", "learn", "d/site.toml", "--priors", "priors.toml", "--out", "n").out
    )
    assert presence.load("n").prior[0, 0] == pytest.approx(laws["passage"]["enter"], rel=1e-5)


def test_evaluate_names_the_reconstruction_and_counts_traffic(cli, files):
    quick = "presence", "evaluate", "site.toml", "--hours", 0.05
    assert "our reconstruction" in cli(*quick, "--method", "paper", "--no-walk").out
    assert "sharing frames" in cli(*quick, "--method", "mesh", "--mesh-loss", 0.2).out


def test_priors_from_counts(cli):
    assert (
        "5.787, 0.4092" in cli("presence", "priors", "--counts", "1000,2", "--counts", "10,2").out
    )


def test_a_saved_model_gives_the_same_steps(cli, files, model):
    assert (
        cli(
            "presence", "learn", "site.toml", "walk.csv", "--labels", "labels.csv", "--out", "new"
        ).status
        == 0
    )
    assert Path("new").read_bytes() == Path("model").read_bytes()
    cli("presence", "locate", "new", "log.csv", "--out", "p.csv")
    expected = unshaken.locate(model, log_of(100, VISIT)).steps.to_polars().to_numpy()
    assert pl.read_csv("p.csv").to_numpy() == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (AREA, "no nodes"),
        (NODES, "no areas"),
        (NODES + "A = [0, 0]\n" + AREA, "differ only in case"),
        (NODES + "c = [nan, 0]\n" + AREA, r"node 'c'.*\[x, y\]"),
        (NODES + AREA.replace("room", "hall"), '"room" or "passage"'),
        (NODES + AREA.replace("4, 4", "8, 0"), "encloses nothing"),
        (NODES + AREA.replace("4", "4000"), "in metres"),
        (NODES + AREA.replace(".x", ".Empty"), "for something else"),
        (NODES + AREA.replace("outline", "outlien"), "'outlien'"),
        (NODES + AREA.replace(".x", ".1.01"), r'\[areas."1.01"\]'),
        ('links = [["a", "z"]]\n' + NODES + AREA, "two nodes of the site"),
    ],
)
def test_a_bad_site_says_why(tmp_path, text, message):
    (tmp_path / "site.toml").write_text(text)
    with pytest.raises(InputError, match=f"site.toml: .*{message}"):
        presence.read_site(tmp_path / "site.toml")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("locate model log.csv --out log.csv", "also an input"),
        ("locate model log.csv --out x --switches x", "two outputs"),
        ("locate model log.csv --out x.xlsx", "is CSV"),
        ("locate site.toml log.csv", "presence learn"),
        ("locate model labels.csv", "no column"),
        ("locate model log.csv --on 0.2", "thresholds"),
        ("locate model log.csv --mesh-loss 0.1", "--method mesh"),
        ("learn site.toml --labels labels.csv --out m", "need the log"),
        ("learn site.toml --priors site.toml --out m", "[room]"),
        ("learn site.toml --step 0 --out m", "the step"),
        ("evaluate model log.csv", "--labels"),
        ("evaluate --hours 1e6", "the limit"),
        ("evaluate model", "looks like a model"),
        ("priors --counts 3,4", "two sites"),
    ],
)
def test_bad_input_is_one_line_and_harms_nothing(cli, files, arguments, message):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    ran = cli("presence", *arguments.split())
    assert ran.status == 2
    assert message in ran.err
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.mark.parametrize(
    ("name", "spoil"),
    [
        *((name, lambda array: array + 50) for name in ("edge_areas", "edge_links", "links")),
        *((name, lambda array: array * np.nan) for name in ("tails", "levels", "counts")),
        *((name, lambda array: 0 * array) for name in ("prior", "quiet")),
        ("links", lambda array: array[::-1]),
    ],
)
def test_a_model_with_impossible_values_is_refused(cli, files, name, spoil):
    file = load_model("model", lambda file: file, job="presence", newest_version=1)
    arrays = {**file.arrays, name: spoil(file.arrays[name])}
    save_model("bad", ModelFile("presence", 1, file.settings, arrays))
    assert "damaged" in cli("presence", "locate", "bad", "log.csv").err


def test_a_stored_model_opens_whole_and_judges_as_it_did(tmp_path):
    """The files are never made again: every later release must read them."""
    model = presence.load(STORED / "format-1.model")
    assert (len(model.rivals.pairs), model.baselines.channels) == (2, ("11", "12"))
    assert [advice.subject for advice in model.weak_areas] == ["store"]
    model.save(tmp_path / "copy")
    stored, copy = (
        load_model(path, lambda file: file, job="presence", newest_version=FORMAT_VERSION)
        for path in (STORED / "format-1.model", tmp_path / "copy")
    )
    assert stored.settings.items() <= copy.settings.items()
    for name, array in stored.arrays.items():
        np.testing.assert_array_equal(copy.arrays[name], array)
    found = unshaken.locate(model, presence.read_log(STORED / "log.csv")).steps.to_polars()
    expected = pl.read_csv(STORED / "presence.csv", schema=found.schema)
    assert found.to_numpy() == pytest.approx(expected.to_numpy(), abs=0.02, nan_ok=True)
    assert presence.read_priors(STORED / "priors.toml").laws["room"]["enter"] == (3, 2400)


def test_a_stored_model_of_a_floor_plan_still_locates():
    model = presence.load(STORED / "format-1-plan.model")
    on = unshaken.locate(model, log_of(60, VISIT)).steps.on
    assert (model.measure, on[30].tolist(), on[:20].any()) == (None, [True, False], False)


def test_a_pause_is_one_row_and_a_mistyped_node_is_named(cli, files):
    time_s = pl.col("time_s")
    log = log_of(200).filter(~((time_s >= 40) & (pl.col("rx") == "b")))
    log = log.with_columns(time_s + 1.8e9 + 3600 * (time_s >= 100))
    pl.concat([log, log[-1].with_columns(tx=pl.lit("lamp7"))]).write_csv("log.csv")
    ran = cli("presence", "locate", "model", "log.csv")
    rows = [" ".join(line.split()) for line in ran.out.splitlines() if "silent" in line]
    assert [row.partition(" UTC")[0] for row in rows] == [
        "a - b silent 2027-01-15 08:00:40",
        "5 of 6 links silent 2027-01-15 08:01:40",
    ]
    assert "unknown node: 'lamp7'" in ran.err


def test_the_page_names_the_method_that_ran(tmp_path, model):
    located = unshaken.locate(model, log_of(20), method="paper")
    unshaken.report.write_occupancy_page(located, tmp_path / "page.html")
    assert "our reconstruction" in (tmp_path / "page.html").read_text()


def test_the_page_replays_the_floor_and_keeps_names_as_text(cli, files, page):
    name = "=</script><b>x"
    Path("site.toml").write_text(Path("site.toml").read_text().replace("study", name))
    Path("labels.csv").write_text(Path("labels.csv").read_text().replace("study", name))
    log_of(100, VISIT).filter((pl.col("time_s") < 50) | (pl.col("tx") < "c")).write_csv("log.csv")
    cli("presence", "learn", "site.toml", "walk.csv", "--labels", "labels.csv", "--out", "m")
    cli("presence", "locate", "m", "log.csv", "--report", "r.html", "--out", "p.csv")
    assert pl.read_csv("p.csv").columns[1] == f"'{name}"
    page.goto(Path("r.html").resolve().as_uri())
    assert page.locator("#plan text", has_text=name).count() == 1
    assert page.locator("#plan .lit, b").count() == 0
    page.locator("#time").fill("30")
    assert page.locator("#clock").inner_text() == "31 s"
    assert page.locator("#plan .lit title").text_content() == name
    track = page.locator(".track canvas").last
    track.click(position={"x": 0.9 * track.bounding_box()["width"], "y": 5})
    assert page.locator("#plan .unavailable title").text_content() == "den"
    assert page.locator("#plan .faulty").count() == 3
    page.locator("#play").click()
    page.wait_for_function("() => document.getElementById('clock').value === '100 s'")
    pixels = "c => [...c.getContext('2d').getImageData(0, 0, c.width, 1).data]"
    lit = np.flatnonzero(page.locator(".track canvas").first.evaluate(pixels)[3::4])
    assert lit[0] / track.bounding_box()["width"] == pytest.approx(0.2, abs=0.015)
