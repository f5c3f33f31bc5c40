from datetime import datetime, time, timedelta, timezone
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from unshaken.fleet.dates import date_in
from unshaken.fleet.ordering import in_order


def ordered(*names, clocks=None, **options):
    return in_order(dict(zip(names, clocks or [None] * len(names), strict=True)), Path(), **options)


@pytest.mark.parametrize(
    ("name", "clock"),
    [
        ("2024-05-17_Seat_Leon.csv.gz", None),
        ("van7_2024_05_17.csv", None),
        ("2024.5.17 test 3.mf4", None),
        ("20240517.csv", None),
        ("log20240517083015.csv", time(8, 30, 15)),
        ("log_20240517_083015.csv", time(8, 30, 15)),
        ("2024-05-17T08-30-15.csv", time(8, 30, 15)),
        ("trackLog-2024-May-17_08-30-15.csv", time(8, 30, 15)),
        ("Log 2024-05-17 at 8.30.15 PM.csv", time(20, 30, 15)),
        ("Fahrt 17.05.2024.csv", None),
        ("17052024.csv", None),
        ("5-17-2024 1430.csv", time(14, 30)),
        ("17May2024.csv", None),
        ("17. Mai 2024.csv", None),
        ("run 17-May-24.csv", None),
        ("drive May 17th, 2024.csv", None),
        ("2024年5月17日.csv", None),
        ("2024/05/17/log.csv", None),
        ("2023-01-01/2024-05-17.csv", None),
        ("rec_1715934615.bag", time(8, 30, 15)),
        ("rec_1715934615000.bag", time(8, 30, 15)),
    ],
)
def test_dates_as_people_spell_them(name, clock):
    expected = datetime.combine(datetime(2024, 5, 17), clock or time())
    assert ordered(name).starts == {name: expected}


@pytest.mark.parametrize(
    "name", ["drive12.csv", "00000123.mf4", "123456.csv", "2024-13-45.csv", "run 12 of 24.csv"]
)
def test_other_figures_are_no_date(name):
    assert date_in(name) is None


@given(st.text("0123456789-_. /maytp年", max_size=30))
def test_no_name_is_too_odd(name):
    found = date_in(name)
    assert found is None or found.days


def test_an_ambiguous_date_is_settled_by_its_neighbours_or_by_the_user_or_else_named():
    names = "01.03.2024.csv", "02.01.2024.csv"
    assert next(iter(ordered(*names, "25.02.2024.csv").starts)) == names[1]
    assert list(ordered(*names, date_order="mdy").starts) == list(names)
    unsettled = ordered(*names)
    assert unsettled.by == "names"
    assert all(word in unsettled.notes[0] for word in (*names, "--date-order"))


def test_two_digit_years_need_their_order():
    names = "240517_0830.csv", "240518_0830.csv"
    assert "more than one way" in ordered(*names).notes[0]
    assert ordered(*names, date_order="ymd").starts[names[1]] == datetime(2024, 5, 18, 8, 30)


def test_timestamps_win_over_names_in_any_zone():
    east = timezone(timedelta(hours=9))
    clocks = datetime(2024, 6, 1, 8), datetime(2024, 6, 1, 12, tzinfo=east)
    found = ordered("2020-01-01.csv", "2021-01-01.csv", clocks=clocks)
    assert (list(found.starts), found.by) == (["2021-01-01.csv", "2020-01-01.csv"], "timestamps")


def test_a_clock_without_a_date_orders_one_day_and_an_unset_clock_is_passed_over():
    names = "2024-05-17 back.csv", "2024-05-17 there.csv", "2024-05-16.csv"
    found = ordered(*names, clocks=[time(17), time(8), datetime(1970, 1, 1, 0, 5)])
    assert (tuple(found.starts), found.by) == (names[::-1], "dates in names")


def test_without_dates_numbers_count_and_an_undated_drive_is_named():
    assert list(ordered("drive10.csv", "Drive2.csv").starts) == ["Drive2.csv", "drive10.csv"]
    found = ordered("2024-01-01.csv", "spare.csv", "2024-01-02.csv")
    assert len(found.starts) == 2
    assert "left out of the trends: spare.csv" in found.notes[0]
