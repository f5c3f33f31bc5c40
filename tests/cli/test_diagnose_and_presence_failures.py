"""Wrong models, a full disk and Ctrl-C: one line each, and every file as it was."""

import shutil
from dataclasses import replace
from functools import partial
from pathlib import Path

import polars as pl
import pytest

from tests.cli import failing
from tests.diagnose import fans
from tests.presence import rooms
from unshaken import diagnose
from unshaken.models.file import load_model, save_model

WRITERS = [
    "diagnose demo --out new",
    "diagnose fit takes --out old.csv",
    "diagnose evaluate takes --report old.csv",
    "diagnose markers --out old.csv",
    "presence simulate site.toml --hours 0.01 --out new",
    "presence learn site.toml --out old.csv",
    "presence locate presence.model log.csv --out old.csv",
    "presence locate presence.model log.csv --switches old.csv",
    "presence locate presence.model log.csv --learnt old.csv",
    "presence locate presence.model log.csv --report old.csv",
    "presence evaluate presence.model log.csv --labels labels.csv --report old.csv",
    "presence priors presence.model --out old.csv",
]
READERS = [
    "diagnose predict bad.model takes/healthy",
    "presence locate bad.model log.csv --out old.csv",
    "presence evaluate bad.model log.csv --labels labels.csv --report old.csv",
    "presence priors bad.model --out old.csv",
]


@pytest.fixture(scope="module")
def originals(tmp_path_factory):
    folder = tmp_path_factory.mktemp("originals")
    for name in ("healthy", "holes.two"):
        for seed in (1, 2):
            take = fans.sound(name, seed=seed, seconds=1)
            fans.write(folder / "takes" / name / f"{seed}.wav", take)
    diagnose.fit(diagnose.read_examples(folder / "takes")).save(folder / "diagnose.model")
    model = rooms.walked()
    replace(model, counts=model.counts + 100).save(folder / "presence.model")
    rooms.SITE.save(folder / "site.toml")
    rooms.log_of(20).write_csv(folder / "log.csv")
    pl.DataFrame({"start_s": 0, "end_s": 20, "area": "empty"}).write_csv(folder / "labels.csv")
    (folder / "old.csv").write_text("an earlier result")
    return folder


@pytest.fixture
def refusal(cli, originals, monkeypatch):
    """Run a command that must fail without touching a file, and return its line."""
    shutil.copytree(originals, ".", dirs_exist_ok=True)
    few = fans.examples(["healthy", "holes.two"])
    monkeypatch.setattr("unshaken.diagnose.fan.simulate_fan", lambda **options: few)

    return partial(failing.refusal, cli)


@pytest.mark.parametrize("command", WRITERS)
def test_a_full_disk(refusal, command):
    # The demo has room for its machine's settings, and so something to take back.
    with failing.files_of_at_most(2000 if "demo" in command else 20):
        line = refusal(command)
    assert line.startswith("error: cannot write")
    assert "File too large" in line


@pytest.mark.parametrize("command", WRITERS)
def test_ctrl_c_as_the_result_is_put_in_place(refusal, command, monkeypatch):
    def interrupt(*paths):
        raise KeyboardInterrupt

    monkeypatch.setattr(Path, "replace", interrupt)
    assert refusal(command, status=130) == "error: interrupted"


@pytest.mark.parametrize("command", READERS)
def test_a_wrong_model(refusal, command):
    job = command.split()[0]
    own, bad = Path(f"{job}.model"), Path("bad.model")
    bad.write_bytes(own.read_bytes()[:-100])
    assert "damaged" in refusal(command)
    shutil.copy("presence.model" if job == "diagnose" else "diagnose.model", bad)
    assert f"where a {job} model is needed" in refusal(command)
    stored = load_model(own, lambda file: file, job=job, newest_version=1)
    save_model(bad, replace(stored, format_version=99))
    assert "upgrade unshaken" in refusal(command)


@pytest.mark.parametrize(
    "command",
    [
        "diagnose fit takes --out takes/healthy/1.wav",
        "diagnose evaluate takes --report takes/healthy/1.wav",
        "presence learn site.toml log.csv --labels labels.csv --out labels.csv",
        "presence locate presence.model log.csv --learnt presence.model",
        "presence evaluate site.toml --report site.toml",
        "presence priors presence.model --out presence.model",
    ],
)
def test_an_output_that_is_an_input_is_refused_before_any_is_read(refusal, command):
    Path(command.split()[-1]).write_text("unreadable")
    assert "also an input" in refusal(command)
