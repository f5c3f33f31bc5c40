import json
import math
from contextlib import contextmanager

import numpy as np
import polars as pl
import pytest
from playwright.sync_api import expect

from tests.live.broker import PATIENCE_S, wait_for
from tests.live.streams import Pipe, running
from tests.web.client import ask
from unshaken import Channel, live, presence
from unshaken.live.page.traces import Traces

PATIENCE = {"timeout": 1000 * PATIENCE_S}
PHONE = {"width": 390, "height": 800}


@contextmanager
def opened(browser, server, **settings):
    """A tab on the page. Any error in it, or request elsewhere, fails the test."""
    tab, problems = browser.new_page(**settings), []
    tab.on("console", lambda message: message.type == "error" and problems.append(message.text))
    tab.on("pageerror", lambda error: problems.append(str(error)))
    tab.on("request", lambda sent: sent.url.startswith(server.url) or problems.append(sent.url))
    tab.goto(server.url)
    yield tab
    tab.close()
    assert not problems


def test_signals_health_findings_and_counts_show_as_they_come(browser, car_model, broken_drive):
    watcher, pipe, markup = live.Watcher(car_model), Pipe(), "<img src=x onerror=alert(1)>"
    with watcher.page() as server, running(watcher, pipe), opened(browser, server) as tab:
        expect(tab.locator("#verdict")).to_contain_text("Waiting for readings", **PATIENCE)
        pipe.send(live.replay(broken_drive, speed=math.inf))
        fixes = [{"time_s": 299 + n / 4, markup: n, "latitude": 48.123456} for n in range(3)]
        pipe.send(["{broken", *map(json.dumps, fixes)])
        expect(tab.locator("#findings")).to_contain_text("wheel speed FL: stuck", **PATIENCE)
        expect(tab.locator("#troubles")).to_contain_text("1 message could not be read")
        card = tab.locator("#cards figure", has_text="wheel speed RL")
        expect(card.locator(".badge")).to_have_text("sound")
        expect(card.locator("canvas")).to_be_visible(**PATIENCE)
        tab.fill("#filter", "IMG")
        expect(tab.locator("#cards figcaption > :first-child")).to_have_text([markup], **PATIENCE)
        state = ask(server, "POST", "/state", {"drawn": ["latitude", markup]})
        assert dict(state.json["traces"])[markup]["y"] == [0, 1, 2]
        assert b"48.12" not in state.body


def test_a_walk_is_labelled_by_tapping_and_learnt_from(browser, cli, office, office_model):
    site, pipe = presence.office_floor(1), Pipe()
    site.save("site.toml")
    watcher, sent = live.Watcher(site="site.toml", record="walk.csv"), [0]

    def walk_until(time_s):
        part = office.walk.filter(pl.col("time_s") < time_s)[sent[0] :]
        pipe.send(live.replay(part, speed=math.inf) if len(part) else ())
        sent[0] += len(part)
        wait_for(lambda: ask(server, "GET", "/state").json["counts"].get("values") == sent[0])

    def tap(target, pressed):
        target.tap()
        expect(tab.locator("[aria-pressed=true]")).to_have_count(pressed, **PATIENCE)

    with watcher.page() as server, running(watcher, pipe):
        wait_for(lambda: ask(server, "GET", "/state").json["walk"])
        assert "no radio reading" in ask(server, "POST", "/label", {"area": "empty"}).json["error"]
        with opened(browser, server, viewport=PHONE, has_touch=True) as tab:
            for start_s, end_s, area in office.walk_labels:
                walk_until(start_s + 1)
                if area == "empty":
                    tap(tab.get_by_role("button", name="Nobody here"), 1)
                else:
                    tap(tab.locator("#plan polygon").nth(site.area_names.index(area)), 1)
                walk_until(end_s)
                tap(tab.locator("#pause"), 0)
            tap(tab.get_by_role("button", name="Nobody here"), 1)
            tap(tab.locator("#undo"), 0)
            assert tab.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
        assert ask(server, "POST", "/label", {"area": "attic"}).status == 400
    labels = presence.read_labels("walk_labels.csv")
    assert [label.area for label in labels] == [label[2] for label in office.walk_labels]
    assert np.allclose([label[:2] for label in labels], [t[:2] for t in office.walk_labels], atol=1)
    words = ["site.toml", "walk.csv", "--labels", "walk_labels.csv", "--out", "site.model"]
    assert cli("presence", "learn", *words).status == 0
    learnt, simulated = (
        live.Watcher(site=model).run(live.replay(office.log, speed=math.inf)).areas
        for model in ("site.model", office_model)
    )
    assert [area.state for area in learnt] == [area.state for area in simulated]


def test_a_trace_stays_small_and_keeps_its_peaks():
    traces = Traces([Channel("a", np.empty(0))])
    for second in range(200):
        values = np.zeros((1, 5000))
        values[0, 1234] = 9 * (second == 170)
        traces.add(second + np.arange(5000) / 5000, values)
    drawn = traces.drawing(0)
    assert len(drawn["x"]) < 1000
    assert drawn["x"][[0, np.nanargmax(drawn["y"]), -1]] == pytest.approx(
        [140, 170.25, 200], abs=0.2
    )
