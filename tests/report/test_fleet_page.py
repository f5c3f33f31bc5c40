from dataclasses import replace
from pathlib import Path

import pytest

import unshaken
from tests.fleets import write_worn_van
from unshaken.fleet import work
from unshaken.report.fleet.pages import write_fleet_pages

NAME = "<img src=x onerror=alert(1)> #7 50%"


@pytest.fixture(scope="module")
def fleet(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fleet")
    worn = write_worn_van(folder / "logs" / NAME, 6)
    for log in worn.iterdir():
        log.write_text(log.read_text().replace("wheel A", "</script><b>A"))
    write_worn_van(folder / "logs" / "new", 1)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(work, "_MOST_LOGS_HERE", 100)
        return unshaken.check_fleet(folder / "logs", out=folder / "out")


def test_the_page_leads_from_a_drift_to_its_vehicle_and_on_to_a_report(fleet, page):
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto(fleet.report.as_uri())
    card = page.locator(".change")
    assert f"{NAME}: </script><b>A drifting" in card.locator("h3").inner_text()
    card.locator("canvas").wait_for()
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    card.get_by_role("link", name=NAME, exact=True).click()
    assert page.locator("h1").inner_text() == NAME
    page.locator("summary").click()
    page.locator(".charted canvas").first.wait_for()
    page.locator(".ranking").last.get_by_role("link", name="2024-03-08.csv").click()
    assert page.locator("h1").inner_text() == "2024-03-08.csv"


def test_no_page_grows_with_the_logs_and_each_report_is_linked(fleet, page, tmp_path):
    vehicles = [replace(fleet.vehicles[0], name=f"van {number}") for number in range(25)]
    entries = [fleet.entries[0]._replace(source=f"log{number}.csv") for number in range(1500)]
    entries[1400] = entries[1400]._replace(verdict="faulty")
    owners = {entry.source: f"van {min(i, 24)}" for i, entry in enumerate(entries)}
    report = write_fleet_pages(tmp_path, vehicles, entries, owners, [])
    pages = [path.read_text() for path in Path(tmp_path).rglob("*.html")]
    assert max(map(len, pages)) < 500_000
    assert sum(text.count('<td><a href="../recordings/log') for text in pages) == 1500
    page.goto(report.as_uri())
    rows = page.locator(".ranking").last.locator("tbody tr:visible")
    assert (rows.count(), "log1400.csv" in rows.first.inner_text()) == (12, True)
    page.locator(".ranking").last.get_by_role("searchbox").fill("LOG42")
    assert rows.count() == 11
