import json
import os
import shutil
import signal
from dataclasses import dataclass

import pytest
from click.testing import CliRunner
from hypothesis import settings

from unshaken.cli.main import main

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")
# A background job starts with Ctrl-C ignored, and would pass that on to the commands under test.
signal.signal(signal.SIGINT, signal.default_int_handler)

CHROMIUM_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@dataclass
class Ran:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def cli(tmp_path, monkeypatch):
    """Run the command in a scratch folder: `cli("info", path, "--json").json`."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, stdin=None):
        done = CliRunner().invoke(main, list(map(str, arguments)), stdin, catch_exceptions=False)
        assert "a bug in unshaken" not in done.stderr, done.stderr
        return Ran(done.exit_code, done.stdout, done.stderr)

    return run


@pytest.fixture(scope="session")
def launch_browser():
    """Start a Chromium, with any further flags: `launch_browser("--mute-audio")`."""
    from playwright.sync_api import sync_playwright

    names = (os.environ.get("CHROMIUM", "chromium"), "chromium-browser", "google-chrome")
    program = next(filter(None, map(shutil.which, names)), None)
    if program is None:
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up("Chromium is not on PATH; install it or set CHROMIUM")
    with sync_playwright() as playwright:
        yield lambda *flags: playwright.chromium.launch(
            executable_path=program, args=[*CHROMIUM_FLAGS, *flags]
        )


@pytest.fixture(scope="session")
def browser(launch_browser):
    return launch_browser()


@pytest.fixture
def page(browser):
    """A browser tab. The test fails on any console error or any request off the page."""
    tab, problems = browser.new_page(viewport={"width": 1200, "height": 900}), []
    tab.on("console", lambda message: message.type == "error" and problems.append(message.text))
    tab.on("pageerror", lambda error: problems.append(str(error)))
    tab.on("dialog", lambda dialog: (problems.append(dialog.message), dialog.dismiss()))
    tab.on("request", lambda sent: sent.url.startswith("http") and problems.append(sent.url))
    yield tab
    tab.close()
    assert not problems
